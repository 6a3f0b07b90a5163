/* number.h: numbers to and from text, by Java's rules. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

/* An optional sign and digits, with nothing else, that fit in 64 bits. */
static inline bool number_parse_integer(Text text, int64_t *number) {
    bool has_sign = text.length && (text.bytes[0] == '-' || text.bytes[0] == '+');
    bool is_negative = has_sign && text.bytes[0] == '-';
    size_t at = has_sign;
    while (text.length - at > 19 && text.bytes[at] == '0')
        at++;
    if (at == text.length || text.length - at > 19)
        return false;
    uint64_t magnitude = 0;
    for (; at < text.length; at++) {
        if (!is_digit(text.bytes[at]))
            return false;
        magnitude = 10 * magnitude + (uint64_t)(text.bytes[at] - '0');
    }
    *number = (int64_t)(is_negative ? -magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX + is_negative;
}

/* As Double.parseDouble and Float.parseFloat. */
bool number_parse_double(Text text, double *number);
bool number_parse_float(Text text, float *number);

/* These take up to `most` digits (at most 9 for the first) from the start of `text`, and return how
 * many there were. The second reads them as a fraction of `unit`, rounded down. */
size_t number_read_digits(Text *text, size_t most, int *number);
size_t number_read_fraction(Text *text, size_t most, int64_t unit, int *amount);

/* With zeros in front, up to `width` digits. */
void number_add_padded(Buffer *out, int64_t number, size_t width);

static inline void number_add_integer(Buffer *out, int64_t number) {
    number_add_padded(out, number, 1);
}

/* As Double.toString and Float.toString, with the fewest digits that read back the same. */
void number_add_double(Buffer *out, double number);
void number_add_float(Buffer *out, float number);

/* Those digits of a finite number's magnitude, which is `digits` times ten to the `exponent`. */
typedef struct ShortestDigits {
    uint64_t digits; /* Does not end in 0, unless it is 0. */
    int exponent;
} ShortestDigits;

ShortestDigits number_shortest_digits(double number, bool is_float);

/* Java's casts: toward zero, saturating, and 0 for NaN. */
int64_t number_double_to_long(double number);
int32_t number_double_to_int(double number);
