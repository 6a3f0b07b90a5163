/* coarse_keys.c: computes a costly key once for each group, not once for each row.
 *     keys: ToString(t, 'yyyy-MM-dd')    becomes    keys: day of (t), then ToString(that, ...)
 * The aggregate groups on the cheap values, computes the real keys from them, and merges the groups
 * whose real keys are equal. A part of a key is put off in this way if it
 *   (1) reads a datetime only through its wall time, cut to a minute, hour or day, or
 *   (2) is computed from such parts alone, by steps that are unconditional and give no warnings, or
 *   (3) glues text from other values, since then there are about as many of those as of keys.
 * The wall time is taken in each value's own zone, so this is exact when the clocks change. */
#include "planner/rules/rule.h"

typedef struct Split {
    Arena *arena;
    ExprList datetimes;
    int64_t *units; /* The finest at which each is read. */
    ExprList cheap;
    bool has_gained;
} Split;

static int64_t resolution_of(const Expr *expr) { /* (1) */
    if (expr->kind != EXPR_CALL || !expr->callee->function->resolution ||
        expr->args[0]->field.type != TYPE_DATETIME)
        return 0;
    for (size_t i = 1; i < expr->arg_count; i++)
        if (expr->args[i]->reads_input)
            return 0;
    return expr->callee->function->resolution(expr);
}

static bool is_number_cast(const Expr *expr) {
    return expr->kind == EXPR_CAST && type_is_integer(expr->args[0]->field.type);
}

static bool reads_only_calendar(const Expr *expr) { /* (2) */
    if (!expr->reads_input || resolution_of(expr))
        return true;
    if (expr->kind != EXPR_CALL && expr->kind != EXPR_ARITHMETIC && !is_number_cast(expr))
        return false;
    for (size_t i = 0; i < expr->arg_count; i++)
        if (!reads_only_calendar(expr->args[i]))
            return false;
    return true;
}

static bool is_put_off(const Expr *expr) {
    bool glues = expr->kind == EXPR_CALL && expr->callee->function->glues_text &&
                 !exprs_have_spread(expr->args, expr->arg_count);
    return glues /* (3) */ || (is_number_cast(expr) && expr->field.type == TYPE_CHARARRAY) ||
           reads_only_calendar(expr);
}

static size_t find_or_add(ExprList *list, const Expr *expr, Arena *arena) {
    for (size_t i = 0; i < list->count; i++)
        if (expr_equal(list->at[i], expr))
            return i;
    expr_list_add(list, expr, arena);
    return list->count - 1;
}

static void note_units(Split *split, const Expr *expr) {
    int64_t unit = expr->reads_input ? resolution_of(expr) : 0;
    if (unit) {
        size_t known = split->datetimes.count,
               index = find_or_add(&split->datetimes, expr->args[0], split->arena);
        if (index == known)
            ARENA_APPEND(split->arena, split->units, known, unit);
        split->units[index] = unit < split->units[index] ? unit : split->units[index];
    }
    for (size_t i = 0; !unit && is_put_off(expr) && i < expr->arg_count; i++)
        note_units(split, expr->args[i]);
}

static const Expr *cheap_key(Split *split, const Expr *expr) {
    return expr_column(split->arena, expr->span, find_or_add(&split->cheap, expr, split->arena),
                       expr->field);
}

/* `expr` in terms of the cheap keys. */
static const Expr *put_off(Split *split, const Expr *expr) {
    if (!is_put_off(expr))
        return cheap_key(split, expr);
    split->has_gained = true;
    if (!expr->reads_input)
        return expr;
    Expr model = *expr;
    model.args = expr_list_copy((ExprList){expr->args, expr->arg_count}, split->arena).at;
    if (resolution_of(expr)) {
        int64_t unit = split->units[find_or_add(&split->datetimes, expr->args[0], split->arena)];
        model.args[0] =
            cheap_key(split, expr_new(split->arena, (Expr){EXPR_WALL_CLOCK, expr->span,
                                                           (Field){"time", TYPE_DATETIME},
                                                           expr->args, 1, .index = (size_t)unit}));
    } else {
        for (size_t i = 0; i < expr->arg_count; i++)
            model.args[i] = put_off(split, expr->args[i]);
    }
    return expr_new(split->arena, model);
}

static void coarse_keys(Plan *plan, PlanNode *node) {
    if (node->kind != PLAN_AGGREGATE || node->input_count > 1 || node->key_count > MERGED_SIZE_MAX)
        return;
    ExprList exprs = node->inputs->exprs, keys = {exprs.at, node->key_count}, final_keys = {0};
    if (exprs_are_volatile(keys))
        return;
    Split split = {plan->arena};
    for (size_t i = 0; i < keys.count; i++)
        note_units(&split, keys.at[i]);
    for (size_t i = 0; i < keys.count; i++)
        expr_list_add(&final_keys, put_off(&split, keys.at[i]), plan->arena);
    if (!split.has_gained)
        return;
    node->key_count = split.cheap.count;
    node->final_keys = final_keys;
    for (size_t i = keys.count; i < exprs.count; i++)
        expr_list_add(&split.cheap, exprs.at[i], plan->arena);
    node->inputs->exprs = split.cheap;
}

const Rule rule_coarse_keys = {"coarse_keys", .change_node = coarse_keys};
