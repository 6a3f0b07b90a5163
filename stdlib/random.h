/* random.h: random values for functions of other families, which must be volatile. */
#pragma once

#include "expr/function.h"

/* The body of RandomUUID. It ignores `args`, and uses the call's first prepared argument. */
Value random_uuid(Call *call, const Value *args);

/* From 0 up to but not including 1. `seed` may be NULL. */
double random_fraction(Call *call, const uint64_t *seed);

/* Reads the only argument of DEFINE, if there is one. */
bool binding_seed_option(Binding *binding, const uint64_t **seed);
