/* fixed.h: decimal numbers of up to 38 digits, as SQL has them, in 128 bits.
 * This is a working form, like bignum.h's, but it allocates nothing. A Value holds the text. */
#pragma once

#include "data/number.h"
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

bool fixed_parse_digits(Text text, Fixed *number);

/* Reads what most numbers are: up to 18 characters, which are digits but for a minus and a point.
 */
static inline bool fixed_parse_short(Text text, Fixed *number) {
    ShortDecimal parts;
    if (!number_parse_short_decimal(text, &parts))
        return fixed_parse_digits(text, number);
    *number = (Fixed){(int64_t)((parts.digits ^ parts.minus) - parts.minus), (int)parts.decimals};
    return true;
}

/* Reads a number such as "-1.5e3", rounded to at most `most_scale` places. */
bool fixed_parse(Text text, int most_scale, Fixed *number);

/* The same for a number of any type. A real is read from its shortest text. */
bool fixed_of(Value value, int most_scale, Fixed *number);

/* False if there would be too many digits. `scale` may be negative. */
bool fixed_rescale(Fixed *number, int scale, FixedRounding rounding);

/* `op` is one of + - * / %, and `b` is not zero for the last two. A quotient is rounded to
 * `quotient_scale` places. False if some step needs more than 128 bits. */
bool fixed_arithmetic(char op, Fixed *a, const Fixed *b, int quotient_scale);

/* Of two that fixed_parse_short gave. */
static inline int fixed_compare_short(Fixed a, Fixed b) {
    __int128_t x = (__int128_t)(int64_t)a.digits * (int64_t)powers_of_ten[b.scale];
    __int128_t y = (__int128_t)(int64_t)b.digits * (int64_t)powers_of_ten[a.scale];
    return (x > y) - (x < y);
}

/* Writes a number whose scale is 0 to 38, with no exponent, and gives the end. */
enum { FIXED_ROOM = 56 };
char *fixed_put_digits(char *out, __int128_t number, int scale);

/* Passed whole to a function that is not inlined, a Fixed would be copied, and that stalls. */
static inline char *fixed_put(char *out, Fixed number) {
    return fixed_put_digits(out, number.digits, number.scale);
}

/* Whether fixed_value would give this very text. It may say no for a number between -1 and 1. */
bool fixed_is_written_as(Text text, int precision, int scale);

/* A bigdecimal with exactly `scale` places, or null if that needs more than `precision` digits. */
Value fixed_value(Fixed number, int precision, int scale, Arena *arena);
