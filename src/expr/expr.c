#include "expr/expr.h"

#include "expr/function.h"

static void absorb(Expr *expr, const Expr *part) {
    expr->depth = part->depth >= expr->depth ? part->depth + 1 : expr->depth;
    expr->size = (uint32_t)size_min((size_t)expr->size + part->size, INT32_MAX);
    expr->wrap_count = (uint32_t)size_max(expr->wrap_count, part->wrap_count);
    expr->is_volatile |= part->is_volatile;
    expr->reads_scalar |= part->reads_scalar;
}

static bool may_wrap(const Expr *expr) {
    Type type = expr->field.type;
    if (expr->callee)
        return type_is_nested(type) || type == TYPE_BYTEARRAY;
    return expr->kind == EXPR_TUPLE || expr->kind == EXPR_FLATTEN ||
           (expr->kind == EXPR_CAST && type == TYPE_BAG);
}

const Expr *expr_new(Arena *arena, Expr model) {
    Expr *expr = arena_copy(arena, &model, sizeof model);
    expr->args = arena_copy(arena, model.args, model.arg_count * sizeof(const Expr *));
    expr->depth = expr->size = 1;
    expr->wrap_count = 0;
    expr->is_volatile = expr->callee && expr->callee->function->is_volatile;
    expr->reads_input = expr->kind == EXPR_COLUMN;
    expr->reads_scalar = expr->kind == EXPR_SCALAR;
    expr->has_spread = exprs_have_spread(expr->args, expr->arg_count);
    for (size_t i = 0; i < expr->arg_count; i++) {
        absorb(expr, expr->args[i]);
        expr->reads_input |= expr->args[i]->reads_input;
    }
    if (expr->body) {
        uint32_t one_after_another = expr->wrap_count + expr->body->wrap_count;
        absorb(expr, expr->body);
        expr->wrap_count = one_after_another;
    }
    expr->wrap_count += may_wrap(expr);
    return expr;
}

const Expr *expr_constant(Arena *arena, Span span, Value value) {
    return expr_new(arena,
                    (Expr){EXPR_CONSTANT, span, field_of_type(value.type), .constant = value});
}

const Expr *expr_null(Arena *arena, Field field) {
    return expr_new(arena, (Expr){EXPR_CONSTANT, .field = field});
}

const Expr *expr_column(Arena *arena, Span span, size_t index, Field field) {
    return expr_new(arena, (Expr){EXPR_COLUMN, span, field, .index = index});
}

const Expr *expr_unary(Arena *arena, ExprKind kind, const Expr *arg, Field field) {
    return expr_new(arena, (Expr){kind, arg->span, field, &arg, 1});
}

const Expr *expr_with_field(Arena *arena, const Expr *expr, Field field) {
    Expr model = *expr;
    model.field = field;
    return expr_new(arena, model);
}

const Expr *expr_cast(Arena *arena, const Expr *expr, Field to) {
    to.name = expr->field.name;
    if (field_same_type(&expr->field, &to))
        return expr;
    if (expr->field.type == TYPE_NULL)
        return expr_with_field(arena, expr, to);
    return expr_unary(arena, EXPR_CAST, expr, to);
}

bool exprs_have_spread(const Expr *const *exprs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (exprs[i]->kind == EXPR_SPREAD)
            return true;
    return false;
}

const Expr *expr_built_field(const Expr *tuple, size_t index) {
    bool is_built = tuple->kind == EXPR_TUPLE && index < tuple->arg_count &&
                    !(tuple->has_spread && exprs_have_spread(tuple->args, index + 1));
    return is_built ? tuple->args[index] : NULL;
}

const Expr *expr_field(Arena *arena, const Expr *tuple, size_t index) {
    Field field = schema_field(tuple->field.inner, index);
    const Expr *built = expr_built_field(tuple, index);
    if (built && field_same_type(&built->field, &field))
        return built->field.name == field.name ? built : expr_with_field(arena, built, field);
    return expr_new(arena, (Expr){EXPR_FIELD, tuple->span, field, &tuple, 1, .index = index});
}

const Expr *expr_tuple(Arena *arena, Span span, ExprList items) {
    Schema *schema = NULL;
    if (!exprs_have_spread(items.at, items.count)) {
        schema = schema_new(items.count, arena);
        for (size_t i = 0; i < items.count; i++)
            schema->fields[i] = items.at[i]->field;
    }
    Field field = {.type = TYPE_TUPLE, .inner = schema};
    return expr_new(arena, (Expr){EXPR_TUPLE, span, field, items.at, items.count});
}

const Expr *expr_spread(Arena *arena, const Expr *tuple, size_t first) {
    return expr_new(arena, (Expr){EXPR_SPREAD, tuple->span, field_of_type(TYPE_BYTEARRAY), &tuple,
                                  1, .index = first});
}

const Expr *expr_group_key(Arena *arena, ExprList keys) {
    return keys.count == 1 ? keys.at[0] : expr_tuple(arena, keys.at[0]->span, keys);
}

const Expr *expr_logic(Arena *arena, ExprKind kind, const Expr *arg) {
    return expr_unary(arena, kind, arg, field_of_type(TYPE_BOOLEAN));
}

const Expr *expr_junction(Arena *arena, ExprKind kind, ExprList conditions) {
    if (conditions.count == 1)
        return conditions.at[0];
    return expr_new(arena, (Expr){kind, conditions.at[0]->span, field_of_type(TYPE_BOOLEAN),
                                  conditions.at, conditions.count});
}

const Expr *expr_if(Arena *arena, const Expr *condition, const Expr *then, const Expr *otherwise) {
    const Expr *args[] = {condition, then, otherwise};
    return expr_new(arena, (Expr){EXPR_IF, then->span, otherwise->field, args, COUNT_OF(args)});
}

const Expr *expr_sort_key(Arena *arena, ExprList keys, const KeyOrder *orders) {
    return expr_new(arena, (Expr){EXPR_SORT_KEY, keys.at[0]->span, field_of_type(TYPE_BYTEARRAY),
                                  keys.at, keys.count, .orders = orders});
}

const Expr *expr_bag_map(Arena *arena, Span span, ExprList arguments, const Expr *body) {
    Field field = {.type = TYPE_BAG, .inner = body->field.inner};
    return expr_new(arena, (Expr){EXPR_BAG_MAP, span, field, arguments.at, arguments.count, body});
}

ExprList expr_list_of(const Expr *expr, Arena *arena) {
    return expr_list_copy((ExprList){&expr, 1}, arena);
}

ExprList expr_list_copy(ExprList list, Arena *arena) {
    ExprList copy = {0};
    for (size_t i = 0; i < list.count; i++)
        expr_list_add(&copy, list.at[i], arena);
    return copy;
}

const Expr *expr_bag_element(Arena *arena, const Expr *bag) {
    return expr_column(arena, bag->span, 0, (Field){.type = TYPE_TUPLE, .inner = bag->field.inner});
}
