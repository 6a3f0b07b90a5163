/* sort_within_groups.c: a GROUP sorts its rows anyway, so it takes over a nested ORDER, which then
 * costs little and spills like any other sort. It applies provided that
 *   (1) the groups are seen only through expressions that are not volatile,
 *   (2) the ORDER is of the whole bag, by keys that take nothing from the group's row, and
 *   (3) any other use of the bag is the same ORDER, or a count or fold, which sees no order. */
#include "planner/rules/group_readers.h"
#include "planner/rules/rule.h"

typedef struct Uses {
    size_t input;
    const Expr *sort;
    bool sees_input_order;
} Uses;

static const Expr *below_filters_and_maps(const Expr *bag) {
    while ((bag->kind == EXPR_BAG_FILTER || bag->kind == EXPR_BAG_MAP) && takes_only_bag(bag))
        bag = bag->args[0];
    return bag;
}

static void find_uses(const Expr *expr, Uses *uses) {
    if (expr->kind == EXPR_BAG_SORT && is_bag_of_input(expr->args[0], uses->input) &&
        takes_only_bag(expr) /* (2) */ && (!uses->sort || expr_equal(uses->sort, expr))) {
        uses->sort = expr;
        return;
    }
    bool ignores_order = (expr->kind == EXPR_AGGREGATE || only_counts_bag(expr)) &&
                         is_bag_of_input(below_filters_and_maps(expr->args[0]), uses->input);
    uses->sees_input_order |= is_bag_of_input(expr, uses->input); /* (3) */
    for (size_t i = ignores_order; expr->reads_input && i < expr->arg_count; i++)
        find_uses(expr->args[i], uses);
}

static const Expr *drop_sort(const Expr *expr, void *sort, Arena *arena) {
    return expr_equal(expr, sort) ? expr_with_field(arena, expr->args[0], expr->field) : expr;
}

static bool sort_within_group(PlanNode *group, size_t input, GroupReaders *readers, Arena *arena) {
    Uses uses = {input};
    for (size_t i = 0; i < readers->exprs.count; i++)
        find_uses(readers->exprs.at[i], &uses);
    ExprList *exprs = &group->inputs[input].exprs;
    if (!uses.sort || uses.sees_input_order || exprs->at[group->key_count]->is_volatile)
        return false;
    *exprs = expr_list_copy(*exprs, arena);
    expr_list_add(exprs, inline_body(uses.sort, exprs->at[group->key_count], arena), arena);
    for (size_t i = 0; i < readers->exprs.count; i++)
        readers->exprs.at[i] =
            expr_rewrite(readers->exprs.at[i], drop_sort, (void *)uses.sort, arena);
    return true;
}

static void sort_within_groups(Plan *plan) {
    change_each_bag(plan, sort_within_group);
}

const Rule rule_sort_within_groups = {"sort_within_groups", .change_plan = sort_within_groups};
