/* quantiles.h: the numbers of a group, for any definition of a quantile.
 * They are held as integers that are in the same order, and are selected rather than sorted. */
#pragma once

#include "expr/function.h"

typedef struct Numbers {
    int64_t *at;
    size_t count;
} Numbers;

static inline double number_at(Numbers numbers, size_t index) {
    return (Value){.integer = key_real_bits((Value){.integer = numbers.at[index]})}.real;
}

/* The places in the order of the two members that a quantile lies between. */
typedef struct Ranks {
    size_t lower, upper;
} Ranks;

/* An aggregate of doubles, and the numbers in its result. Those are in the call's buffer. */
extern const Function gather_numbers;
Numbers numbers_gathered(Call *call, Value gathered);

/* Moves the numbers of those ranks to their places in the order. */
void numbers_select(Numbers numbers, Ranks ranks);
