/* value_depth.h: measures how many tuples, bags and maps lie one inside another. */
#pragma once

#include "data/value.h"

/* The index of the first of `values` that is more than `depth` deep, or else their count. */
size_t values_find_deeper_than(Items values, int depth);
