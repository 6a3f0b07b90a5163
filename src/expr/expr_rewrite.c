#include "expr/expr.h"

#include "base/map.h"

typedef struct Rewrite {
    ExprChange change;
    void *data;
    Arena *arena;
    bool enters_bodies;
    Arena scratch;
    Map done;
} Rewrite;

static const Expr *rewrite_node(Rewrite *rewrite, const Expr *expr) {
    const Expr *result = map_get_by_address(&rewrite->done, expr);
    if (result)
        return result;
    Expr model = *expr;
    model.args = ARENA_ARRAY(&rewrite->scratch, const Expr *, expr->arg_count);
    bool has_changed = false;
    for (size_t i = 0; i < expr->arg_count; i++) {
        model.args[i] = rewrite_node(rewrite, expr->args[i]);
        has_changed |= model.args[i] != expr->args[i];
    }
    if (expr->body && rewrite->enters_bodies)
        model.body = rewrite_node(rewrite, expr->body);
    has_changed |= model.body != expr->body;
    result = has_changed ? expr_new(rewrite->arena, model) : expr;
    result = rewrite->change(result, rewrite->data, rewrite->arena);
    map_put_by_address(&rewrite->done, expr, result, &rewrite->scratch);
    return result;
}

static const Expr *run_rewrite(Rewrite rewrite, const Expr *expr) {
    expr = rewrite_node(&rewrite, expr);
    arena_free(&rewrite.scratch);
    return expr;
}

const Expr *expr_rewrite(const Expr *expr, ExprChange change, void *data, Arena *arena) {
    return run_rewrite((Rewrite){change, data, arena}, expr);
}

const Expr *expr_rewrite_all(const Expr *expr, ExprChange change, void *data, Arena *arena) {
    return run_rewrite((Rewrite){change, data, arena, .enters_bodies = true}, expr);
}

static const Expr *substitute_node(const Expr *expr, void *data, Arena *arena) {
    const Expr *const *columns = data;
    const Expr *built =
        expr->kind == EXPR_FIELD ? expr_built_field(expr->args[0], expr->index) : NULL;
    const Expr *replacement = expr->kind == EXPR_COLUMN ? columns[expr->index] : built;
    return replacement ? expr_cast(arena, replacement, expr->field) : expr;
}

const Expr *expr_substitute(const Expr *expr, const Expr *const *columns, Arena *arena) {
    return expr_rewrite(expr, substitute_node, (void *)columns, arena);
}

static const Expr *shift_column(const Expr *expr, void *first, Arena *arena) {
    return expr->kind == EXPR_COLUMN
               ? expr_column(arena, expr->span, expr->index - *(size_t *)first, expr->field)
               : expr;
}

const Expr *expr_from_column(const Expr *expr, size_t first, Arena *arena) {
    return first ? expr_rewrite(expr, shift_column, &first, arena) : expr;
}
