/* fixed.h: decimal numbers of up to 38 digits, as SQL has them, in 128 bits.
 * This is a working form, like bignum.h's, but it allocates nothing. A Value holds the text. */
#pragma once

#include "data/value.h"

enum { FIXED_DIGITS_MAX = 38 };

/* `digits` divided by ten to the `scale`. */
typedef struct Fixed {
    __int128_t digits;
    int scale;
} Fixed;

typedef enum FixedRounding {
    FIXED_DOWN,
    FIXED_FLOOR,
    FIXED_CEILING,
    FIXED_HALF_UP,
    FIXED_HALF_EVEN,
} FixedRounding;

/* Reads a number such as "-1.5e3", rounded to at most `most_scale` places. */
bool fixed_parse(Text text, int most_scale, Fixed *number);

/* The same for a number of any type. A real is read from its shortest text. */
bool fixed_of(Value value, int most_scale, Fixed *number);

/* False if there would be too many digits. `scale` may be negative. */
bool fixed_rescale(Fixed *number, int scale, FixedRounding rounding);

/* `op` is one of + - * / %, and `b` is not zero for the last two. A quotient is rounded to
 * `quotient_scale` places. False if some step needs more than 128 bits. */
bool fixed_arithmetic(char op, Fixed *a, Fixed b, int quotient_scale);

/* Writes a number whose scale is 0 to 38, with no exponent, and gives the end. */
enum { FIXED_ROOM = 56 };
char *fixed_put(char *out, Fixed number);

/* Whether fixed_value would give this very text. It may say no for a number between -1 and 1. */
bool fixed_is_written_as(Text text, int precision, int scale);

/* A bigdecimal with exactly `scale` places, or null if that needs more than `precision` digits. */
Value fixed_value(Fixed number, int precision, int scale, Arena *arena);
