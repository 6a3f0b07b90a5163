/* plan_hash.h: tells whether two processes have made the same plan. */
#pragma once

#include "planner/plan.h"

/* It leaves out what may differ between them, such as the number of threads. */
uint64_t plan_hash(const Plan *plan);
