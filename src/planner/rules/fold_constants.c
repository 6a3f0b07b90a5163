/* fold_constants.c: computes an expression now, provided that
 *   (1) its arguments are constants, and it reads no scalar and is not volatile, and
 *   (2) it gives no error or warning, since those belong to the rows that reach it, if any do. */
#include "expr/evaluator.h"
#include "planner/rules/rule.h"

static bool is_foldable(const Expr *expr) {
    for (size_t i = 0; i < expr->arg_count; i++)
        if (expr->args[i]->kind != EXPR_CONSTANT)
            return false;
    return expr->kind != EXPR_CONSTANT && expr->kind != EXPR_SPREAD &&
           expr->kind != EXPR_SORT_KEY && !expr->reads_input && !expr->reads_scalar &&
           !expr->is_volatile;
}

static const Expr *fold(const Expr *expr, void *data, Arena *arena) {
    if (!is_foldable(expr)) /* (1) */
        return expr;
    const Plan *plan = data;
    Value value;
    return expr_evaluate_cleanly(expr, plan->env, arena, &value) /* (2) */
               ? expr_new(arena, (Expr){EXPR_CONSTANT, expr->span, expr->field, .constant = value})
               : expr;
}

const Rule rule_fold_constants = {"fold_constants", "ConstantCalculator", .change_expr = fold};
