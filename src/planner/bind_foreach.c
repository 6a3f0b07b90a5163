/* FOREACH: what GENERATE makes, FLATTEN, and nested blocks, which become expressions over bags. */
#include "planner/bind.h"

/* GENERATE in two steps. The first computes `values`, and gives a row for each combination of the
 * tuples of those that are unnested. The second takes `fields` from its columns. */
typedef struct Generated {
    ExprList values, fields;
    bool *is_unnested;
    bool has_unnest;
} Generated;

/* Adds to the first step, and returns its column. */
static const Expr *add_value(Generated *generated, const Expr *value, bool is_unnested,
                             Arena *arena) {
    size_t index = generated->values.count;
    Field field =
        is_unnested ? (Field){.type = TYPE_TUPLE, .inner = value->field.inner} : value->field;
    expr_list_add(&generated->values, value, arena);
    ARENA_APPEND(arena, generated->is_unnested, index, is_unnested);
    generated->has_unnest |= is_unnested;
    return expr_column(arena, value->span, index - 1, field);
}

static void add_plain(Generated *generated, const Expr *value, Arena *arena) {
    const Expr *field =
        value->kind == EXPR_SPREAD
            ? expr_spread(arena, add_value(generated, value->args[0], false, arena), value->index)
            : add_value(generated, value, false, arena);
    if (field->field.type == TYPE_NULL)
        field = expr_with_field(arena, field,
                                field_named(field_of_type(TYPE_BYTEARRAY), field->field.name));
    expr_list_add(&generated->fields, field, arena);
}

/* The schema of the tuples that FLATTEN makes of `field`. */
static const Schema *flattened_schema(const Field *field, const Schema *as, Arena *arena) {
    if (field->type == TYPE_MAP) {
        Field pair[] = {{"key", TYPE_CHARARRAY},
                        field_named(schema_field(field->inner, 0), "value")};
        return schema_of(pair, 2, arena);
    }
    if (field->inner && field->inner->count)
        return field->inner;
    if (as)
        return schema_new(as->count, arena);
    return field->type == TYPE_BYTEARRAY ? schema_of(field, 1, arena) : NULL;
}

static void add_flattened(Generated *generated, const Expr *value, const Schema *as, Arena *arena) {
    const Schema *schema = flattened_schema(&value->field, as, arena);
    bool is_tuple = value->field.type == TYPE_TUPLE,
         is_untyped = value->field.type == TYPE_BYTEARRAY;
    Field type = {.type = is_tuple ? TYPE_TUPLE : TYPE_BAG, .inner = schema};
    const Expr *rows = is_tuple ? expr_with_field(arena, value, type)
                                : expr_new(arena, (Expr){EXPR_FLATTEN, value->span, type, &value, 1,
                                                         .op = is_untyped && schema->count == 1});
    const Expr *tuple = add_value(generated, rows, !is_tuple, arena);
    if (!schema)
        expr_list_add(&generated->fields, expr_spread(arena, tuple, 0), arena);
    for (size_t i = 0; schema && i < schema->count; i++) {
        Field field = schema->fields[i];
        if (field.name && !is_untyped)
            field.name = arena_printf(arena, "%s::%s",
                                      value->field.name ? value->field.name : "null", field.name);
        expr_list_add(&generated->fields,
                      expr_with_field(arena, expr_field(arena, tuple, i), field), arena);
    }
}

/* Gives the fields from `first` on the names and types in the item's AS. */
static bool name_fields(Binder *binder, const AstItem *item, ExprList *fields, size_t first) {
    Arena *arena = binder->arena;
    const Schema *as = item->as;
    const Expr *last = fields->at[fields->count - 1];
    if (last->kind == EXPR_SPREAD) {
        fields->count--;
        for (size_t i = last->index; fields->count - first < as->count; i++)
            expr_list_add(fields, expr_field(arena, last->args[0], i), arena);
    }
    size_t count = fields->count - first;
    if (item->expr->kind == AST_STAR || item->expr->kind == AST_RANGE) {
        count = size_min(count, as->count); /* As many are named as there are both. */
        as = schema_of(as->fields, count, arena);
    }
    if (count == 1 && as->count > 1 && last->field.type == TYPE_TUPLE && !item->is_flattened)
        as = schema_of(&(Field){.type = TYPE_TUPLE, .inner = as}, 1, arena);
    if (count != as->count)
        return bind_fail(binder, item->as_span, "AS has %zu name%s for %zu field%s", as->count,
                         as->count == 1 ? "" : "s", count, count == 1 ? "" : "s");
    for (size_t i = 0; i < count; i++)
        if (!(fields->at[first + i] =
                  apply_as(binder, fields->at[first + i], &as->fields[i], item->as_span)))
            return false;
    return true;
}

