#include "planner/nesting.h"

#include <stdlib.h>

enum {
    READ_LEVELS_MAX = 2 * NESTING_MAX, /* An array may be read as a bag of tuples. */
    LEVELS_PER_WRAP = 4,               /* As in a bag of groups, each with its bag. */
    SAFE_WRAP_COUNT = (BUILT_NESTING_MAX - READ_LEVELS_MAX) / LEVELS_PER_WRAP,
};

static size_t own_wrap_count(const PlanNode *node) {
    size_t count = 0;
    for (const PlanInput *input = node->inputs; input < node->inputs + node->input_count; input++)
        for (size_t i = 0; i < input->exprs.count; i++)
            count = size_max(count, input->exprs.at[i]->wrap_count);
    return count +
           (node->kind == PLAN_GROUP || node->kind == PLAN_AGGREGATE || node->kind == PLAN_SCALAR);
}

void plan_mark_deep_nesting(Plan *plan) {
    size_t *wrap_counts = NEW_ARRAY(size_t, plan->node_count); /* Since the LOAD. */
    for (size_t id = 0; id < plan->node_count; id++) {
        PlanNode *node = plan->nodes[id];
        size_t before = 0, own = own_wrap_count(node);
        for (size_t i = 0; i < node->input_count; i++)
            before = size_max(before, wrap_counts[node->inputs[i].node->id]);
        for (size_t i = 0; i < node->scalar_count; i++)
            before = size_max(before, wrap_counts[node->scalars[i]->id]);
        wrap_counts[id] = before + own;
        node->checks_nesting = own && wrap_counts[id] > SAFE_WRAP_COUNT;
    }
    free(wrap_counts);
}
