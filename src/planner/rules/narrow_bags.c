/* narrow_bags.c: a GROUP puts into its bags only the fields that are read, side by side.
 *     GROUP a, then a.price    becomes    GROUP of the prices, then the bag as it is
 * It applies provided that
 *   (1) the groups are seen only through expressions that are not volatile,
 *   (2) the bag, past any nested FILTER, ORDER and LIMIT, is only counted, folded or mapped, and
 *   (3) those take fields of its tuples, never a whole one. */
#include "planner/rules/group_readers.h"
#include "planner/rules/rule.h"

typedef struct Narrowing {
    Arena *arena;
    size_t input;
    const Expr *wide; /* The tuple that the GROUP had. */
    size_t *numbers;  /* For each position in it: its place among `fields`, from 1, or 0. */
    size_t number_count;
    ExprList fields;
    const Schema *schema; /* Of `fields`, once all are known. */
    bool has_failed;
} Narrowing;

static bool is_element(const Expr *expr) {
    return expr->kind == EXPR_COLUMN && expr->index == 0;
}

static size_t new_position(Narrowing *narrowing, size_t old) {
    Arena *arena = narrowing->arena;
    while (narrowing->number_count <= old)
        ARENA_APPEND(arena, narrowing->numbers, narrowing->number_count, 0);
    if (!narrowing->numbers[old]) {
        expr_list_add(&narrowing->fields, expr_field(arena, narrowing->wide, old), arena);
        narrowing->numbers[old] = narrowing->fields.count;
    }
    return narrowing->numbers[old] - 1;
}

static const Expr *narrow_body(const Expr *expr, void *data, Arena *arena) {
    Narrowing *narrowing = data;
    for (size_t i = 0; expr->kind != EXPR_FIELD && i < expr->arg_count; i++)
        narrowing->has_failed |= is_element(expr->args[i]); /* (3) */
    if (expr->kind != EXPR_FIELD || !is_element(expr->args[0]))
        return expr;
    const Expr *element =
        expr_column(arena, expr->span, 0, (Field){.type = TYPE_TUPLE, .inner = narrowing->schema});
    return expr_new(arena, (Expr){EXPR_FIELD, expr->span, expr->field, &element, 1,
                                  .index = new_position(narrowing, expr->index)});
}

static bool keeps_tuples(const Expr *expr) {
    return expr->kind == EXPR_BAG_FILTER || expr->kind == EXPR_BAG_SORT ||
           expr->kind == EXPR_BAG_LIMIT;
}

static bool holds_wide_tuples(const Narrowing *narrowing, const Expr *bag) {
    while (keeps_tuples(bag))
        bag = bag->args[0];
    return is_bag_of_input(bag, narrowing->input);
}

static bool is_whole_element(const Expr *body, const Schema *schema) {
    bool is_same = schema && body->kind == EXPR_TUPLE && body->arg_count == schema->count;
    for (size_t i = 0; is_same && i < body->arg_count; i++)
        is_same = body->args[i]->kind == EXPR_FIELD && body->args[i]->index == i &&
                  is_element(body->args[i]->args[0]);
    return is_same;
}

static const Expr *narrow(Narrowing *narrowing, const Expr *expr, bool may_be_bag) {
    if (!expr->reads_input)
        return expr;
    Arena *arena = narrowing->arena;
    Expr model = *expr;
    if (holds_wide_tuples(narrowing, expr)) {
        narrowing->has_failed |= !may_be_bag; /* (2) */
        model.field.inner = narrowing->schema;
    }
    bool takes_bag = (keeps_tuples(expr) || expr->kind == EXPR_BAG_MAP ||
                      expr->kind == EXPR_AGGREGATE || only_counts_bag(expr)) &&
                     holds_wide_tuples(narrowing, expr->args[0]);
    model.args = ARENA_ARRAY(arena, const Expr *, expr->arg_count);
    for (size_t i = 0; i < expr->arg_count; i++)
        model.args[i] = narrow(narrowing, expr->args[i], takes_bag && i == 0);
    if (takes_bag && expr->body) {
        narrowing->has_failed |= is_element(expr->body); /* (3) */
        model.body = expr_rewrite(expr->body, narrow_body, narrowing, arena);
        if (expr->kind == EXPR_BAG_MAP && is_whole_element(model.body, narrowing->schema))
            return expr_with_field(arena, model.args[0],
                                   expr->field.name
                                       ? expr->field
                                       : field_named(expr->field, model.args[0]->field.name));
    }
    return expr_new(arena, model);
}

static bool narrow_bag(PlanNode *group, size_t input, GroupReaders *readers, Arena *arena) {
    const Expr **tuple = &group->inputs[input].exprs.at[group->key_count];
    Narrowing narrowing = {arena, input, *tuple};
    for (size_t i = 0; i < readers->exprs.count; i++) /* The first time only finds the fields. */
        narrow(&narrowing, readers->exprs.at[i], false);
    if (narrowing.has_failed || (*tuple)->is_volatile)
        return false;
    *tuple = expr_tuple(arena, (*tuple)->span, narrowing.fields);
    Schema *schema = schema_copy(group->schema, arena);
    schema->fields[1 + input].inner = narrowing.schema = (*tuple)->field.inner;
    group->schema = schema;
    for (size_t i = 0; i < readers->exprs.count; i++)
        readers->exprs.at[i] = narrow(&narrowing, readers->exprs.at[i], false);
    return true;
}

static void narrow_bags(Plan *plan) {
    change_each_bag(plan, narrow_bag);
}

const Rule rule_narrow_bags = {"narrow_bags", .change_plan = narrow_bags};
