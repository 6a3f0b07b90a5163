/* segment.h: plans and runs the STOREs that a session has gathered. */
#pragma once

#include "shell/session.h"

/* Adds a STORE to the segment. */
bool segment_add(Session *session, PlanNode *store);

/* Runs the segment, if it has anything in it, and starts an empty one. */
bool segment_end(Session *session);

/* Ends the segment if a LOAD of `location` would read what it writes. The data is the Session. */
bool segment_end_before_load(void *data, const char *location, Error *err);

/* These leave the segment alone. */
bool segment_compute(Session *session, PlanNode *const *stores, size_t count);
bool segment_dump(Session *session, PlanNode *dump);
bool segment_explain(Session *session, PlanNode *dump);
