/* tally.h: what is known of the values of one kind at one path, and the aggregate that finds it. */
#pragma once

#include "expr/function.h"
#include "profile/histogram.h"

enum { COMMONEST_MAX = 5 };

typedef struct Counts {
    uint64_t total, distinct;
    uint64_t commonest[COMMONEST_MAX]; /* 0 past the last. */
    Histogram histogram;               /* Of numbers, times, or the lengths of text. */
} Counts;

/* Of values that are equally common, the least comes first. NaN is in no range. */
typedef struct Tally {
    Counts counts;
    Value min, max, commonest[COMMONEST_MAX];
} Tally;

/* Folds tuples of a value and its count. Each value may come only once. */
extern const Aggregate tally_aggregate;

/* From what the aggregate gives. It borrows only from `arena`. */
Tally *tally_of(Value folded, Arena *arena);

/* A number, a time in milliseconds, or the bytes in some text. */
double value_measure(Value value);
