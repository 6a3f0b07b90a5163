/* schedule.h: the order in which a plan's nodes run, on one machine or on a cluster.
 * Every node runs exactly once, after the scalars that it reads. A JOIN takes its held input first,
 * and a UNION its inputs in turn. Rows that come before their consumer is ready have to wait. */
#pragma once

#include "planner/plan.h"

/* The first member of its user's own struct. */
typedef struct Schedule Schedule;
struct Schedule {
    bool (*begin_input)(Schedule *schedule, PlanEdge edge); /* Optional. */
    bool (*end_input)(Schedule *schedule, PlanEdge edge);   /* The edge's producer has finished. */
    bool (*finish)(Schedule *schedule, const PlanNode *node); /* All its inputs have ended. */

    struct Standing *standings; /* By node. */
    size_t search_count;
};

void schedule_init(Schedule *schedule, const Plan *plan, Arena *arena);

/* Runs `node` and all that it depends on, unless that has been done. */
bool schedule_run(Schedule *schedule, const PlanNode *node);

bool schedule_is_ready(const Schedule *schedule, PlanEdge edge);

/* Runs what the edge's consumer waits for, as far as that does not wait for the caller in turn. */
bool schedule_make_ready(Schedule *schedule, PlanEdge edge);
