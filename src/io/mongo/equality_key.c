#include "io/mongo/equality_key.h"

#include "io/format/bson/bson_writer.h"

#include <float.h>
#include <math.h>

/* A finite number of any type is rest * 2^twos * 5^fives, in one way once `rest` is reduced. */
typedef struct Factors {
    __int128_t rest;
    int64_t twos, fives;
} Factors;

/* A number that is not finite has a rest of 0, and one of these in `twos`. */
enum { MINUS_INFINITY = -1, PLUS_INFINITY = 1, NOT_A_NUMBER = 2 };

static Factors factors_of_double(double real) {
    if (!isfinite(real))
        return (Factors){.twos = isnan(real) ? NOT_A_NUMBER
                                 : real < 0  ? MINUS_INFINITY
                                             : PLUS_INFINITY};
    int exponent;
    int64_t mantissa = (int64_t)ldexp(frexp(real, &exponent), DBL_MANT_DIG);
    return mantissa ? (Factors){mantissa, exponent - DBL_MANT_DIG} : (Factors){0};
}

/* From the top: a sign, 14 bits of exponent and 113 of coefficient. If the exponent starts with two
 * ones, it is NaN, an infinity, or a coefficient so large that it counts as zero. */
static Factors factors_of_decimal(const char *bytes) {
    enum { EXPONENT_BIAS = 6176, EXPONENT_SHIFT = 49, INFINITE = 0x1E, UNDEFINED = 0x1F };
    uint64_t high = load_u64(bytes + 8), kind = high >> 58 & 0x1F;
    int sign = high >> 63 ? -1 : 1;
    if (kind >> 3 == 3)
        return factors_of_double(kind == UNDEFINED  ? NAN
                                 : kind == INFINITE ? copysign(INFINITY, sign)
                                                    : 0);
    __int128_t coefficient =
        (__int128_t)(high & ((1ULL << EXPONENT_SHIFT) - 1)) << 64 | load_u64(bytes);
    int64_t exponent = (int64_t)(high >> EXPONENT_SHIFT & 0x3FFF) - EXPONENT_BIAS;
    return coefficient ? (Factors){sign * coefficient, exponent, exponent} : (Factors){0};
}

static Factors factors_of(const BsonElement *number) {
    Factors factors = number->type == BSON_TYPE_DECIMAL128 ? factors_of_decimal(number->value.bytes)
                      : number->type == BSON_TYPE_DOUBLE
                          ? factors_of_double(bson_element_value(number, NULL).real)
                          : (Factors){bson_element_value(number, NULL).integer};
    for (; factors.rest && factors.rest % 2 == 0; factors.twos++)
        factors.rest /= 2;
    for (; factors.rest && factors.rest % 5 == 0; factors.fives++)
        factors.rest /= 5;
    return factors;
}

void equality_key_add(Buffer *key, const BsonElement *element) {
    if (bson_is_number(element->type)) {
        Factors factors = factors_of(element);
        buffer_add_char(key, BSON_TYPE_DOUBLE);
        buffer_add_bytes(key, &factors, sizeof factors);
    } else if (bson_is_nested(element->type)) {
        buffer_add_char(key, (char)element->type);
        BsonElement member;
        for (BsonWalk walk = bson_walk(element->value); bson_next(&walk, &member);) {
            bson_add_key(key, BSON_TYPE_UTF8, member.key);
            equality_key_add(key, &member);
        }
        buffer_add_char(key, BSON_TYPE_EOD);
    } else {
        buffer_add_char(key,
                        (char)(element->type == BSON_TYPE_SYMBOL ? BSON_TYPE_UTF8 : element->type));
        buffer_add_text(key, element->value);
    }
}

bool elements_are_equal(const BsonElement *a, const BsonElement *b, Buffer *scratch) {
    scratch->length = 0;
    equality_key_add(scratch, a);
    size_t length = scratch->length;
    equality_key_add(scratch, b);
    return text_equal((Text){scratch->bytes, length}, text_from(buffer_text(scratch), length));
}

static bool add_hash(KeySet *set, XXH128_hash_t hash) {
    if (4 * set->count >= 3 * set->capacity) {
        KeySet old = *set;
        size_t capacity = size_max(1024, 2 * old.capacity);
        *set = (KeySet){NEW_ARRAY(XXH128_hash_t, capacity), 0, capacity};
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].high64)
                add_hash(set, old.slots[i]);
        free(old.slots);
    }
    hash.high64 |= 1;
    size_t at = hash.low64 & (set->capacity - 1);
    for (; set->slots[at].high64; at = (at + 1) & (set->capacity - 1))
        if (XXH128_isEqual(set->slots[at], hash))
            return false;
    set->slots[at] = hash;
    set->count++;
    return true;
}

bool key_set_add(KeySet *set, Text key) {
    return add_hash(set, XXH3_128bits(key.bytes, key.length));
}
