/* isolate_volatile.c: a volatile call, such as one of Python, keeps other rules from a whole node.
 * So that a GROUP beside one still need build no bags, these go into a projection of their own:
 *   (1) a GROUP's volatile keys, and
 *   (2) the aggregates among volatile expressions on groups, if no bag is used in any other way. */
#include "planner/rules/rule.h"

static const Expr *add_column(ExprList *columns, const Expr *expr, Arena *arena) {
    expr_list_add(columns, expr, arena);
    return expr_column(arena, expr->span, columns->count - 1, expr->field);
}

static void isolate_keys(PlanNode *group, PlanInput *input, Arena *arena) {
    ExprList columns = plan_all_columns(input->node, arena),
             exprs = expr_list_copy(input->exprs, arena);
    if (exprs_are_volatile((ExprList){exprs.at + group->key_count, exprs.count - group->key_count}))
        return;
    for (size_t i = 0; i < group->key_count; i++)
        if (exprs.at[i]->is_volatile)
            exprs.at[i] = add_column(&columns, exprs.at[i], arena);
    *input = (PlanInput){plan_node_on(PLAN_PROJECT, group, input->node, columns, arena), exprs};
}

typedef struct Split {
    ExprList below;
    size_t width; /* Of the groups. */
} Split;

static bool reads_columns(const Expr *expr, size_t first, size_t end) {
    for (size_t i = 0; expr->reads_input && i < expr->arg_count; i++)
        if (reads_columns(expr->args[i], first, end))
            return true;
    return expr->kind == EXPR_COLUMN && expr->index >= first && expr->index < end;
}

static const Expr *lower_aggregate(const Expr *expr, void *data, Arena *arena) {
    Split *split = data;
    bool can_go = expr->kind == EXPR_AGGREGATE && !expr->is_volatile &&
                  !reads_columns(expr, split->width, SIZE_MAX);
    return can_go ? add_column(&split->below, expr, arena) : expr;
}

static void isolate_aggregates(PlanNode *node, PlanInput *input, Arena *arena) {
    Split split = {plan_all_columns(input->node, arena), input->node->schema->count};
    for (size_t i = 1; i < split.width; i++)
        split.below.at[i] = expr_null(arena, split.below.at[i]->field);
    /* As one expression, so that a call which several share is still made once. */
    const Expr *above =
        expr_rewrite(expr_tuple(arena, node->span, input->exprs), lower_aggregate, &split, arena);
    if (reads_columns(above, 1, split.width))
        return;
    input->node = plan_node_on(PLAN_PROJECT, node, input->node, split.below, arena);
    input->exprs = expr_list_copy((ExprList){above->args, above->arg_count}, arena);
}

static void isolate_volatile(Plan *plan, PlanNode *node) {
    for (PlanInput *input = node->inputs; input < node->inputs + node->input_count; input++) {
        if (!exprs_are_volatile(input->exprs))
            continue;
        if (node->kind == PLAN_GROUP)
            isolate_keys(node, input, plan->arena); /* (1) */
        else if (plan_node_hides_inputs(node) && group_behind(input->node))
            isolate_aggregates(node, input, plan->arena); /* (2) */
    }
}

const Rule rule_isolate_volatile = {"isolate_volatile", .change_node = isolate_volatile};
