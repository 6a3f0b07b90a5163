/* cancel_round_trips.c: lets a function undo the work of its argument, as when a time is printed
 * only to be parsed again. Each function's `simplify` states when that is exact. */
#include "planner/rules/rule.h"

static const Expr *simplify(const Expr *expr, void *data, Arena *arena) {
    if (expr->kind != EXPR_CALL || !expr->callee->function->simplify)
        return expr;
    const Expr *simpler = expr->callee->function->simplify(expr, arena);
    return simpler ? expr_with_field(arena, simplify(simpler, data, arena), expr->field) : expr;
}

const Rule rule_cancel_round_trips = {"cancel_round_trips", .change_expr = simplify};
