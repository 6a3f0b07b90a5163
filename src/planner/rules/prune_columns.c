/* prune_columns.c: works out, from the STOREs down, which columns each node is asked for, and which
 * fields and map keys inside them. Expressions that nobody reads become null, operators keep only
 * what is read, and loaders are told, so that MongoDB is sent a projection. */
#include "expr/top_rows.h"
#include "planner/rules/rule.h"

/* For a bag whose tuples are only counted. */
static const Usage usage_shape;

static const Usage usage_double = {.is_whole = true, .is_only_double = true};

static void mark(const Expr *expr, const Usage *wanted, Usage *row, Arena *arena);

static void mark_arguments(const Expr *expr, size_t first, Usage *row, Arena *arena) {
    for (size_t i = first; i < expr->arg_count; i++)
        mark(expr->args[i], &usage_whole, row, arena);
}

/* The part of `row` that a column, or a field of one, stands for. NULL for anything else. */
static Usage *part_of_row(const Expr *expr, Usage *row, Arena *arena) {
    if (expr->kind == EXPR_FIELD)
        row = part_of_row(expr->args[0], row, arena);
    bool is_part = row && (expr->kind == EXPR_FIELD || expr->kind == EXPR_COLUMN);
    return is_part ? usage_add_position(row, expr->index, arena) : NULL;
}

static void mark_bag_operation(const Expr *expr, const Usage *wanted, Usage *row, Arena *arena) {
    Usage *part = part_of_row(expr->args[0], row, arena);
    Usage body_row = {0}, *tuples = part ? part : ARENA_NEW(arena, Usage);
    ARENA_APPEND(arena, body_row.positions, body_row.position_count, tuples);
    if (expr->body)
        mark(expr->body, expr->kind == EXPR_BAG_MAP ? wanted : &usage_whole, &body_row, arena);
    if (expr->kind != EXPR_BAG_MAP && expr->kind != EXPR_AGGREGATE)
        usage_merge(tuples, wanted, arena);
    if (!part)
        mark(expr->args[0], tuples, row, arena);
    mark_arguments(expr, 1, row, arena);
}

/* The one field that an untyped value gives is each element if it is a bag, and else itself. */
static void mark_flattened(const Expr *expr, const Usage *wanted, Usage *row, Arena *arena) {
    const Usage *field = expr->op ? usage_of_position(wanted, 0) : NULL;
    Usage either = {0};
    usage_merge(&either, wanted, arena);
    usage_merge(&either, field, arena);
    bool is_bag = expr->args[0]->field.type == TYPE_BAG;
    mark(expr->args[0], is_bag ? wanted : field ? &either : &usage_whole, row, arena);
}

static const Usage *wanted_by_cast(const Expr *cast, const Usage *wanted) {
    if (cast->field.type == TYPE_DOUBLE)
        return &usage_double;
    return cast->field.type == TYPE_MAP && !cast->field.inner ? wanted : &usage_whole;
}

/* Adds to `row` what `expr` reads when `wanted` is read of its result. */
static void mark(const Expr *expr, const Usage *wanted, Usage *row, Arena *arena) {
    if (!expr->reads_input)
        return;
    Usage *known = part_of_row(expr, row, arena), part = {0};
    if (known) {
        usage_merge(known, wanted, arena);
        return;
    }
    switch (expr->kind) {
    case EXPR_LOOKUP:
        usage_merge(usage_add_key(&part, value_text(expr->constant), arena), wanted, arena);
        mark(expr->args[0], &part, row, arena);
        break;
    case EXPR_FIELD:
        part.is_whole = expr->args[0]->kind != EXPR_FIELD && expr->args[0]->kind != EXPR_LOOKUP;
        if (!part.is_whole)
            usage_merge(usage_add_position(&part, expr->index, arena), wanted, arena);
        mark(expr->args[0], &part, row, arena);
        break;
    case EXPR_CAST:
        mark(expr->args[0], wanted_by_cast(expr, wanted), row, arena);
        break;
    case EXPR_FLATTEN:
        mark_flattened(expr, wanted, row, arena);
        break;
    case EXPR_AGGREGATE:
    case EXPR_BAG_FILTER:
    case EXPR_BAG_MAP:
    case EXPR_BAG_SORT:
    case EXPR_BAG_LIMIT:
        mark_bag_operation(expr, wanted, row, arena);
        break;
    default:
        mark_arguments(expr, 0, row, arena);
    }
}

