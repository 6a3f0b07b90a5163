/* number.h: numbers to and from text, by Java's rules. */
#pragma once

#include "base/buffer.h"
#include "data/digits.h"

/* The less common path of number_parse_integer. */
bool number_parse_any_integer(Text text, int64_t *number);

/* An optional sign and digits, with nothing else, that fit in 64 bits. */
static inline bool number_parse_integer(Text text, int64_t *number) {
    if (text.length - 1 >= DIGITS_EXACT_MAX - 1)
        return number_parse_any_integer(text, number);
    size_t is_negative = (text.bytes[0] == '-') & (text.length > 1);
    uint64_t magnitude;
    if (!digits_parse(text.bytes + is_negative, text.length - is_negative, &magnitude))
        return number_parse_any_integer(text, number);
    *number = (int64_t)((magnitude ^ -is_negative) + is_negative);
    return true;
}

/* Perhaps a minus, then up to eight digits and points, of which one at most is a point: most
 * numbers in data. A quotient of two exact doubles is correctly rounded. */
static inline bool number_parse_short_double(Text text, double *number) {
    size_t is_negative = text.length && text.bytes[0] == '-', length = text.length - is_negative;
    if (length - 1 >= 8)
        return false;
    uint64_t word = load_short(text.bytes + is_negative, length), others = word ^ EACH_BYTE('.');
    uint64_t points = (others - EACH_BYTE(1)) & ~others & EACH_BYTE(0x80), digits;
    uint64_t before = ((points & -points) >> 7) - 1;
    size_t count = length - (points != 0),
           whole = points ? (size_t)__builtin_ctzll(points) / 8 : count;
    if (!count || !digits_from_word((word & before) | (word >> 8 & ~before), count, &digits))
        return false;
    *number = (double)(int64_t)digits /
              (double)(int64_t)((powers_of_ten[count - whole] ^ -is_negative) + is_negative);
    return true;
}

/* As Double.parseDouble and Float.parseFloat. */
bool number_parse_double(Text text, double *number);
bool number_parse_float(Text text, float *number);

/* These take up to `most` digits (at most 9 for the first) from the start of `text`, and return how
 * many there were. The second reads them as a fraction of `unit`, rounded down. */
size_t number_read_digits(Text *text, size_t most, int *number);
size_t number_read_fraction(Text *text, size_t most, int64_t unit, int *amount);

/* These give the end of what they wrote, and need this much room. */
enum { NUMBER_ROOM = 48 };

static inline char *number_put_integer(char *out, int64_t number) {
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
