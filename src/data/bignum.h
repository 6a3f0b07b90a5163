/* bignum.h: biginteger and bigdecimal, on GMP, by the rules of Java's BigDecimal.
 * A Value holds such a number as text; a Decimal is its working form. */
#pragma once

#include "data/value.h"

#include <gmp.h>

/* A larger exponent would let a few bytes of text demand gigabytes of digits. */
enum { DECIMAL_SCALE_MAX = 100000, PRODUCT_SCALE_MAX = 10 * DECIMAL_SCALE_MAX };

/* `unscaled` divided by ten to the `scale`. Initialised by decimal_of, ended by decimal_clear. */
typedef struct Decimal {
    mpz_t unscaled;
    int64_t scale;
} Decimal;

typedef enum Rounding { ROUND_TOWARD_ZERO, ROUND_HALF_UP } Rounding;

/* `number` is a finite number of any type. A real gives its shortest text, as in Java. */
void decimal_of(Decimal *decimal, Value number);
void decimal_clear(Decimal *decimal);

/* As a bigdecimal, or as a biginteger cut toward zero. Changes `decimal`. */
Value decimal_to_value(Decimal *decimal, Type type, Arena *arena);

/* The count of digits in `unscaled`. */
int64_t decimal_precision(const Decimal *decimal);

/* Divides `a` by `b`, which is not zero, to the given scale. */
void decimal_divide(Decimal *a, const Decimal *b, int64_t scale, Rounding rounding);

/* Drops zeros from the end of `unscaled` while the scale is above `least_scale`. */
void decimal_strip_zeros(Decimal *decimal, int64_t least_scale);

bool bignum_parse(Text text, Type type, Arena *arena, Value *number);

/* From a finite number of any type. */
Value bignum_of(Value number, Type type, Arena *arena);

/* `op` is one of + - * / %, and both numbers have one type. Dividing by zero gives null, and so
 * does a product whose scale is beyond PRODUCT_SCALE_MAX. */
Value bignum_arithmetic(char op, Value a, Value b, Arena *arena);

/* The low 64 bits of the whole part, as Java's longValue gives. */
int64_t bignum_to_long(Value number);

/* What orders a big number, as it stands in the text. */
typedef struct Significand {
    int sign;
    int64_t place; /* How many digits are before the point, from the first that is not 0. */
    Text digits;   /* From that to the last such. The point may be among them. */
} Significand;

Significand bignum_significand(Value number);

/* As their keys compare. */
int bignum_compare(Value a, Value b);
