/* push_filters.c: moves a FILTER down, so that rows are dropped before work is spent on them,
 * provided that
 *   (1) nothing else reads the node that it passes, since that branch would lose rows,
 *   (2) neither is volatile,
 *   (3) past a JOIN, the condition reads one side, which is not padded with nulls, and calls no
 *       function, since that could fail on a row which the join would have dropped,
 *   (4) a SORT that it passes keeps all its rows, and
 *   (5) the moves are in proportion to the plan, since each filter could pass all of a long chain.
 */
#include "planner/rules/rule.h"

enum { FREE_MOVES = 10000, MOVES_PER_NODE = 4 };

typedef struct Pushing {
    Arena *arena;
    size_t moves_left;
} Pushing;

static void push_filter(Pushing *pushing, PlanNode *node);

static PlanNode *filter_below(Pushing *pushing, const PlanNode *like, PlanNode *input,
                              const Expr *condition) {
    PlanNode *filter = plan_filter(like, input, condition, pushing->arena);
    pushing->moves_left -= pushing->moves_left > 0;
    push_filter(pushing, filter);
    return filter;
}

static void mark_columns(const Expr *expr, bool *is_read) {
    if (expr->kind == EXPR_COLUMN)
        is_read[expr->index] = true;
    for (size_t i = 0; expr->reads_input && i < expr->arg_count; i++)
        mark_columns(expr->args[i], is_read);
}

static bool is_cheap(const Expr *expr) {
    return expr->kind == EXPR_COLUMN || expr->kind == EXPR_CONSTANT;
}

/* Until aggregate_groups has seen a GROUP, a projection that passed its bags on would keep them. */
static bool may_lose_bags(const PlanNode *node) {
    const PlanNode *group = group_behind(node);
    return group && !group->needs_bags;
}

/* What the condition needs of the projection is computed below the filter, in columns added to the
 * input's, and is not computed again above it. */
static void pass_project(Pushing *pushing, PlanNode *filter, PlanNode *project) {
    Arena *arena = pushing->arena;
    const Expr *condition = filter->inputs->exprs.at[0];
    PlanInput *input = project->inputs;
    bool *is_read = ARENA_ARRAY(arena, bool, input->exprs.count), has_rest = false;
    mark_columns(condition, is_read);
    size_t width = input->node->schema->count;
    ExprList below = plan_columns(input->node, 0, width, project->span, arena);
    ExprList above = expr_list_copy(input->exprs, arena);
    for (size_t i = 0; i < above.count; i++) {
        has_rest |= !is_read[i] && !is_cheap(above.at[i]);
        if (is_read[i] && !is_cheap(above.at[i])) {
            expr_list_add(&below, above.at[i], arena);
            above.at[i] =
                expr_column(arena, above.at[i]->span, below.count - 1, project->schema->fields[i]);
        }
    }
    condition = expr_substitute(condition, above.at, arena);
    if (below.count == width)
        input->node = filter_below(pushing, filter, input->node, condition);
    else if (has_rest && !may_lose_bags(input->node))
        input->node =
            plan_filter(filter, plan_node_on(PLAN_PROJECT, project, input->node, below, arena),
                        condition, arena);
    else
        return;
    input->exprs = above;
    plan_node_become(filter, project);
}

static bool reads_only(const Expr *expr, size_t first, size_t count) {
    if (expr->kind == EXPR_CALL || expr->body)
        return false;
    for (size_t i = 0; i < expr->arg_count; i++)
        if (!reads_only(expr->args[i], first, count))
            return false;
    return expr->kind != EXPR_COLUMN || (expr->index >= first && expr->index < first + count);
}

static void pass_join(Pushing *pushing, PlanNode *filter, PlanNode *join) {
    Arena *arena = pushing->arena;
    ExprList rest = {0};
    add_conjuncts(&rest, filter->inputs->exprs.at[0], arena);
    for (size_t side = 0, first = 0; side < 2; first += join->inputs[side++].node->schema->count) {
        PlanInput *input = &join->inputs[side];
        ExprList pushed = {0}, kept = {0};
        for (size_t i = 0; i < rest.count; i++) {
            if (!join->inputs[1 - side].is_kept &&
                reads_only(rest.at[i], first, input->node->schema->count)) /* (3) */
                expr_list_add(&pushed, expr_from_column(rest.at[i], first, arena), arena);
            else
                expr_list_add(&kept, rest.at[i], arena);
        }
        if (pushed.count)
            input->node =
                filter_below(pushing, filter, input->node, expr_junction(arena, EXPR_AND, pushed));
        rest = kept;
    }
    if (rest.count)
        filter->inputs->exprs.at[0] = expr_junction(arena, EXPR_AND, rest);
    else
        plan_node_become(filter, join);
}

static void push_filter(Pushing *pushing, PlanNode *node) {
    if (node->kind != PLAN_FILTER || !pushing->moves_left /* (5) */)
        return;
    PlanNode *below = node->inputs->node;
    const Expr *condition = node->inputs->exprs.at[0];
    if (below->consumer_count > 1 /* (1) */ || condition->is_volatile /* (2) */ ||
        (below->input_count && exprs_are_volatile(below->inputs->exprs)))
        return;
    if (below->kind == PLAN_PROJECT) {
        pass_project(pushing, node, below);
    } else if (below->kind == PLAN_JOIN) {
        pass_join(pushing, node, below);
    } else if (below->kind == PLAN_UNION ||
               (below->kind == PLAN_SORT && below->limit < 0 /* (4) */)) {
        for (size_t i = 0; i < below->input_count; i++)
            below->inputs[i].node = filter_below(pushing, node, below->inputs[i].node, condition);
        plan_node_become(node, below);
    }
}

static void push_filters(Plan *plan) {
    Pushing pushing = {plan->arena, FREE_MOVES + MOVES_PER_NODE * plan->node_count};
    for (size_t i = 0; i < plan->node_count; i++)
        push_filter(&pushing, plan->nodes[i]);
}

const Rule rule_push_filters = {"push_filters", "PushUpFilter", .change_plan = push_filters};
