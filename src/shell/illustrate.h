/* illustrate.h: follows a few real rows through each step of a plan.
 * From each LOAD it takes the first rows that pass the FILTERs after it, and takes ten times as
 * many until some reach the end. Then it bisects, running the plan on rows in memory, to find the
 * few that are enough for that. So it needs to know nothing of what an operator or function does.
 */
#pragma once

#include "shell/session.h"

/* `plan` must be as the script wrote it. The text is fitted to `terminal`, and holds no password.
 */
bool illustrate(Session *session, const Plan *plan, Terminal terminal, Buffer *out);
