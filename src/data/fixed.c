#include "data/fixed.h"

/* `exponent` is 0 to FIXED_DIGITS_MAX. */
static __int128_t power_of_ten(int exponent) {
    int low = exponent < DIGITS_EXACT_MAX ? exponent : DIGITS_EXACT_MAX;
    return (__int128_t)powers_of_ten[low] * powers_of_ten[exponent - low];
}

static __uint128_t magnitude_of(__int128_t digits) {
    return digits < 0 ? -(__uint128_t)digits : (__uint128_t)digits;
}

static bool has_at_most(__int128_t digits, int count) {
    return magnitude_of(digits) < (__uint128_t)power_of_ten(count);
}

/* There are zeros on both sides of what was written. */
static int digit_at(Text whole, Text fraction, int64_t index) {
    size_t at = (size_t)index;
    return at < whole.length                     ? whole.bytes[at] - '0'
           : at < whole.length + fraction.length ? fraction.bytes[at - whole.length] - '0'
                                                 : 0;
}

bool fixed_parse_digits(Text text, Fixed *number) {
    bool is_negative = text_starts_with(text, "-");
    if (text.length > DIGITS_EXACT_MAX - 1 || !text.length || !is_digit(text_end(text)[-1]))
        return false;
    int64_t digits = 0, scale = 0;
    for (const char *at = text.bytes + is_negative; at < text_end(text); at++) {
        if (is_digit(*at))
            digits = digits * 10 + (*at - '0');
        else if (*at == '.' && !scale)
            scale = text_end(text) - at - 1;
        else
            return false;
    }
    *number = (Fixed){is_negative ? -digits : digits, (int)scale};
    return true;
}

bool fixed_parse(Text text, int most_scale, Fixed *number) {
    if (fixed_parse_short(text, number) && number->scale <= most_scale)
        return true;
    bool is_negative = number_skip_sign(&text);
    Text whole = number_take_digits(&text);
    text_skip(&text, '.');
    Text fraction = number_take_digits(&text);
    int64_t exponent = 0, count = (int64_t)(whole.length + fraction.length);
    if (!count || !number_parse_exponent(text, &exponent))
        return false;
    int64_t far = count + FIXED_DIGITS_MAX + 2; /* Beyond this, all exponents give the same. */
    exponent = exponent > far ? far : exponent < -far ? -far : exponent;

    int64_t scale = (int64_t)fraction.length - exponent;
    scale = scale < 0 ? 0 : scale > most_scale ? most_scale : scale;
    int64_t kept = (int64_t)whole.length + exponent + scale;
    __int128_t digits = 0;
    for (int64_t i = 0; i < kept; i++) {
        if (digits >= power_of_ten(FIXED_DIGITS_MAX - 1))
            return false;
        digits = digits * 10 + digit_at(whole, fraction, i);
    }
    digits += digit_at(whole, fraction, kept) >= 5;
    *number = (Fixed){is_negative ? -digits : digits, (int)scale};
    return true;
}

bool fixed_of(Value value, int most_scale, Fixed *number) {
    if (type_is_big(value.type))
        return fixed_parse(value_text(value), most_scale, number);
    if (!type_is_real(value.type)) {
        *number = (Fixed){value.integer};
        return true;
    }
    char text[NUMBER_ROOM];
    char *end = value.type == TYPE_FLOAT ? number_put_float(text, (float)value.real)
                                         : number_put_double(text, value.real);
    return fixed_parse(text_between(text, end), most_scale, number);
}

static __int128_t divide(__int128_t a, __int128_t b, FixedRounding rounding) {
    __int128_t quotient = a / b;
    __uint128_t rest = magnitude_of(a - quotient * b), lacking = magnitude_of(b) - rest;
    bool is_negative = (a < 0) != (b < 0);
    bool grows = rounding == FIXED_HALF_UP ? rest >= lacking
                 : rounding == FIXED_HALF_EVEN
                     ? rest + (quotient % 2 != 0) > lacking
                     : rounding == (is_negative ? FIXED_FLOOR : FIXED_CEILING);
    return quotient + (rest && grows ? (is_negative ? -1 : 1) : 0);
}

