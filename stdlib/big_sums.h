/* big_sums.h: SUM and AVG of bigintegers and bigdecimals. */
#pragma once

#include "expr/function.h"

extern const Aggregate big_sum, big_average;