/* `expr` with null in place of what is not wanted. */
static const Expr *prune(const Expr *expr, const Usage *wanted, Usage *row, Arena *arena) {
    if (!wanted)
        return expr_null(arena, expr->field);
    if (expr->kind != EXPR_TUPLE || wanted->is_whole || expr->has_spread) {
        mark(expr, wanted, row, arena);
        return expr;
    }
    ExprList fields = {0};
    for (size_t i = 0; i < size_min(expr->arg_count, wanted->position_count); i++)
        expr_list_add(&fields, prune(expr->args[i], usage_of_position(wanted, i), row, arena),
                      arena);
    return expr_with_field(arena, expr_tuple(arena, expr->span, fields), expr->field);
}

/* A fold that keeps rows needs only the parts of them that are read. */
static const Usage *wanted_by_fold(const PlanNode *node, size_t input, size_t value, Arena *arena) {
    size_t key_count = node->schema->count - node->fold_count;
    bool is_tuple = node->inputs[input].exprs.at[node->key_count + value]->field.type == TYPE_TUPLE;
    for (size_t i = 0; is_tuple && i < node->fold_count; i++) {
        const Fold *fold = &node->folds[i];
        const Usage *result = usage_of_position(node->usage, key_count + i);
        if (fold->input != input || fold->value != value || fold->aggregate != &top_rows || !result)
            continue;
        Usage *wanted = ARENA_NEW(arena, Usage);
        usage_add_position(wanted, TOP_COUNT, arena)->is_whole = true;
        usage_add_position(wanted, TOP_KEY, arena)->is_whole = true;
        usage_merge(usage_add_position(wanted, TOP_ROW, arena), result, arena);
        return wanted;
    }
    return &usage_whole;
}

static const Usage *wanted_of(const PlanNode *node, size_t input, size_t expr, Arena *arena) {
    const Usage *column = usage_of_position(node->usage, expr);
    if (node->kind == PLAN_PROJECT || node->kind == PLAN_UNNEST)
        return !column && node->is_unnested && node->is_unnested[expr] ? &usage_shape : column;
    if (node->kind == PLAN_GROUP && expr == node->key_count)
        return usage_of_position(node->usage, 1 + input);
    if (node->kind == PLAN_AGGREGATE && expr >= node->key_count)
        return wanted_by_fold(node, input, expr - node->key_count, arena);
    return &usage_whole;
}

static void prune_input(PlanNode *node, size_t index, Usage *row, Arena *arena) {
    PlanInput *input = &node->inputs[index];
    for (size_t i = 0; i < input->exprs.count; i++)
        input->exprs.at[i] =
            prune(input->exprs.at[i], wanted_of(node, index, i, arena), row, arena);
    const Usage *wanted = node->kind == PLAN_STREAM ? &usage_whole : node->usage;
    for (size_t i = 0; !plan_node_hides_inputs(node) && i < input->node->schema->count; i++) {
        const Usage *passed = usage_of_position(wanted, plan_first_column(node, index) + i);
        if (passed)
            usage_merge(usage_add_position(row, i, arena), passed, arena);
    }
}

static void prune_columns(Plan *plan) {
    Usage *rows = ARENA_ARRAY(plan->arena, Usage, plan->node_count);
    for (size_t id = plan->node_count; id-- > 0;) {
        PlanNode *node = plan->nodes[id];
        rows[id].is_whole = node->kind == PLAN_STORE;
        node->scan.usage = node->usage = &rows[id];
        for (size_t i = 0; i < node->input_count; i++)
            prune_input(node, i, &rows[node->inputs[i].node->id], plan->arena);
    }
}

const Rule rule_prune_columns = {"prune_columns", "ColumnMapKeyPrune",
                                 .change_plan = prune_columns};
