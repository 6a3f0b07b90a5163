/* number.h: numbers to and from text, by Java's rules. */
#pragma once

#include "base/buffer.h"
#include "data/digits.h"

/* These take any sign, and any digits, from the start of `text`. The first is true for a minus. */
static inline bool number_skip_sign(Text *text) {
    bool is_negative = text_skip(text, '-');
    if (!is_negative)
        text_skip(text, '+');
    return is_negative;
}

static inline Text number_take_digits(Text *text) {
    Text digits = {text->bytes, 0};
    while (digits.length < text->length && is_digit(digits.bytes[digits.length]))
        digits.length++;
    *text = text_from(*text, digits.length);
    return digits;
}

/* An optional sign and digits, with nothing else, that fit in 64 bits. */
bool number_parse_integer(Text text, int64_t *number);

/* What may end a number: "e" and an integer, or nothing, which leaves `*exponent` alone. */
static inline bool number_parse_exponent(Text text, int64_t *exponent) {
    return !text.length ||
           ((text.bytes[0] | 0x20) == 'e' && number_parse_integer(text_from(text, 1), exponent));
}

/* Turns a minus in front of more characters into a zero. Gives all ones if there was one. */
static inline uint64_t number_take_minus(uint64_t *word, size_t length) {
    uint64_t minus = -(uint64_t)(((*word & 0xFF) == '-') & (length > 1));
    *word += minus & ('0' - '-');
    return minus;
}

/* These are for hot loops. They take up to eight characters, which are digits but for a minus
 * and, unless it is an integer, a point: most numbers in data. */
__attribute__((always_inline)) static inline bool number_parse_short_integer(Text text,
                                                                             int64_t *number) {
    if (text.length - 1 >= 8)
        return false;
    uint64_t word = load_short(text.bytes, text.length),
             minus = number_take_minus(&word, text.length), magnitude;
    bool ok = digits_from_word(word, text.length, &magnitude);
    *number = (int64_t)((magnitude ^ minus) - minus);
    return ok;
}

/* `minus` is all ones or 0. */
typedef struct ShortDecimal {
    uint64_t digits, minus;
    size_t decimals;
} ShortDecimal;

__attribute__((always_inline)) static inline bool number_parse_short_decimal(Text text,
                                                                             ShortDecimal *number) {
    if (text.length - 1 >= 8)
        return false;
    uint64_t word = load_short(text.bytes, text.length);
    number->minus = number_take_minus(&word, text.length);
    word = (word ^ EACH_BYTE('0')) << (64 - 8 * text.length);
    uint64_t others = word ^ EACH_BYTE('.' ^ '0');
    uint64_t points = (others - EACH_BYTE(1)) & ~others & EACH_BYTE(0x80);
    /* The digits before the point move up over it. One at the very end is left, and so refused. */
    uint64_t point = points & -points & INT64_MAX, moved = 2 * point - (point != 0);
    number->decimals = (size_t)(63 - __builtin_ctzll(point | UINT64_C(1) << 63)) / 8;
    return digits_from_values((word & ~moved) | (word << 8 & moved), &number->digits);
}

/* A quotient of two exact doubles is correctly rounded. */
__attribute__((always_inline)) static inline bool number_parse_short_double(Text text,
                                                                            double *number) {
    ShortDecimal parts;
    if (!number_parse_short_decimal(text, &parts))
        return false;
    *number = (double)(int64_t)parts.digits /
              (double)(int64_t)((powers_of_ten[parts.decimals] ^ parts.minus) - parts.minus);
    return true;
}

/* As Double.parseDouble and Float.parseFloat. */
bool number_parse_double(Text text, double *number);
bool number_parse_float(Text text, float *number);

/* The double nearest to `digits` with a point before its last `decimals`, of 19 at most. */
double number_from_digits(uint64_t digits, size_t decimals);

/* These take up to `most` digits (at most 9 for the first) from the start of `text`, and return how
 * many there were. The second reads them as a fraction of `unit`, rounded down. */
size_t number_read_digits(Text *text, size_t most, int *number);
size_t number_read_fraction(Text *text, size_t most, int64_t unit, int *amount);

/* These give the end of what they wrote, and need this much room. */
enum { NUMBER_ROOM = 48 };

__attribute__((always_inline)) static inline char *number_put_integer(char *out, int64_t number) {
    *out = '-';
    return digits_put(out + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

/* As Double.toString and Float.toString, with the fewest digits that read back the same. */
char *number_put_double(char *out, double number);
char *number_put_float(char *out, float number);

static inline void number_add_integer(Buffer *out, int64_t number) {
    buffer_end_at(out, number_put_integer(buffer_reserve(out, NUMBER_ROOM), number));
}

static inline void number_add_double(Buffer *out, double number) {
    buffer_end_at(out, number_put_double(buffer_reserve(out, NUMBER_ROOM), number));
}

static inline void number_add_float(Buffer *out, float number) {
    buffer_end_at(out, number_put_float(buffer_reserve(out, NUMBER_ROOM), number));
}

/* For people: "1,234,567". */
void number_add_grouped(Buffer *out, uint64_t number);

/* With zeros in front, up to `width` digits. */
void number_add_padded(Buffer *out, int64_t number, size_t width);

/* Those digits of a finite number's magnitude, which is `digits` times ten to the `exponent`. */
typedef struct ShortestDigits {
    uint64_t digits; /* Does not end in 0, unless it is 0. */
    int exponent;
} ShortestDigits;

ShortestDigits number_shortest_digits(double number, bool is_float);

/* Java's casts: toward zero, saturating, and 0 for NaN. */
int64_t number_double_to_long(double number);
int32_t number_double_to_int(double number);
