#include "cluster/halves.h"

static PlanNode *limit_of(const PlanNode *like, PlanNode *input, int64_t count, Arena *arena) {
    const Expr *constant = expr_constant(arena, like->span, value_long(count));
    PlanNode *limit = plan_node_on(PLAN_LIMIT, like, input, expr_list_of(constant, arena), arena);
    limit->usage = input->usage;
    return limit;
}

static Half keyed_by_first(PlanNode *node, size_t key_count, Arena *arena) {
    return (Half){node, plan_columns(node, 0, key_count, node->span, arena)};
}

/* The folds of the other inputs keep the states that they start with. */
static Half fold_partly(PlanEdge edge, PlanNode *input, Arena *arena) {
    PlanNode *node = plan_node_copy(edge.node, arena);
    node->inputs[0] = (PlanInput){input, node->inputs[edge.input].exprs};
    node->input_count = 1;
    node->folds = ARENA_ARRAY(arena, Fold, node->fold_count);
    size_t width = plan_final_key_count(node);
    for (size_t i = 0; i < node->fold_count; i++) {
        node->folds[i] = edge.node->folds[i];
        node->folds[i].input = node->folds[i].input == edge.input ? 0 : SIZE_MAX;
        width += node->folds[i].aggregate->state_width;
    }
    node->schema = schema_new(width, arena);
    node->usage = &usage_whole;
    node->gives_states = true;
    return keyed_by_first(node, plan_final_key_count(node), arena);
}

static size_t input_width(const PlanNode *node, size_t input) {
    return node->inputs[input].node->schema->count;
}

/* The input's columns, and after them each key that is not one of those. */
static Half add_keys(PlanEdge edge, PlanNode *input, Arena *arena) {
    const PlanNode *node = edge.node;
    ExprList values = plan_columns(input, 0, input_width(node, edge.input), node->span, arena);
    ExprList keys = expr_list_copy(node->inputs[edge.input].exprs, arena);
    Usage *usage = ARENA_NEW(arena, Usage);
    for (size_t i = 0; i < values.count; i++)
        if (usage_of_position(node->usage, plan_first_column(node, edge.input) + i))
            usage_add_position(usage, i, arena)->is_whole = true;
    for (size_t i = 0; i < keys.count; i++) {
        if (keys.at[i]->kind != EXPR_COLUMN) {
            expr_list_add(&values, keys.at[i], arena);
            keys.at[i] = expr_column(arena, node->span, values.count - 1, keys.at[i]->field);
        }
        usage_add_position(usage, keys.at[i]->index, arena)->is_whole = true;
    }
    PlanNode *project = plan_node_on(PLAN_PROJECT, node, input, values, arena);
    project->usage = usage;
    return (Half){project, keys};
}

static Half keep_best(const PlanNode *sort, Half half, Arena *arena) {
    PlanNode *best = plan_node_on(PLAN_SORT, sort, half.node, half.keys, arena);
    best->orders = sort->orders;
    best->limit = sort->limit;
    best->usage = half.node->usage;
    return (Half){limit_of(sort, best, sort->limit, arena), half.keys};
}

Half first_half(PlanEdge edge, PlanNode *input, Arena *arena) {
    const PlanNode *node = edge.node;
    ExprList exprs = node->inputs[edge.input].exprs;
    switch (node->kind) {
    case PLAN_AGGREGATE:
        return fold_partly(edge, input, arena);
    case PLAN_GROUP:
        return keyed_by_first(plan_node_on(PLAN_PROJECT, node, input, exprs, arena),
                              node->key_count, arena);
    case PLAN_SCALAR: /* A second row is enough to show that there are too many. */
        return (Half){
            limit_of(node, plan_node_on(PLAN_PROJECT, node, input, exprs, arena), 2, arena)};
    case PLAN_LIMIT: {
        PlanNode *limit = plan_node_copy(node, arena);
        limit->inputs->node = input;
        return (Half){limit};
    }
    default: {
        Half half = add_keys(edge, input, arena);
        return node->limit >= 0 ? keep_best(node, half, arena) : half;
    }
    }
}

static ExprList keys_of(const PlanNode *node, size_t input, Arena *arena) {
    return add_keys((PlanEdge){(PlanNode *)node, input}, node->inputs[input].node, arena).keys;
}

/* Runs on the wider columns that add_keys gave, and then puts its own back in their places. */
static PlanNode *drop_keys(const PlanNode *node, PlanNode *wide, int64_t ranks_before,
                           Arena *arena) {
    Usage *usage = ARENA_NEW(arena, Usage);
    ExprList columns = {0};
    for (size_t i = 0; i < node->schema->count; i++) {
        bool is_second = node->input_count > 1 && i >= plan_first_column(node, 1);
        size_t place = is_second ? i - plan_first_column(node, 1) + plan_first_column(wide, 1) : i;
        expr_list_add(&columns, expr_column(arena, node->span, place, node->schema->fields[i]),
                      arena);
        if (usage_of_position(node->usage, i))
            usage_add_position(usage, place, arena)->is_whole = true;
    }
    size_t last = wide->input_count - 1;
    wide->schema = schema_new(plan_first_column(wide, last) + input_width(wide, last), arena);
    wide->usage = usage;
    if (ranks_before) {
        const Expr *args[] = {columns.at[0],
                              expr_constant(arena, node->span, value_long(ranks_before))};
        columns.at[0] = expr_new(
            arena, (Expr){EXPR_ARITHMETIC, node->span, args[0]->field, args, 2, .op = '+'});
    }
    PlanNode *project = plan_node_on(PLAN_PROJECT, node, wide, columns, arena);
    project->usage = node->usage;
    return project;
}

PlanNode *second_half(const PlanNode *node, PlanNode *const *inputs, size_t whole_input,
                      int64_t ranks_before, Arena *arena) {
    PlanNode *half = plan_node_copy(node, arena);
    bool has_keys_added = !plan_node_hides_inputs(node) && node->kind != PLAN_LIMIT;
    for (size_t i = 0; i < node->input_count; i++) {
        half->inputs[i].node = inputs[i];
        if (plan_node_hides_inputs(node))
            half->inputs[i].exprs = plan_all_columns(inputs[i], arena);
        else if (has_keys_added && i != whole_input)
            half->inputs[i].exprs = keys_of(node, i, arena);
    }
    if (node->kind == PLAN_AGGREGATE) {
        half->key_count = plan_final_key_count(node);
        half->final_keys = (ExprList){0};
        half->takes_states = true;
    }
    return has_keys_added ? drop_keys(node, half, ranks_before, arena) : half;
}

PlanNode *ranks_used(const PlanNode *rank, PlanNode *input, Arena *arena) {
    ExprList keys = keys_of(rank, 0, arena);
    if (rank->is_dense && keys.count)
        input = plan_distinct(rank, input, keys, arena);
    return plan_node_on(PLAN_PROJECT, rank, input, (ExprList){0}, arena);
}
