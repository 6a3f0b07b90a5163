/* explain_stages.h: the stages that a plan would run as, if its sizes are as they are guessed. */
#pragma once

#include "planner/plan.h"

/* It contacts no server, and starts no Spark. Fails if a setting is wrong. */
bool explain_stages(Buffer *out, const Plan *plan, Error *err);