bool fixed_rescale(Fixed *number, int scale, FixedRounding rounding) {
    int64_t shift = (int64_t)scale - number->scale;
    number->scale = scale;
    if (shift == 0 || number->digits == 0)
        return true;
    if (shift > 0)
        return shift <= FIXED_DIGITS_MAX &&
               !__builtin_mul_overflow(number->digits, power_of_ten((int)shift), &number->digits);
    if (shift < -FIXED_DIGITS_MAX) /* Less than half a unit, like a tenth of one. */
        number->digits = divide(number->digits < 0 ? -1 : 1, 10, rounding);
    else
        number->digits = divide(number->digits, power_of_ten((int)-shift), rounding);
    return true;
}

bool fixed_arithmetic(char op, Fixed *a, const Fixed *other, int quotient_scale) {
    Fixed b = {other->digits, other->scale};
    if (op == '*') {
        a->scale += b.scale;
        return !__builtin_mul_overflow(a->digits, b.digits, &a->digits);
    }
    if (op == '/') {
        if (a->scale > quotient_scale + b.scale ||
            !fixed_rescale(a, quotient_scale + b.scale, FIXED_DOWN))
            return false;
        *a = (Fixed){divide(a->digits, b.digits, FIXED_HALF_UP), quotient_scale};
        return true;
    }
    int scale = a->scale > b.scale ? a->scale : b.scale;
    if (a->scale != b.scale && !fixed_rescale(a->scale < scale ? a : &b, scale, FIXED_DOWN))
        return false;
    if (op != '%')
        return !__builtin_add_overflow(a->digits, op == '+' ? b.digits : -b.digits, &a->digits);
    if (b.digits == 0)
        return false;
    a->digits %= b.digits;
    return true;
}

/* With no division: all eight digits are written, and then those after the point once more. */
static char *put_short(char *out, uint32_t magnitude, size_t scale) {
    uint64_t digits = digits_spread(magnitude), text = digits | EACH_BYTE('0');
    size_t zeros = (size_t)__builtin_ctzll(digits | UINT64_C(1) << (56 - 8 * scale)) / 8;
    char *point = out + 8 - zeros - scale;
    store_u64(out, text >> 8 * zeros);
    store_u64(point, (text >> (56 - 8 * scale) & ~UINT64_C(0xFF)) | '.');
    return point + scale + (scale > 0);
}

char *fixed_put_digits(char *out, __int128_t number, int scale) {
    __uint128_t wide = magnitude_of(number);
    *out = '-';
    out += number < 0;
    if (wide < EIGHT_DIGITS && scale < 8)
        return put_short(out, (uint32_t)wide, (size_t)scale);
    if (wide <= UINT64_MAX && scale <= DIGITS_EXACT_MAX - 1) {
        uint64_t unit = powers_of_ten[scale];
        char *point = digits_put(out, (uint64_t)wide / unit);
        if (!scale)
            return point;
        char *end = digits_put(point, unit + (uint64_t)wide % unit); /* A 1 holds the zeros. */
        *point = '.';
        return end;
    }
    char digits[FIXED_ROOM], *end = digits + sizeof digits, *first = end;
    for (; wide || end - first <= scale; wide /= 10)
        *--first = (char)('0' + wide % 10);
    for (; first < end; first++) {
        if (end - first == scale)
            *out++ = '.';
        *out++ = *first;
    }
    return out;
}

bool fixed_is_written_as(Text text, int precision, int scale) {
    text_skip(&text, '-');
    Text whole = number_take_digits(&text);
    if (!whole.length || whole.bytes[0] == '0' || whole.length > (size_t)(precision - scale) ||
        text.length != (scale ? (size_t)scale + 1 : 0))
        return false;
    text_skip(&text, '.');
    return number_take_digits(&text).length == (size_t)scale && !text.length;
}

Value fixed_value(Fixed number, int precision, int scale, Arena *arena) {
    if (!fixed_rescale(&number, scale, FIXED_HALF_UP) || !has_at_most(number.digits, precision))
        return value_null();
    char *text = arena_alloc(arena, FIXED_ROOM);
    return value_of_text(TYPE_BIGDECIMAL, text_between(text, fixed_put(text, number)));
}
