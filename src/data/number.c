#include "data/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DIGITS_MAX = 20 };

/* Each is exact as a double, so one multiplication or division by it is correctly rounded. */
static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* A sign, then at most `most` digits with perhaps a point among them: most numbers in data. */
static bool parse_plain(Text text, size_t most, double *digits, size_t *decimals) {
    bool is_negative = text.length && text.bytes[0] == '-';
    uint64_t magnitude = 0;
    size_t count = 0, point = SIZE_MAX;
    for (size_t at = is_negative; at < text.length; at++) {
        if (is_digit(text.bytes[at]) && count++ < most)
            magnitude = 10 * magnitude + (uint64_t)(text.bytes[at] - '0');
        else if (text.bytes[at] == '.' && point == SIZE_MAX)
            point = count;
        else
            return false;
    }
    *digits = is_negative ? -(double)magnitude : (double)magnitude;
    *decimals = point == SIZE_MAX ? 0 : count - point;
    return count > 0;
}

/* strtod reads all that Java does, and more. This refuses the rest, and drops Java's suffix. */
static bool to_c_syntax(Text text, Buffer *out) {
    text = text_trim(text);
    Text magnitude = text_from(text, text_starts_with(text, "-") || text_starts_with(text, "+"));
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
    Buffer copy = {0};
    char *end = NULL;
    if (to_c_syntax(text, &copy))
        *number = is_float ? strtof(copy.bytes, &end) : strtod(copy.bytes, &end);
    bool ok = end && end == copy.bytes + copy.length;
    buffer_free(&copy);
    return ok;
}

bool number_parse_double(Text text, double *number) {
    size_t decimals;
    if (!parse_plain(text, DBL_DIG, number, &decimals))
        return parse_any(text, false, number);
    *number /= powers_of_ten[decimals];
    return true;
}

bool number_parse_float(Text text, float *number) {
    double wide = 0;
    size_t decimals = 0;
    bool is_plain = parse_plain(text, FLT_DIG + 1, &wide, &decimals);
    if (!is_plain && !parse_any(text, true, &wide))
        return false;
    *number = is_plain ? (float)wide / (float)powers_of_ten[decimals] : (float)wide;
    return true;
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
    static const uint64_t limits[DIGITS_MAX] = {0,
                                                10,
                                                100,
                                                1000,
                                                10000,
                                                100000,
                                                1000000,
                                                10000000,
                                                100000000,
                                                1000000000,
                                                10000000000,
                                                100000000000,
                                                1000000000000,
                                                10000000000000,
                                                100000000000000,
                                                1000000000000000,
                                                10000000000000000,
                                                100000000000000000,
                                                1000000000000000000,
                                                10000000000000000000U};
    size_t at_least = (size_t)(64 - __builtin_clzll(number | 1)) * 1233 >> 12; /* log10(2) */
    return at_least + (number >= limits[at_least]);
}

static void write_digits(char *out, uint64_t number, size_t count) {
    for (; count >= 2; count -= 2, number /= 100) {
        unsigned pair = (unsigned)(number % 100);
        out[count - 2] = (char)('0' + pair / 10);
        out[count - 1] = (char)('0' + pair % 10);
    }
    if (count)
        out[0] = (char)('0' + number);
}

void number_add_padded(Buffer *out, int64_t number, size_t width) {
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    size_t count = size_max(digit_count(magnitude), width);
    char *at = buffer_reserve(out, count + 1);
    *at = '-';
    write_digits(at + (number < 0), magnitude, count);
    out->length += count + (number < 0);
}

/* Two decimals of at most DBL_DIG digits never share a double (or of FLT_DIG, a float), so if one
 * of that length reads back the same, it is the shortest with zeros added. */
static bool find_short_digits(double magnitude, bool is_float, ShortestDigits *found) {
    int precision = is_float ? FLT_DIG : DBL_DIG;
    if (magnitude < 1e-4 || magnitude >= powers_of_ten[precision])
        return false;
    int decimals = precision - (magnitude < 1 ? 0 : (int)digit_count((uint64_t)magnitude));
    double scale = powers_of_ten[decimals];
    *found = (ShortestDigits){(uint64_t)(magnitude * scale + 0.5), -decimals};
    return is_float ? (float)found->digits / (float)scale == (float)magnitude
                    : (double)found->digits / scale == magnitude;
}

