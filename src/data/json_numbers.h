/* json_numbers.h: converts the commonest JSON numbers as it checks them, eight digits at a time.
 * The text must be padded as for json.h. Each json_take_ function gives the end of what it took, or
 * NULL for any text that must take the long way. */
#pragma once

#include "data/json.h"
#include "data/number.h"

#include <float.h>

/* Appends one digit or more to `*number`, which may overflow. */
__attribute__((always_inline)) static inline const char *json_take_digits(const char *at,
                                                                          uint64_t *number) {
    if (!is_digit(*at))
        return NULL;
    for (;; at += 8) {
        uint64_t word = load_u64(at), others = json_non_digits(word), part;
        size_t count = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
        digits_from_word(word, count, &part);
        *number = *number * powers_of_ten[count] + part;
        if (others || !is_digit(at[8]))
            return at + count;
    }
}

/* The digits before any point. */
__attribute__((always_inline)) static inline const char *json_take_whole_part(const char *at,
                                                                              uint64_t *number) {
    const char *start = at + (*at == '-');
    *number = 0;
    const char *end = json_take_digits(start, number);
    return !end || end - start > DIGITS_EXACT_MAX || (*start == '0' && end > start + 1) ? NULL
                                                                                        : end;
}

/* For the rest of the number at `at`, whose whole part is `digits` and ends at `end`. */
static inline const char *json_end_integer(const char *at, const char *end, uint64_t digits,
                                           Type type, Value *out) {
    if (*end == '.' || (*end | 0x20) == 'e' || digits > (type == TYPE_INT ? INT32_MAX : INT64_MAX))
        return NULL;
    *out = (Value){.tag_ = type, .integer = (int64_t)(*at == '-' ? -digits : digits)};
    return end;
}

/* The same. Up to DBL_DIG digits are exact as a double, so one division is correctly rounded. */
__attribute__((always_inline)) static inline const char *
json_end_double(const char *at, const char *end, uint64_t digits, Value *out) {
    const char *point = end;
    size_t count = digits ? (size_t)(end - at) - (*at == '-') : 0;
    if ((*point == '.' && !(end = json_take_digits(point + 1, &digits))) || (*end | 0x20) == 'e')
        return NULL;
    size_t decimals = (size_t)(end - point) - (end > point);
    if (count + decimals > DIGITS_EXACT_MAX)
        return NULL;
    double magnitude = count + decimals <= DBL_DIG
                           ? (double)(int64_t)digits / (double)(int64_t)powers_of_ten[decimals]
                           : number_from_digits(digits, decimals);
    *out = (Value){.type = TYPE_DOUBLE, .real = *at == '-' ? -magnitude : magnitude};
    return end;
}

__attribute__((always_inline)) static inline const char *json_take_integer(const char *at,
                                                                           Type type, Value *out) {
    uint64_t digits;
    const char *end = json_take_whole_part(at, &digits);
    return end ? json_end_integer(at, end, digits, type, out) : NULL;
}

__attribute__((always_inline)) static inline const char *json_take_double(const char *at,
                                                                          Value *out) {
    uint64_t digits;
    const char *end = json_take_whole_part(at, &digits);
    return end ? json_end_double(at, end, digits, out) : NULL;
}

/* A long, or a double if it has a point. */
__attribute__((always_inline)) static inline const char *json_take_number(const char *at,
                                                                          Value *out) {
    uint64_t digits;
    const char *end = json_take_whole_part(at, &digits);
    return !end          ? NULL
           : *end == '.' ? json_end_double(at, end, digits, out)
                         : json_end_integer(at, end, digits, TYPE_LONG, out);
}
