/* merge_unions.c: a UNION of UNIONs becomes one, so that a row need not pass through each of a long
 * chain, provided that
 *   (1) only projections that change nothing lie between them, and
 *   (2) nothing else reads those, or the inner UNION. */
#include "planner/rules/rule.h"

static bool changes_nothing(const PlanNode *node) {
    if (node->kind != PLAN_PROJECT || node->schema->count != node->inputs->node->schema->count)
        return false;
    ExprList exprs = node->inputs->exprs;
    for (size_t i = 0; i < exprs.count; i++)
        if (exprs.at[i]->kind != EXPR_COLUMN || exprs.at[i]->index != i)
            return false;
    return true;
}

/* Leaves `from` with no inputs, so that each is moved only once. */
static void move_inputs(PlanNode *from, PlanNode *into, Arena *arena) {
    for (size_t i = 0; i < from->input_count; i++) {
        PlanNode *inner = from->inputs[i].node;
        while (changes_nothing(inner) /* (1) */ && inner->consumer_count == 1)
            inner = inner->inputs->node;
        if (inner->kind == PLAN_UNION && inner->consumer_count == 1) /* (2) */
            move_inputs(inner, into, arena);
        else
            ARENA_APPEND(arena, into->inputs, into->input_count, from->inputs[i]);
    }
    from->input_count = 0;
}

static void merge_unions(Plan *plan) {
    for (size_t id = plan->node_count; id-- > 0;) {
        PlanNode *node = plan->nodes[id];
        if (node->kind != PLAN_UNION)
            continue;
        PlanNode before = *node;
        node->input_count = 0;
        move_inputs(&before, node, plan->arena);
    }
}

const Rule rule_merge_unions = {"merge_unions", .change_plan = merge_unions};
