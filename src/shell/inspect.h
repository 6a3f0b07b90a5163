/* inspect.h: EXPLAIN and ILLUSTRATE, with their options. Both leave the segment alone. */
#pragma once

#include "shell/session.h"

/* `stores` are what the statement is about: a DUMP of its relation, or a script's STOREs. */
bool inspect_stores(Session *session, const Statement *statement, PlanNode *const *stores,
                    size_t count);
