/* push_limits.c: for LIMIT n, tells the SORT or LOAD below it that only n rows are wanted, which
 * makes a sort a top-k, provided that
 *   (1) n is a constant,
 *   (2) only projections lie between, since anything else may drop or add rows, and
 *   (3) nothing else reads any of them, since that branch would lose rows.
 * The LIMIT stays, because a loader may give more. With filters between, a loader is told only that
 * reading may stop early. */
#include "planner/rules/rule.h"

static void push_limits(Plan *plan, PlanNode *node) {
    if (node->kind != PLAN_LIMIT)
        return;
    const Expr *count = node->inputs->exprs.at[0];
    if (count->kind != EXPR_CONSTANT || value_is_null(count->constant)) /* (1) */
        return;
    PlanNode *below = node->inputs->node;
    bool is_filtered = false;
    for (;
         (below->kind == PLAN_PROJECT || below->kind == PLAN_FILTER) && below->consumer_count == 1;
         below = below->inputs->node)
        is_filtered |= below->kind == PLAN_FILTER; /* (2) */
    if (below->consumer_count > 1)                 /* (3) */
        return;
    if (below->kind == PLAN_SORT && !is_filtered)
        below->limit = count->constant.integer;
    if (below->kind == PLAN_LOAD) {
        *(is_filtered ? &below->scan.filtered_limit : &below->scan.limit) = count->constant.integer;
        below->scan.limit_span = node->span;
    }
}

const Rule rule_push_limits = {"push_limits", "LimitOptimizer", push_limits};
