/* json_numbers.h: converts the commonest JSON numbers as it checks them, eight digits at a time.
 * The text must be padded as for json.h. */
#pragma once

#include "base/bytes.h"
#include "data/value.h"

/* Takes up to eight digits as a word, and gives how many there were. */
static inline size_t json_take_digits(const char *at, uint64_t *number) {
    const uint64_t ones = 0x0101010101010101U;
    uint64_t digits = load_u64(at) ^ '0' * ones; /* Any other byte is now above 9. */
    uint64_t others = ((digits + 0x76 * ones) | digits) & 0x80 * ones;
    size_t count = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    digits <<= (64 - 8 * count) % 64;
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FFU;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFFU;
    *number = digits * (UINT64_C(10000) << 32 | 1) >> 32;
    return count;
}

static const uint64_t json_scales[] = {1,      10,      100,      1000,     10000,
                                       100000, 1000000, 10000000, 100000000};

/* The digits before any point, if there are from 1 to 15. Otherwise NULL. */
__attribute__((always_inline)) static inline const char *json_take_whole_part(const char *at,
                                                                              uint64_t *number) {
    size_t count = json_take_digits(at, number);
    if (count == 8 && is_digit(at[8])) {
        uint64_t low;
        size_t more = json_take_digits(at + 8, &low);
        *number = *number * json_scales[more] + low;
        count += more;
    }
    return count % 16 == 0 || (*at == '0' && count > 1) ? NULL : at + count;
}

/* These give the end of the number, or NULL for any text that must take the long way. */

__attribute__((always_inline)) static inline const char *json_take_integer(const char *at,
                                                                           Type type, Value *out) {
    uint64_t magnitude;
    const char *end = json_take_whole_part(at + (*at == '-'), &magnitude);
    if (!end || *end == '.' || (*end | 0x20) == 'e' || (type == TYPE_INT && magnitude > INT32_MAX))
        return NULL;
    *out = (Value){.tag_ = type, .integer = (int64_t)(*at == '-' ? -magnitude : magnitude)};
    return end;
}

/* `digits` is the whole part of the number at `at`, and `end` the end of that. Up to 15 digits are
 * exact as a double, so one division is correctly rounded. */
__attribute__((always_inline)) static inline const char *
json_take_fraction(const char *at, const char *end, uint64_t digits, Value *out) {
    size_t decimals = 0;
    if (*end == '.') {
        uint64_t fraction;
        if (!(decimals = json_take_digits(end + 1, &fraction)))
            return NULL;
        digits = digits * json_scales[decimals] + fraction;
        end += 1 + decimals;
    }
    if (end - at > 16 || is_digit(*end) || (*end | 0x20) == 'e')
        return NULL;
    double magnitude = (double)(int64_t)digits / (double)(int64_t)json_scales[decimals];
    *out = (Value){.type = TYPE_DOUBLE, .real = *at == '-' ? -magnitude : magnitude};
    return end;
}

__attribute__((always_inline)) static inline const char *json_take_double(const char *at,
                                                                          Value *out) {
    uint64_t digits;
    const char *end = json_take_whole_part(at + (*at == '-'), &digits);
    return end ? json_take_fraction(at, end, digits, out) : NULL;
}

/* A long, or a double if it has a point. */
__attribute__((always_inline)) static inline const char *json_take_number(const char *at,
                                                                          Value *out) {
    uint64_t digits;
    const char *end = json_take_whole_part(at + (*at == '-'), &digits);
    if (!end || *end == '.' || (*end | 0x20) == 'e')
        return end ? json_take_fraction(at, end, digits, out) : NULL;
    *out = value_long((int64_t)(*at == '-' ? -digits : digits));
    return end;
}
