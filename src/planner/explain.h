/* explain.h: a plan as text, from each STORE down to what its loaders will ask for. */
#pragma once

#include "planner/plan.h"

/* The text may hold a password, so it must be redacted before it is shown. */
void explain(Buffer *out, const Plan *plan);
