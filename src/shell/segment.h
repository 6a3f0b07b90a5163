/* segment.h: plans and runs the STOREs that a session has gathered. */
#pragma once

#include "exec/job.h"
#include "shell/session.h"

/* Adds a STORE to the segment. */
bool segment_add(Session *session, PlanNode *store);

/* Runs the segment, if it has anything in it, and starts an empty one. */
bool segment_end(Session *session);

/* Ends the segment if a LOAD of `location` would read what it writes. The data is the Session. */
bool segment_end_before_load(void *data, const char **location, Span span, Error *err);

/* Carries out a rehearsed STORE after all, quietly. The data is the Session. */
bool segment_store_aside(void *data, PlanNode *store);

/* These leave the segment alone. */
bool segment_compute(Session *session, PlanNode *const *stores, size_t count);
bool segment_dump(Session *session, PlanNode *dump);

/* A copy of all that `stores` depend on, as the script wrote it. NULL if a setting is wrong. */
Plan *segment_plan(Session *session, PlanNode *const *stores, size_t count, Arena *arena);

/* Optimises and runs a plan that mpig made for itself. The result's warnings are the caller's. */
bool segment_run_plan(Session *session, Plan *plan, JobResult *result);
