/* share_expressions.c: equal parts of the expressions on one input become one Expr, which the
 * evaluator computes once. Volatile parts are never equal. */
#include "planner/rules/rule.h"

static const Expr *share(const Expr *expr, void *data, Arena *arena) {
    if (expr->arg_count == 0 || expr->size > MERGED_SIZE_MAX)
        return expr;
    uint64_t hash = expr_hash(expr);
    Text key = {(const char *)&hash, sizeof hash};
    const Expr *known = map_get(data, key);
    if (known && expr_equal(known, expr))
        return known;
    map_put(data, key, expr, arena);
    return expr;
}

static void share_in(ExprList exprs, Arena *arena) {
    Map by_hash = {0};
    for (size_t i = 0; i < exprs.count; i++)
        if (!exprs.at[i]->is_volatile)
            exprs.at[i] = expr_rewrite(exprs.at[i], share, &by_hash, arena);
}

static void share_expressions(Plan *plan, PlanNode *node) {
    for (size_t i = 0; i < node->input_count; i++)
        share_in(node->inputs[i].exprs, plan->arena);
    share_in(node->final_keys, plan->arena);
}

const Rule rule_share_expressions = {"share_expressions", .change_node = share_expressions};
