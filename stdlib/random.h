/* random.h: random values for functions of other families, which must be volatile. */
#pragma once

#include "expr/function.h"

/* The body of RandomUUID. It ignores `args`, and uses the call's first prepared argument. */
Value random_uuid(Call *call, const Value *args);
