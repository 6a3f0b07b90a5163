#include "data/bignum.h"

#include "data/fixed.h"

#include <stdlib.h>

enum { QUOTIENT_SCALE_MIN = 6, PLAIN_EXPONENT_MIN = -6 };

/* Sets an initialised decimal. */
static bool read_decimal(Text text, Decimal *decimal) {
    Buffer digits = {0};
    bool is_negative = number_skip_sign(&text);
    buffer_add_text(&digits, number_take_digits(&text));
    Text fraction = text_skip(&text, '.') ? number_take_digits(&text) : text_of("");
    buffer_add_text(&digits, fraction);
    decimal->scale = (int64_t)fraction.length;
    int64_t exponent = 0;
    bool ok = mpz_set_str(decimal->unscaled, buffer_string(&digits), 10) == 0 &&
              number_parse_exponent(text, &exponent) && exponent >= INT32_MIN &&
              exponent <= INT32_MAX;
    buffer_free(&digits);
    if (is_negative)
        mpz_neg(decimal->unscaled, decimal->unscaled);
    decimal->scale -= ok ? exponent : 0;
    return ok;
}

void decimal_of(Decimal *decimal, Value number) {
    mpz_init(decimal->unscaled);
    decimal->scale = 0;
    if (type_is_big(number.type)) {
        read_decimal(value_text(number), decimal);
    } else if (type_is_real(number.type)) {
        Buffer text = {0};
        number_add_double(&text, number.real);
        read_decimal(buffer_text(&text), decimal);
        buffer_free(&text);
    } else {
        mpz_set_si(decimal->unscaled, number.integer);
    }
}

void decimal_clear(Decimal *decimal) {
    mpz_clear(decimal->unscaled);
}

/* Multiplies by ten to the `exponent`, cutting toward zero. */
static void shift_digits(mpz_t number, int64_t exponent) {
    if (exponent == 0)
        return;
    mpz_t power;
    mpz_init(power);
    mpz_ui_pow_ui(power, 10, (unsigned long)llabs(exponent));
    (exponent > 0 ? mpz_mul : mpz_tdiv_q)(number, number, power);
    mpz_clear(power);
}

static void set_scale(Decimal *decimal, int64_t scale) {
    shift_digits(decimal->unscaled, scale - decimal->scale);
    decimal->scale = scale;
}

static Text signed_digits(const Decimal *decimal, Buffer *storage) {
    char *room = buffer_reserve(storage, mpz_sizeinbase(decimal->unscaled, 10) + 2);
    return text_of(mpz_get_str(room, 10, decimal->unscaled));
}

int64_t decimal_precision(const Decimal *decimal) {
    Buffer storage = {0};
    size_t length = signed_digits(decimal, &storage).length;
    buffer_free(&storage);
    return (int64_t)length - (mpz_sgn(decimal->unscaled) < 0);
}

static void add_decimal(Buffer *out, Text digits, int64_t scale) {
    int64_t whole = (int64_t)digits.length - scale;
    bool is_plain = scale >= 0 && whole - 1 >= PLAIN_EXPONENT_MIN;
    size_t before_point = !is_plain ? 1 : whole > 0 ? (size_t)whole : 0;
    buffer_add_text(out, before_point ? (Text){digits.bytes, before_point} : text_of("0"));
    if (before_point < digits.length) {
        buffer_add_char(out, '.');
        buffer_repeat(out, '0', is_plain && whole < 0 ? (size_t)-whole : 0);
        buffer_add_text(out, text_from(digits, before_point));
    }
    if (!is_plain)
        buffer_printf(out, "E%+lld", (long long)whole - 1);
}

Value decimal_to_value(Decimal *decimal, Type type, Arena *arena) {
    if (type == TYPE_BIGINTEGER)
        set_scale(decimal, 0);
    Buffer storage = {0}, out = {0};
    Text digits = signed_digits(decimal, &storage);
    bool is_negative = digits.bytes[0] == '-';
    buffer_add(&out, is_negative ? "-" : "");
    add_decimal(&out, text_from(digits, is_negative), decimal->scale);
    buffer_free(&storage);
    return value_of_text(type, text_of(buffer_finish(&out, arena)));
}

