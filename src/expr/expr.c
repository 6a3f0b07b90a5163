#include "expr/expr.h"

#include "base/map.h"
#include "data/compare.h"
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

static const Expr *built_field(const Expr *tuple, size_t index) {
    bool is_built = tuple->kind == EXPR_TUPLE && index < tuple->arg_count &&
                    !(tuple->has_spread && exprs_have_spread(tuple->args, index + 1));
    return is_built ? tuple->args[index] : NULL;
}

const Expr *expr_field(Arena *arena, const Expr *tuple, size_t index) {
    Field field = schema_field(tuple->field.inner, index);
    const Expr *built = built_field(tuple, index);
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

/* Stricter than Pig's equality, to which 1.0BD is 1.00BD, a datetime is only its instant, and an
 * ObjectId is its text. */
static bool same_constant(Value a, Value b) {
    if (a.tag_ != b.tag_ || a.length != b.length || a.is_encoded)
        return false;
    if (type_is_word(a.type))
        return a.integer == b.integer;
    if (!type_is_nested(a.type))
        return text_equal(value_text(a), value_text(b));
    for (size_t i = 0; i < a.length; i++)
        if (!same_constant(a.items_[i], b.items_[i]))
            return false;
    return true;
}

/* Of two schemas with the same types. */
static bool same_names(const Schema *a, const Schema *b) {
    for (size_t i = 0; a != b && i < a->count; i++) {
        const Field *x = &a->fields[i], *y = &b->fields[i];
        if ((x->name && y->name ? strcmp(x->name, y->name) != 0 : x->name != y->name) ||
            !same_names(x->inner, y->inner))
            return false;
    }
    return true;
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b)
        return true;
    if (!a || !b || a->kind != b->kind || a->size != b->size || a->arg_count != b->arg_count ||
        a->op != b->op || a->index != b->index || a->orders != b->orders || a->is_volatile ||
        !callee_equal(a->callee, b->callee) || !field_same_type(&a->field, &b->field) ||
        !same_constant(a->constant, b->constant) || !expr_equal(a->body, b->body))
        return false;
    if (a->kind == EXPR_CAST && !same_names(a->field.inner, b->field.inner))
        return false;
    for (size_t i = 0; i < a->arg_count; i++)
        if (!expr_equal(a->args[i], b->args[i]))
            return false;
    return true;
}

uint64_t expr_hash(const Expr *expr) {
    uint64_t hash = hash_pair(expr->kind + ((uint64_t)expr->op << 8), expr->index);
    hash = hash_pair(hash, expr->callee ? (uintptr_t)expr->callee->overload : expr->field.type);
    hash = value_hash(expr->constant, hash);
    for (size_t i = 0; i < expr->arg_count; i++)
        hash = hash_pair(hash, expr_hash(expr->args[i]));
    return hash;
}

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
    const Expr *built = expr->kind == EXPR_FIELD ? built_field(expr->args[0], expr->index) : NULL;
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