static bool is_choice(const AstExpr *ast) {
    return ast->kind == AST_IF || ast->kind == AST_CASE;
}

/* A name that nobody wrote gives way to any other field that has it. */
static void drop_taken_names(ExprList fields, Positions implied, Arena *arena) {
    Map counts = {0};
    for (size_t i = 0; implied.count && i < fields.count; i++) {
        const char *name = fields.at[i]->field.name;
        size_t *count = name ? map_get(&counts, text_of(name)) : &(size_t){0};
        if (!count)
            map_put(&counts, text_of(name), count = ARENA_NEW(arena, size_t), arena);
        ++*count;
    }
    for (size_t i = implied.count; i-- > 0;) {
        const Expr **field = &fields.at[implied.at[i]];
        size_t *count =
            (*field)->field.name ? map_get(&counts, text_of((*field)->field.name)) : NULL;
        if (count && (*count)-- > 1)
            *field = expr_with_field(arena, *field, field_named((*field)->field, NULL));
    }
}

static bool bind_generate(Scope *scope, AstItems items, Generated *generated) {
    Arena *arena = scope->binder->arena;
    Positions implied = {0}; /* The fields with such names. */
    for (const AstItem *item = items.at; item < items.at + items.count; item++) {
        ExprList values = {0};
        if (!bind_items(scope, item->expr, &values))
            return false;
        size_t first = generated->fields.count;
        for (size_t i = 0; i < values.count; i++) {
            const Expr *value = values.at[i];
            bool may_nest = type_is_nested(value->field.type) ||
                            (value->field.type == TYPE_BYTEARRAY && value->kind != EXPR_SPREAD);
            if (item->is_flattened && may_nest)
                add_flattened(generated, value, values.count == 1 ? item->as : NULL, arena);
            else
                add_plain(generated, value, arena);
        }
        if (item->as && values.count &&
            !name_fields(scope->binder, item, &generated->fields, first))
            return false;
        bool is_nameless = item->is_flattened && values.count == 1 && !values.at[0]->field.name;
        if (!item->as && (is_choice(item->expr) || is_nameless))
            for (size_t i = first; i < generated->fields.count; i++)
                ARENA_APPEND(arena, implied.at, implied.count, i);
        if (!schema_check_count(generated->fields.count, item->expr->span, scope->binder->err))
            return false;
    }
    drop_taken_names(generated->fields, implied, arena);
    return true;
}

/* The second step, on `values` in place of the first step's columns. */
static ExprList fields_from(const Generated *generated, ExprList values, Arena *arena) {
    ExprList fields = expr_list_copy(generated->fields, arena);
    for (size_t i = 0; i < fields.count; i++)
        fields.at[i] = expr_with_field(arena, expr_substitute(fields.at[i], values.at, arena),
                                       fields.at[i]->field);
    return fields;
}

/* As a bag expression: each value becomes a bag of one-field tuples, and those bags are crossed. */
static const Expr *generate_bag(const Generated *generated, Span span, Arena *arena) {
    ExprList bags = {0}, columns = {0};
    Schema *schema = schema_new(generated->values.count, arena);
    for (size_t i = 0; i < schema->count; i++) {
        const Expr *value = generated->values.at[i];
        bool is_unnested = generated->is_unnested[i];
        const Expr *member = is_unnested ? expr_bag_element(arena, value) : value;
        const Expr *wrapped = expr_tuple(arena, span, expr_list_of(member, arena));
        Field type = {.type = TYPE_BAG, .inner = wrapped->field.inner};
        expr_list_add(&bags,
                      is_unnested ? expr_bag_map(arena, span, expr_list_of(value, arena), wrapped)
                                  : expr_unary(arena, EXPR_FLATTEN, wrapped, type),
                      arena);
        schema->fields[i] = member->field;
    }
    Field type = {.type = TYPE_BAG, .inner = schema};
    const Expr *crossed =
        bags.count == 1 ? bags.at[0]
                        : expr_new(arena, (Expr){EXPR_BAG_CROSS, span, type, bags.at, bags.count});
    for (size_t i = 0; i < schema->count; i++)
        expr_list_add(&columns, expr_field(arena, expr_bag_element(arena, crossed), i), arena);
    return expr_bag_map(arena, span, expr_list_of(crossed, arena),
                        expr_tuple(arena, span, fields_from(generated, columns, arena)));
}

