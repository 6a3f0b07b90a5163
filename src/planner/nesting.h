/* nesting.h: finds where a value might be built that is deeper than BUILT_NESTING_MAX.
 * A schema bounds the depth of a typed value, but an untyped field may be wrapped again and again.
 * Measuring a value means walking it, so that is asked only at the end of a long run of wrapping.
 */
#pragma once

#include "planner/plan.h"

/* Sets `checks_nesting` in each node that needs it. */
void plan_mark_deep_nesting(Plan *plan);
