#include "data/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIVES_MAX = 27 }; /* The greatest power of five that fits in 64 bits. */

static uint64_t power_of_five(int exponent) {
    int half = exponent / 2, rest = exponent - half;
    return (powers_of_ten[half] >> half) * (powers_of_ten[rest] >> rest);
}

static double power_of_two(int exponent) {
    double power;
    store_u64(&power, (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1));
    return power;
}

bool number_parse_integer(Text text, int64_t *number) {
    uint64_t magnitude;
    if (text.length - 1 < DIGITS_EXACT_MAX - 1 &&
        digits_parse(text.bytes, text.length, &magnitude)) {
        *number = (int64_t)magnitude;
        return true;
    }
    bool is_negative = number_skip_sign(&text);
    while (text.length > DIGITS_EXACT_MAX && text.bytes[0] == '0')
        text = text_from(text, 1);
    if (text.length - 1 >= DIGITS_EXACT_MAX || !digits_parse(text.bytes, text.length, &magnitude))
        return false;
    *number = (int64_t)(is_negative ? -magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX + is_negative;
}

/* Takes the digits from the start of `text` and appends them to `number`, which may overflow. */
static inline size_t append_digits(Text *text, uint64_t *number) {
    size_t count = 0;
    for (uint64_t eight;
         text->length - count >= 8 && digits_from_word(load_u64(text->bytes + count), 8, &eight);
         count += 8)
        *number = *number * EIGHT_DIGITS + eight;
    for (; count < text->length && is_digit(text->bytes[count]); count++)
        *number = *number * 10 + (uint64_t)(text->bytes[count] - '0');
    *text = text_from(*text, count);
    return count;
}

/* A magnitude with up to 19 digits that matter, and perhaps a point and an exponent. */
static bool parse_decimal(Text text, ShortestDigits *decimal) {
    const char *start = text.bytes;
    uint64_t digits = 0;
    size_t count = append_digits(&text, &digits), decimals = 0;
    if (text_skip(&text, '.'))
        count += decimals = append_digits(&text, &digits);
    for (; count > DIGITS_EXACT_MAX && (*start == '0' || *start == '.'); start++)
        count -= *start == '0';
    int64_t exponent = 0;
    if (text.length > strlen("e+000") || !number_parse_exponent(text, &exponent))
        return false;
    exponent -= (int64_t)decimals;
    *decimal = (ShortestDigits){digits, (int)exponent};
    return count - 1 < DIGITS_EXACT_MAX && exponent >= -FIVES_MAX && exponent <= FIVES_MAX;
}

/* A power of ten is one of five times one of two. The product or quotient with the first is taken
 * to more bits than a double has, and its last bit is set if any more would follow. */
static double decimal_to_real(ShortestDigits decimal, bool is_float) {
    if (decimal.digits == 0)
        return 0;
    uint64_t fives = power_of_five(abs(decimal.exponent));
    int digits_shift = __builtin_clzll(decimal.digits), fives_shift = __builtin_clzll(fives);
    __uint128_t digits = decimal.digits << digits_shift;
    fives <<= fives_shift;
    uint64_t bits;
    int shift = decimal.exponent - digits_shift;
    if (decimal.exponent >= 0) {
        bits = (uint64_t)(digits * fives >> 65) | (digits * fives << 63 != 0);
        shift += 65 - fives_shift;
    } else {
        bits = (uint64_t)((digits << 62) / fives);
        bits |= (__uint128_t)bits * fives != digits << 62;
        shift += fives_shift - 62;
    }
    return (is_float ? (float)(int64_t)bits : (double)(int64_t)bits) * power_of_two(shift);
}

double number_from_digits(uint64_t digits, size_t decimals) {
    return decimal_to_real((ShortestDigits){digits, -(int)decimals}, false);
}

/* strtod reads all that Java does, and more. This refuses the rest, and drops Java's suffix. */
static bool to_c_syntax(Text text, Buffer *out) {
    text = text_trim(text);
    Text magnitude = text;
    number_skip_sign(&magnitude);
    if (!text_is(magnitude, "NaN") && !text_is(magnitude, "Infinity")) {
        if (magnitude.length == 0 || (!is_digit(magnitude.bytes[0]) && magnitude.bytes[0] != '.'))
            return false;
        bool is_hex = magnitude.length > 1 && (magnitude.bytes[1] | 0x20) == 'x';
        if (is_hex && !memchr(text.bytes, 'p', text.length) &&
            !memchr(text.bytes, 'P', text.length))
            return false;
        char suffix = (char)(text.bytes[text.length - 1] | 0x20);
        text.length -= suffix == 'f' || suffix == 'd';
    }
    buffer_add_text(out, text);
    return buffer_string(out)[0] != '\0';
}

static bool parse_any(Text text, bool is_float, double *number) {
    Text magnitude = text;
    bool is_negative = number_skip_sign(&magnitude);
    ShortestDigits decimal;
    if (parse_decimal(magnitude, &decimal)) {
        *number = decimal_to_real(decimal, is_float) * (is_negative ? -1 : 1);
        return true;
    }
    Buffer copy = {0};
    char *end = NULL;
    if (to_c_syntax(text, &copy))
        *number = is_float ? strtof(copy.bytes, &end) : strtod(copy.bytes, &end);
    bool ok = end && end == copy.bytes + copy.length;
    buffer_free(&copy);
    return ok;
}

bool number_parse_double(Text text, double *number) {
    return number_parse_short_double(text, number) || parse_any(text, false, number);
}

bool number_parse_float(Text text, float *number) {
    double wide = 0;
    /* So few digits never lie near enough to a midpoint of floats to be rounded wrongly twice. */
    bool ok = number_parse_short_double(text, &wide) || parse_any(text, true, &wide);
    *number = (float)wide;
    return ok;
}

size_t number_read_digits(Text *text, size_t most, int *number) {
    size_t count = 0;
    for (*number = 0; count < most && count < text->length && is_digit(text->bytes[count]); count++)
        *number = 10 * *number + text->bytes[count] - '0';
    *text = text_from(*text, count);
    return count;
}

size_t number_read_fraction(Text *text, size_t most, int64_t unit, int *amount) {
    int digits;
    size_t count = number_read_digits(text, size_min(most, 9), &digits);
    *amount = (int)(digits * unit / (int64_t)powers_of_ten[count]);
    for (; count < most && text->length && is_digit(text->bytes[0]); count++)
        *text = text_from(*text, 1);
    return count;
}

static size_t digit_count(uint64_t number) {
    size_t at_least = (size_t)(64 - __builtin_clzll(number | 1)) * 1233 >> 12; /* log10(2) */
    return at_least + ((number | 1) >= powers_of_ten[at_least]);
}

void number_add_grouped(Buffer *out, uint64_t number) {
    if (number >= 1000)
        number_add_grouped(out, number / 1000);
    buffer_printf(out, number >= 1000 ? ",%03u" : "%u", (unsigned)(number % 1000));
}

void number_add_padded(Buffer *out, int64_t number, size_t width) {
    char *at = buffer_reserve(out, width + NUMBER_ROOM);
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    *at = '-';
    at += number < 0;
    if (width - 1 < 8 && magnitude < powers_of_ten[width]) {
        store_u64(at, digits_spread((uint32_t)magnitude) >> (64 - 8 * width) | EACH_BYTE('0'));
        buffer_end_at(out, at + width);
        return;
    }
    for (size_t count = digit_count(magnitude); count < width; count++)
        *at++ = '0';
    buffer_end_at(out, digits_put(at, magnitude));
}

/* Two decimals of at most DBL_DIG digits never share a double (or of FLT_DIG, a float), so if one
 * of that length reads back the same, it is the shortest with zeros added. */
static bool find_short_digits(double magnitude, bool is_float, ShortestDigits *found) {
    int precision = is_float ? FLT_DIG : DBL_DIG;
    if (magnitude < 1e-4 || magnitude >= (double)powers_of_ten[precision])
        return false;
    int decimals = precision - (magnitude < 1 ? 0 : (int)digit_count((uint64_t)magnitude));
    double scale = (double)powers_of_ten[decimals];
    *found = (ShortestDigits){(uint64_t)(magnitude * scale + 0.5), -decimals};
    return is_float ? (float)found->digits / (float)scale == (float)magnitude
                    : (double)found->digits / scale == magnitude;
}

/* The decimals that read back as a number lie between the midpoints to its neighbours. For numbers
 * of ordinary size, those bounds times a power of ten are exact in 128 bits. */
static bool find_long_digits(double magnitude, bool is_float, ShortestDigits *found) {
    if (magnitude < 1e-9 || magnitude >= 1e15)
        return false;
    int bits = is_float ? FLT_MANT_DIG : DBL_MANT_DIG;
    int binary_exponent = (int)(load_u64(&magnitude) >> (DBL_MANT_DIG - 1)) + DBL_MIN_EXP - 1;
    uint64_t mantissa = (uint64_t)(int64_t)(magnitude * power_of_two(bits - binary_exponent));
    int decimals = 17 - (binary_exponent * 1233 >> 12),
        shift = 2 + bits - binary_exponent - decimals;
    uint64_t fives = power_of_five(decimals);
    __uint128_t exact = (__uint128_t)(4 * mantissa) * fives << (shift < 0 ? -shift : 0);
    __uint128_t gap = (__uint128_t)fives << (shift < 0 ? 1 - shift : 1);
    shift = shift < 0 ? 0 : shift;
    bool is_odd = mantissa & 1; /* A midpoint itself reads back as the even neighbour. */
    __uint128_t gap_below = mantissa == UINT64_C(1) << (bits - 1) ? gap / 2 : gap;
    uint64_t low = (uint64_t)((exact - gap_below - !is_odd) >> shift) + 1;
    uint64_t high = (uint64_t)((exact + gap - is_odd) >> shift), unit = 1;
    uint64_t nearest = (uint64_t)(exact >> shift);
    for (; (low + 9) / 10 <= high / 10; decimals--, unit *= 10) {
        low = (low + 9) / 10;
        high /= 10;
        nearest /= 10;
    }
    __uint128_t twice_rest = 2 * (exact - ((__uint128_t)(nearest * unit) << shift));
    nearest += twice_rest + (nearest & 1) > (__uint128_t)unit << shift;
    *found = (ShortestDigits){nearest < low ? low : nearest > high ? high : nearest, -decimals};
    return true;
}

static bool reads_back(const char *text, double magnitude, bool is_float) {
    return (is_float ? strtof(text, NULL) : strtod(text, NULL)) == magnitude;
}

static ShortestDigits search_digits(double magnitude, bool is_float) {
    bool is_subnormal = magnitude < (is_float ? FLT_MIN : DBL_MIN);
    for (int precision = is_subnormal ? 2 : is_float ? FLT_DIG : DBL_DIG;; precision++) {
        char text[48], *exponent;
        snprintf(text, sizeof text, "%.*e", precision - 1, magnitude);
        bool is_found = reads_back(text, magnitude, is_float);
        text[1] = text[0]; /* Over the point. */
        ShortestDigits found = {.digits = strtoull(text + 1, &exponent, 10)};
        found.exponent = (int)strtol(exponent + 1, NULL, 10) - precision + 1;
        /* A power of two has twice the room above it, so the next decimal up may do instead. */
        if (!is_found && frexp(magnitude, &(int){0}) == 0.5) {
            snprintf(text, sizeof text, "%" PRIu64 "e%d", ++found.digits, found.exponent);
            is_found = reads_back(text, magnitude, is_float);
        }
        if (is_found)
            return found;
    }
}

ShortestDigits number_shortest_digits(double number, bool is_float) {
    ShortestDigits found = {0, 0};
    if (number == 0)
        return found;
    if (!find_short_digits(fabs(number), is_float, &found)) {
        if (find_long_digits(fabs(number), is_float, &found))
            return found;
        found = search_digits(fabs(number), is_float);
    }
    for (; found.digits % 10000 == 0; found.exponent += 4)
        found.digits /= 10000;
    for (; found.digits % 10 == 0; found.exponent++)
        found.digits /= 10;
    return found;
}

/* Puts the point after `whole` digits, with at least one on each side. `whole` is -2 to 7. */
static char *put_with_point(char *out, uint64_t digits, int count, int whole) {
    if (whole <= 0) {
        store_u32(out, load_u32("0.00"));
        return digits_put(out + 2 - whole, digits);
    }
    if (whole >= count)
        digits *= powers_of_ten[whole + 1 - count];
    char *end = digits_put(out + 1, digits);
    for (int i = 0; i < whole; i++)
        out[i] = out[i + 1];
    out[whole] = '.';
    return end;
}

static char *put_real(char *out, double number, bool is_float) {
    *out = '-';
    out += !isnan(number) && signbit(number);
    if (!isfinite(number))
        return stpcpy(out, isnan(number) ? "NaN" : "Infinity");
    ShortestDigits shortest = number_shortest_digits(number, is_float);
    int count = (int)digit_count(shortest.digits),
        whole = number == 0 ? 0 : count + shortest.exponent;
    if (whole > -3 && whole <= 7)
        return put_with_point(out, shortest.digits, count, whole);
    out = put_with_point(out, shortest.digits, count, 1);
    *out = 'E';
    return number_put_integer(out + 1, whole - 1);
}

/* Most doubles in data have up to seven digits before the point and eight after it, so the rule of
 * find_short_digits applies with a fixed scale. */
char *number_put_double(char *out, double number) {
    double magnitude = fabs(number);
    bool is_plain = (magnitude >= 1e-3 || magnitude == 0) && magnitude < 1e7;
    int64_t scaled = is_plain ? (int64_t)(magnitude * EIGHT_DIGITS + 0.5) : 0;
    if ((double)scaled / EIGHT_DIGITS != magnitude)
        return put_real(out, number, false);
    *out = '-';
    out =
        digits_put_short(out + (signbit(number) != 0), (uint32_t)((uint64_t)scaled / EIGHT_DIGITS));
    uint64_t decimals = digits_spread((uint64_t)scaled % EIGHT_DIGITS);
    *out++ = '.';
    store_u64(out, decimals | EACH_BYTE('0'));
    return out + 8 - __builtin_clzll(decimals | 1) / 8;
}

char *number_put_float(char *out, float number) {
    return put_real(out, number, true);
}

int64_t number_double_to_long(double number) {
    if (isnan(number))
        return 0;
    return number >= 0x1p63 ? INT64_MAX : number <= -0x1p63 ? INT64_MIN : (int64_t)number;
}

int32_t number_double_to_int(double number) {
    return isnan(number) ? 0 : (int32_t)fmax(INT32_MIN, fmin(INT32_MAX, number));
}
