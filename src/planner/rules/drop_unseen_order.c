/* drop_unseen_order.c: groups come out in key order, which takes a sort. That sort is dropped,
 * provided that
 *   (1) the script did not ask for it, and
 *   (2) no result depends on the order of its rows: every path from it ends in a join, a scalar or
 *       an aggregate that ignores order. */
#include "planner/rules/rule.h"

static bool depends_on_arrival(const Expr *expr) {
    for (size_t i = 0; i < expr->arg_count; i++)
        if (depends_on_arrival(expr->args[i]))
            return true;
    return expr->kind == EXPR_SORT_KEY;
}

bool folds_see_order(const PlanNode *aggregate, const PlanInput *input) {
    for (size_t i = aggregate->key_count; i < input->exprs.count; i++)
        if (depends_on_arrival(input->exprs.at[i]))
            return true;
    return false;
}

static bool sees_order(const PlanNode *node, const PlanInput *input, bool own_is_seen) {
    if (exprs_are_volatile(input->exprs))
        return true;
    switch (node->kind) {
    case PLAN_JOIN:
    case PLAN_SCALAR:
        return false;
    case PLAN_AGGREGATE:
        return folds_see_order(node, input);
    case PLAN_STORE:
    case PLAN_STREAM:
    case PLAN_LIMIT:
    case PLAN_RANK:
    case PLAN_GROUP:
        return true;
    default:
        return own_is_seen;
    }
}

static void drop_unseen_order(Plan *plan) {
    bool *is_seen = ARENA_ARRAY(plan->arena, bool, plan->node_count);
    for (size_t id = plan->node_count; id-- > 0;) {
        PlanNode *node = plan->nodes[id];
        for (const PlanInput *input = node->inputs; input < node->inputs + node->input_count;
             input++)
            is_seen[input->node->id] |= sees_order(node, input, is_seen[id]);
        if (node->kind == PLAN_SORT && node->is_implied /* (1) */ && !is_seen[id] /* (2) */) {
            ExprList columns = plan_columns(node, 0, node->schema->count, node->span, plan->arena);
            plan_node_become(
                node, plan_node_on(PLAN_PROJECT, node, node->inputs->node, columns, plan->arena));
        }
    }
}

const Rule rule_drop_unseen_order = {"drop_unseen_order", .change_plan = drop_unseen_order};