static const Expr *bind_nested_cross(Binder *binder, ExprList bags, Span span) {
    Arena *arena = binder->arena;
    ExprList fields = {0};
    for (size_t i = 0; i < bags.count; i++) {
        Relation relation = {.schema = bags.at[i]->field.inner};
        add_relation_items(binder, &relation, 0, bags.at[i]->field.name, span, &fields);
    }
    Field type = {.type = TYPE_BAG, .inner = expr_tuple(arena, span, fields)->field.inner};
    return expr_new(arena, (Expr){EXPR_BAG_CROSS, span, type, bags.at, bags.count});
}

static const Expr *bind_nested_operation(Scope *outer, const AstRelation *ast) {
    Binder *binder = outer->binder;
    Arena *arena = binder->arena;
    ExprList bags = {0};
    for (size_t i = 0; i < ast->input_count; i++) {
        const Expr *bag = require_type(binder, bind_expr(outer, ast->inputs[i].bag), TYPE_BAG,
                                       "the input of a nested operator");
        if (!bag)
            return NULL;
        expr_list_add(&bags, bag, arena);
    }
    if (ast->kind == AST_CROSS || bags.count != 1)
        return bind_nested_cross(binder, bags, ast->span);

    Scope scope = scope_of_bag(outer, bags.at[0]);
    Expr model = {EXPR_BAG_DISTINCT, ast->span, bags.at[0]->field};
    if (ast->kind == AST_FOREACH) {
        Generated generated = {0};
        if (!bind_generate(&scope, ast->generate, &generated))
            return NULL;
        const Expr *body =
            generated.has_unnest
                ? generate_bag(&generated, ast->span, arena)
                : expr_tuple(arena, ast->span, fields_from(&generated, generated.values, arena));
        return expr_bag_map(arena, ast->span, scope.arguments, body);
    }
    if (ast->kind == AST_FILTER) {
        model.kind = EXPR_BAG_FILTER;
        if (!(model.body = bind_condition(&scope, ast->expr)))
            return NULL;
    } else if (ast->kind == AST_ORDER) {
        ExprList keys = {0};
        const KeyOrder *orders;
        model.kind = EXPR_BAG_SORT;
        if (!bind_sort_keys(&scope, ast, &keys, &orders))
            return NULL;
        model.body = expr_sort_key(arena, keys, orders);
    } else if (ast->kind == AST_LIMIT) {
        const Expr *count = bind_count(outer, ast->expr);
        if (!count)
            return NULL;
        model.kind = EXPR_BAG_LIMIT;
        expr_list_add(&scope.arguments, count, arena);
    }
    model.args = scope.arguments.at;
    model.arg_count = scope.arguments.count;
    return expr_new(arena, model);
}

static bool bind_nested(Scope *scope, const AstNested *nested) {
    Arena *arena = scope->binder->arena;
    const Expr *expr = nested->operation ? bind_nested_operation(scope, nested->operation)
                                         : bind_expr(scope, nested->expr);
    if (!expr || !schema_check_size(expr->field.inner, nested->alias.span, scope->binder->err))
        return false;
    /* An expression that already has a name keeps it, as in Pig. */
    if (nested->operation || !expr->field.name || is_choice(nested->expr))
        expr = expr_with_field(arena, expr, field_named(expr->field, nested->alias.text));
    map_put(&scope->aliases, text_of(nested->alias.text), expr, arena);
    return true;
}

Relation *bind_foreach(Binder *binder, const AstRelation *ast, const Relation *inputs,
                       const PlanNode *like) {
    Arena *arena = binder->arena;
    Scope scope = scope_of_relation(binder, inputs, ast->span);
    for (size_t i = 0; i < ast->nested_count; i++)
        if (!bind_nested(&scope, &ast->nested[i]))
            return NULL;
    Generated generated = {0};
    if (!bind_generate(&scope, ast->generate, &generated))
        return NULL;

    PlanNode *input = inputs->node;
    ExprList fields = generated.fields;
    if (generated.has_unnest)
        input = plan_unnest(like, input, generated.values, generated.is_unnested, arena);
    else
        fields = fields_from(&generated, generated.values, arena);
    Relation *relation = relation_project(binder, like, input, fields);
    relation->nested_aliases = scope.aliases;
    return schema_check_names(relation->schema, ast->span, binder->err) ? relation : NULL;
}
