/* step.h: a step is one operator as the script wrote it, such as a FILTER or a branch of a SPLIT.
 * It becomes one or more nodes. Rules keep each node's span and alias, and those name its step. */
#pragma once

#include "planner/plan.h"

static inline bool nodes_share_step(const PlanNode *a, const PlanNode *b) {
    return a->span.source == b->span.source && a->span.offset == b->span.offset &&
           a->alias == b->alias && (a->kind == PLAN_SCALAR) == (b->kind == PLAN_SCALAR);
}

static inline bool node_is_dump(const PlanNode *node) {
    return node->storer && !node->storer->spec.location_span.source;
}

/* Whether its rows go on to other steps only. */
bool node_ends_step(const PlanNode *node);

/* Appends the keyword of the node's step, in upper case. */
void step_add_keyword(Buffer *out, const PlanNode *node);