void decimal_divide(Decimal *a, const Decimal *b, int64_t scale, Rounding rounding) {
    /* One digit more than is kept decides the rounding. */
    int64_t extra = rounding == ROUND_HALF_UP, shift = scale + extra - a->scale + b->scale;
    shift_digits(a->unscaled, shift > 0 ? shift : 0);
    mpz_tdiv_q(a->unscaled, a->unscaled, b->unscaled);
    shift_digits(a->unscaled, shift < 0 ? shift : 0);
    if (extra) {
        (mpz_sgn(a->unscaled) < 0 ? mpz_sub_ui : mpz_add_ui)(a->unscaled, a->unscaled, 5);
        mpz_tdiv_q_ui(a->unscaled, a->unscaled, 10);
    }
    a->scale = scale;
}

void decimal_strip_zeros(Decimal *decimal, int64_t least_scale) {
    for (; decimal->scale > least_scale && mpz_divisible_ui_p(decimal->unscaled, 10);
         decimal->scale--)
        mpz_divexact_ui(decimal->unscaled, decimal->unscaled, 10);
}

/* Short numbers are worked on as Fixed, since GMP would allocate for each. Null if Java would
 * write this one with an exponent. */
__attribute__((always_inline)) static inline Value value_of_fixed(Fixed number, Type type,
                                                                  Arena *arena) {
    int zeros = number.scale + PLAIN_EXPONENT_MIN;
    if (zeros >= DIGITS_EXACT_MAX || (zeros > 0 && number.digits / powers_of_ten[zeros] == 0))
        return value_null();
    char *text = arena_alloc(arena, FIXED_ROOM);
    return value_of_text(type, text_between(text, fixed_put(text, number)));
}

bool bignum_parse(Text text, Type type, Arena *arena, Value *number) {
    Fixed fixed;
    if (fixed_parse_short(text, &fixed) && (type == TYPE_BIGDECIMAL || !fixed.scale) &&
        !value_is_null(*number = value_of_fixed(fixed, type, arena)))
        return true;
    Decimal decimal;
    mpz_init(decimal.unscaled);
    bool ok = read_decimal(text, &decimal) && llabs(decimal.scale) <= DECIMAL_SCALE_MAX;
    for (size_t i = 1; type == TYPE_BIGINTEGER && i < text.length; i++)
        ok = ok && is_digit(text.bytes[i]) && text.bytes[0] != '.';
    if (ok)
        *number = decimal_to_value(&decimal, type, arena);
    decimal_clear(&decimal);
    return ok;
}

static int64_t quotient_scale(int64_t dividend_scale, int64_t divisor_precision) {
    int64_t scale = dividend_scale + divisor_precision + 1;
    return scale > QUOTIENT_SCALE_MIN ? scale : QUOTIENT_SCALE_MIN;
}

static void apply(char op, Type type, Decimal *a, Decimal *b) {
    if (op == '*') {
        mpz_mul(a->unscaled, a->unscaled, b->unscaled);
        a->scale += b->scale;
    } else if (op == '/' && type == TYPE_BIGINTEGER) {
        decimal_divide(a, b, 0, ROUND_TOWARD_ZERO);
    } else if (op == '%' && type == TYPE_BIGINTEGER) {
        mpz_mod(a->unscaled, a->unscaled, b->unscaled); /* Never negative, unlike int's. */
    } else if (op == '/') {
        decimal_divide(a, b, quotient_scale(a->scale, decimal_precision(b)), ROUND_HALF_UP);
    } else {
        set_scale(a->scale < b->scale ? a : b, a->scale < b->scale ? b->scale : a->scale);
        (op == '+'   ? mpz_add
         : op == '-' ? mpz_sub
                     : mpz_tdiv_r)(a->unscaled, a->unscaled, b->unscaled);
    }
}