/* The decimals that read back as a number lie between the midpoints to its neighbours. For numbers
 * of ordinary size, those bounds times a power of ten are exact in 128 bits. */
static bool find_long_digits(double magnitude, bool is_float, ShortestDigits *found) {
    if (magnitude < 1e-9 || magnitude >= 1e15)
        return false;
    int bits = is_float ? FLT_MANT_DIG : DBL_MANT_DIG, binary_exponent;
    uint64_t mantissa = (uint64_t)ldexp(frexp(magnitude, &binary_exponent), bits);
    int decimals = 17 - (binary_exponent * 1233 >> 12),
        shift = 2 + bits - binary_exponent - decimals;
    uint64_t fives = 1;
    for (int i = 0; i < decimals; i++)
        fives *= 5;
    __uint128_t exact = (__uint128_t)(4 * mantissa) * fives << (shift < 0 ? -shift : 0);
    __uint128_t gap = (__uint128_t)fives << (shift < 0 ? 1 - shift : 1);
    shift = shift < 0 ? 0 : shift;
    bool is_odd = mantissa & 1; /* A midpoint itself reads back as the even neighbour. */
    __uint128_t gap_below = mantissa == UINT64_C(1) << (bits - 1) ? gap / 2 : gap;
    uint64_t low = (uint64_t)((exact - gap_below - !is_odd) >> shift) + 1;
    uint64_t high = (uint64_t)((exact + gap - is_odd) >> shift), unit = 1;
    for (; (low + 9) / 10 <= high / 10; decimals--, unit *= 10) {
        low = (low + 9) / 10;
        high /= 10;
    }
    uint64_t nearest = (uint64_t)(exact >> shift) / unit;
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
    if (!find_short_digits(fabs(number), is_float, &found) &&
        !find_long_digits(fabs(number), is_float, &found))
        found = search_digits(fabs(number), is_float);
    for (; found.digits % 10000 == 0; found.exponent += 4)
        found.digits /= 10000;
    for (; found.digits % 10 == 0; found.exponent++)
        found.digits /= 10;
    return found;
}

/* Puts the point after `whole` digits, with at least one on each side. */
static void add_with_point(Buffer *out, Text digits, int whole) {
    size_t used = whole > 0 ? size_min((size_t)whole, digits.length) : 0;
    buffer_add_bytes(out, digits.bytes, used);
    buffer_repeat(out, '0', whole > 0 ? (size_t)whole - used : 1);
    buffer_add_char(out, '.');
    buffer_repeat(out, '0', whole < 0 ? (size_t)-whole : used == digits.length);
    buffer_add_text(out, text_from(digits, used));
}

static void add_real(Buffer *out, double number, bool is_float) {
    if (!isnan(number) && signbit(number))
        buffer_add_char(out, '-');
    if (!isfinite(number)) {
        buffer_add(out, isnan(number) ? "NaN" : "Infinity");
        return;
    }
    ShortestDigits shortest = number_shortest_digits(number, is_float);
    char written[DIGITS_MAX];
    Text digits = {written, digit_count(shortest.digits)};
    write_digits(written, shortest.digits, digits.length);
    int whole = (int)digits.length + shortest.exponent;
    bool is_plain = whole > -3 && whole <= 7;
    add_with_point(out, digits, is_plain ? whole : 1);
    if (!is_plain) {
        buffer_add_char(out, 'E');
        number_add_integer(out, whole - 1);
    }
}

void number_add_double(Buffer *out, double number) {
    add_real(out, number, false);
}

void number_add_float(Buffer *out, float number) {
    add_real(out, number, true);
}

int64_t number_double_to_long(double number) {
    if (isnan(number))
        return 0;
    return number >= 0x1p63 ? INT64_MAX : number <= -0x1p63 ? INT64_MIN : (int64_t)number;
}

int32_t number_double_to_int(double number) {
    return isnan(number) ? 0 : (int32_t)fmax(INT32_MIN, fmin(INT32_MAX, number));
}