/* Null if it cannot be done so. */
static Value short_arithmetic(char op, Value a, Value b, Arena *arena) {
    Fixed x, y;
    bool divides = op == '/' || op == '%';
    if (!fixed_parse_short(value_text(a), &x) || !fixed_parse_short(value_text(b), &y) ||
        (divides && (a.type == TYPE_BIGINTEGER || !y.digits)))
        return value_null();
    int precision = 1;
    while (op == '/' && (uint64_t)llabs((int64_t)y.digits) >= powers_of_ten[precision])
        precision++;
    return fixed_arithmetic(op, &x, &y, (int)quotient_scale(x.scale, precision))
               ? value_of_fixed(x, a.type, arena)
               : value_null();
}

Value bignum_arithmetic(char op, Value a, Value b, Arena *arena) {
    Value result = short_arithmetic(op, a, b, arena);
    if (!value_is_null(result))
        return result;
    Decimal x, y;
    decimal_of(&x, a);
    decimal_of(&y, b);
    if ((op != '/' && op != '%') || mpz_sgn(y.unscaled) != 0) {
        apply(op, a.type, &x, &y);
        if (op != '*' || llabs(x.scale) <= PRODUCT_SCALE_MAX)
            result = decimal_to_value(&x, a.type, arena);
    }
    decimal_clear(&x);
    decimal_clear(&y);
    return result;
}

Value bignum_of(Value number, Type type, Arena *arena) {
    if (type_is_integer(number.type))
        return value_of_fixed((Fixed){number.integer}, type, arena);
    Value result;
    char text[NUMBER_ROOM];
    if (type_is_real(number.type) && type == TYPE_BIGDECIMAL &&
        bignum_parse(text_between(text, number_put_double(text, number.real)), type, arena,
                     &result))
        return result;
    Decimal decimal;
    decimal_of(&decimal, number);
    result = decimal_to_value(&decimal, type, arena);
    decimal_clear(&decimal);
    return result;
}

int64_t bignum_to_long(Value number) {
    Fixed fixed;
    if (fixed_parse_short(value_text(number), &fixed))
        return (int64_t)fixed.digits / (int64_t)powers_of_ten[fixed.scale];
    Decimal decimal;
    decimal_of(&decimal, number);
    set_scale(&decimal, 0);
    uint64_t low = mpz_get_ui(decimal.unscaled);
    low = mpz_sgn(decimal.unscaled) < 0 ? -low : low;
    decimal_clear(&decimal);
    return (int64_t)low;
}

Significand bignum_significand(Value number) {
    Text text = value_text(number);
    const char *first = NULL, *last = NULL, *point = NULL, *at = text.bytes;
    for (; at < text_end(text) && (*at | 0x20) != 'e'; at++) {
        if (*at == '.') {
            point = at;
        } else if (*at > '0') {
            first = first ? first : at;
            last = at;
        }
    }
    if (!first)
        return (Significand){0};
    int64_t exponent = 0;
    number_parse_exponent(text_between(at, text_end(text)), &exponent);
    point = point ? point : at;
    return (Significand){text.bytes[0] == '-' ? -1 : 1, point - first + (point < first) + exponent,
                         text_between(first, last + 1)};
}

int bignum_compare(Value a, Value b) {
    Fixed short_a, short_b;
    if (fixed_parse_short(value_text(a), &short_a) && fixed_parse_short(value_text(b), &short_b))
        return fixed_compare_short(short_a, short_b);
    Significand x = bignum_significand(a), y = bignum_significand(b);
    if (x.sign != y.sign || !x.sign)
        return x.sign - y.sign;
    if (x.place != y.place)
        return x.place < y.place ? -x.sign : x.sign;
    size_t i = 0, j = 0;
    for (; i < x.digits.length && j < y.digits.length; i++, j++) {
        i += x.digits.bytes[i] == '.';
        j += y.digits.bytes[j] == '.';
        if (x.digits.bytes[i] != y.digits.bytes[j])
            return x.digits.bytes[i] < y.digits.bytes[j] ? -x.sign : x.sign;
    }
    return x.sign * ((i < x.digits.length) - (j < y.digits.length));
}
