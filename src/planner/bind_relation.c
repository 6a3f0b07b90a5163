/* Binds a relation: its inputs first, then its operator. Those with one plain input are here. */
#include "io/registry.h"
#include "planner/bind.h"

Relation *relation_of(Binder *binder, PlanNode *node, const Schema *schema) {
    Relation *relation = ARENA_NEW(binder->arena, Relation);
    *relation = (Relation){node, schema};
    return relation;
}

Relation *relation_project(Binder *binder, const PlanNode *like, PlanNode *input, ExprList items) {
    Arena *arena = binder->arena;
    bool has_schema = !exprs_have_spread(items.at, items.count);
    if (!has_schema) {
        bool is_whole_row = items.count == 1 && items.at[0]->index == 0;
        items = expr_list_of(
            is_whole_row ? items.at[0]->args[0] : expr_tuple(arena, like->span, items), arena);
    }
    PlanNode *node = plan_node_on(PLAN_PROJECT, like, input, items, arena);
    return relation_of(binder, node, has_schema ? node->schema : NULL);
}

void add_relation_items(Binder *binder, const Relation *relation, size_t first, const char *alias,
                        Span span, ExprList *out) {
    Arena *arena = binder->arena;
    if (!relation->schema)
        expr_list_add(
            out, expr_spread(arena, expr_column(arena, span, first, field_of_type(TYPE_TUPLE)), 0),
            arena);
    for (size_t i = 0; relation->schema && i < relation->schema->count; i++) {
        Field field = relation->schema->fields[i];
        if (alias && field.name)
            field.name = arena_printf(arena, "%s::%s", alias, field.name);
        expr_list_add(out, expr_column(arena, span, first + i, field), arena);
    }
}

/* Pig calls the fields that AS leaves unnamed val_0, val_1, tuple_0 and so on, at every depth. */
static const Schema *with_default_names(const Schema *as, Arena *arena) {
    Schema *named = schema_copy(as, arena);
    size_t counts[TYPE_COUNT] = {0};
    for (Field *field = named->fields; field < named->fields + named->count; field++) {
        bool is_nested = type_is_nested(field->type);
        if (!field->name)
            field->name = arena_printf(arena, "%s_%zu", is_nested ? type_name(field->type) : "val",
                                       counts[is_nested ? field->type : TYPE_NULL]++);
        if (field->inner && field->type != TYPE_MAP)
            field->inner = with_default_names(field->inner, arena);
    }
    return named;
}

static Relation *apply_load_schema(Binder *binder, const AstRelation *ast, const Relation *loaded,
                                   const PlanNode *like) {
    if (loaded->schema && ast->as->count > loaded->schema->count) {
        bind_fail(binder, ast->span, "AS has %zu fields, but the loader gives %zu", ast->as->count,
                  loaded->schema->count);
        schema_hint(loaded->schema, binder->err);
        return NULL;
    }
    Scope scope = scope_of_relation(binder, loaded, ast->span);
    ExprList fields = {0};
    const Schema *named = with_default_names(ast->as, binder->arena);
    for (size_t i = 0; i < named->count; i++) {
        Field as = named->fields[i];
        const Expr *field = scope_field(&scope, i, ast->span);
        if (!ast->as->fields[i].name && field->field.name)
            as.name = field->field.name;
        if (!(field = apply_as(binder, field, &as, ast->span)))
            return NULL;
        expr_list_add(&fields, field, binder->arena);
    }
    return relation_project(binder, like, loaded->node, fields);
}

Relation *relation_of_loader(Binder *binder, const AstRelation *ast, PlanNode *node,
                             const Loader *loader) {
    Arena *arena = binder->arena;
    ARENA_APPEND(arena, binder->loaders, binder->loader_count, loader);
    node->schema =
        loader->schema ? loader->schema : schema_of(&(Field){.type = TYPE_TUPLE}, 1, arena);
    Relation *relation = relation_of(binder, node, loader->schema);
    if (loader->fields.count)
        relation = relation_project(binder, node, node, expr_list_copy(loader->fields, arena));
    relation->hides_schema = loader->hides_schema;
    return ast->as ? apply_load_schema(binder, ast, relation, node) : relation;
}

static Relation *bind_load(Binder *binder, const AstRelation *ast, const Relation *inputs,
                           const PlanNode *like) {
    Arena *arena = binder->arena;
    const char *location = ast->text;
    if (binder->before_load &&
        !binder->before_load(binder->data, &location, ast->text_span, binder->err))
        return NULL;
    const StorageSpec *spec = bind_storage(
        binder, location, ast->text_span,
        storage_or_default(binder, ast->function, DEFAULT_LOADER_KEY), ast->as, ast->span);
    const Loader *loader = registry_new_loader(spec, binder->env, arena, binder->err);
    if (!loader)
        return NULL;
    PlanNode *node = plan_node_new(PLAN_LOAD, like, 0, arena);
    node->loader = loader;
    return relation_of_loader(binder, ast, node, loader);
}

static Relation *bind_filter(Binder *binder, const AstRelation *ast, const Relation *inputs,
                             const PlanNode *like) {
    Scope scope = scope_of_relation(binder, inputs, ast->span);
    const Expr *condition = bind_condition(&scope, ast->expr);
    if (!condition)
        return NULL;
    return relation_of(binder, plan_filter(like, inputs->node, condition, binder->arena),
                       inputs->schema);
}

/* The size of a LIMIT or SAMPLE may use scalars, but no fields. */
static Scope scope_without_fields(Binder *binder) {
    return (Scope){binder, schema_new(0, binder->arena)};
}

static Relation *bind_sample(Binder *binder, const AstRelation *ast, const Relation *inputs,
                             const PlanNode *like) {
    Arena *arena = binder->arena;
    Scope scope = scope_without_fields(binder);
    const Expr *share = bind_expr(&scope, ast->expr);
    if (share && type_is_number(share->field.type))
        share = expr_cast(arena, share, field_of_type(TYPE_DOUBLE));
    if (!(share = require_type(binder, share, TYPE_DOUBLE, "a share of the rows")))
        return NULL;
    const Expr *args[] = {bind_builtin(binder, "RANDOM", (ExprList){0}, ast->span), share};
    const Expr *is_drawn =
        expr_new(arena, (Expr){EXPR_COMPARE, ast->span, field_of_type(TYPE_BOOLEAN), args, 2,
                               .op = COMPARE_LESS});
    return relation_of(binder, plan_filter(like, inputs->node, is_drawn, arena), inputs->schema);
}

static Relation *bind_limit(Binder *binder, const AstRelation *ast, const Relation *inputs,
                            const PlanNode *like) {
    Scope scope = scope_without_fields(binder);
    const Expr *count = bind_count(&scope, ast->expr);
    if (!count)
        return NULL;
    ExprList exprs = expr_list_of(count, binder->arena);
    return relation_of(binder, plan_node_on(PLAN_LIMIT, like, inputs->node, exprs, binder->arena),
                       inputs->schema);
}

static Relation *bind_distinct(Binder *binder, const AstRelation *ast, const Relation *inputs,
                               const PlanNode *like) {
    Arena *arena = binder->arena;
    ExprList keys = plan_columns(inputs->node, 0, inputs->node->schema->count, ast->span, arena);
    PlanNode *distinct = plan_distinct(like, inputs->node, keys, arena);
    return relation_of(binder, plan_sort_groups(distinct, keys.count, arena), inputs->schema);
}

bool bind_sort_keys(Scope *scope, const AstRelation *ast, ExprList *keys, const KeyOrder **orders) {
    Arena *arena = scope->binder->arena;
    if (!binder_can_run(scope->binder, ast))
        return false;
    KeyOrder *list = NULL;
    size_t count = 0;
    AstItems items = ast->inputs->keys;
    for (const AstItem *item = items.at; item < items.at + items.count; item++) {
        if (!bind_items(scope, item->expr, keys))
            return false;
        while (count < keys->count) {
            const Expr **key = &keys->at[count];
            if ((*key)->kind == EXPR_SPREAD)
                *key = expr_tuple(arena, item->expr->span, (ExprList){key, 1});
            ARENA_APPEND(arena, list, count, item->is_descending ? KEY_DESCENDING : KEY_ASCENDING);
        }
    }
    *orders = list;
    return true;
}

static Relation *bind_sort(Binder *binder, const AstRelation *ast, const Relation *inputs,
                           const PlanNode *like) {
    Arena *arena = binder->arena;
    Scope scope = scope_of_relation(binder, inputs, ast->span);
    PlanNode *node = plan_node_on(PLAN_SORT, like, inputs->node, (ExprList){0}, arena);
    if (!bind_sort_keys(&scope, ast, &node->inputs->exprs, &node->orders))
        return NULL;
    if (ast->kind == AST_ORDER)
        return relation_of(binder, node, inputs->schema);

    Field rank = {arena_printf(arena, "rank_%s", inputs->alias), TYPE_LONG};
    node->kind = PLAN_RANK;
    node->is_dense = ast->is_dense;
    node->schema = schema_concat(schema_of(&rank, 1, arena), node->schema, arena);
    ExprList fields = plan_columns(node, 0, 1, ast->span, arena);
    add_relation_items(binder, inputs, 1, NULL, ast->span, &fields);
    return relation_project(binder, like, node, fields);
}

bool binder_can_run(Binder *binder, const AstRelation *ast) {
    if (ast->kind == AST_ORDER && ast->function.name)
        return bind_fail(binder, ast->function.span,
                         "\"%s\" is a Java comparator, which mpig cannot run", ast->function.name);
    if (ast->kind != AST_MAPREDUCE)
        return true;
    bind_fail(binder, ast->span, "MAPREDUCE runs a Java job on Hadoop, which mpig cannot do");
    return error_hint(binder->err, "STORE its input, run it with sh, and LOAD its output");
}

static const struct {
    BindOperator *bind;
    bool shuffles;
} operators[AST_RELATION_KIND_COUNT] = {
    [AST_LOAD] = {bind_load},
    [AST_FILTER] = {bind_filter},
    [AST_FOREACH] = {bind_foreach},
    [AST_GROUP] = {bind_group, true},
    [AST_CUBE] = {bind_cube, true},
    [AST_JOIN] = {bind_join, true},
    [AST_CROSS] = {bind_join, true},
    [AST_UNION] = {bind_union},
    [AST_DISTINCT] = {bind_distinct, true},
    [AST_ORDER] = {bind_sort, true},
    [AST_RANK] = {bind_sort},
    [AST_LIMIT] = {bind_limit, true},
    [AST_SAMPLE] = {bind_sample},
    [AST_STREAM] = {bind_stream},
};

const Relation *bind_relation(Binder *binder, const AstRelation *ast, const char *alias) {
    Arena *arena = binder->arena;
    if (ast->kind == AST_ALIAS) {
        const Relation *known = require_relation(binder, &ast->alias);
        if (!known || !alias)
            return known;
        Relation *renamed = arena_copy(arena, known, sizeof *known);
        renamed->alias = alias;
        return renamed;
    }
    if (!binder_can_run(binder, ast))
        return NULL;
    Relation *inputs = ARENA_ARRAY(arena, Relation, ast->input_count);
    bool follows_shuffle = operators[ast->kind].shuffles;
    for (size_t i = 0; i < ast->input_count; i++) {
        const Relation *input = bind_relation(binder, ast->inputs[i].relation, NULL);
        if (!input)
            return NULL;
        inputs[i] = *input;
        follows_shuffle |=
            input->follows_shuffle && ast->kind != AST_UNION && ast->kind != AST_RANK;
    }
    const PlanNode like = {.span = ast->span, .alias = alias, .parallel = ast->parallel};
    Relation *relation = operators[ast->kind].bind(binder, ast, inputs, &like);
    if (!relation && add_folder_columns(binder, inputs, ast->input_count))
        relation = operators[ast->kind].bind(binder, ast, inputs, &like);
    if (!relation)
        return NULL;
    bool is_new_schema = !ast->input_count || relation->schema != inputs->schema;
    if (is_new_schema && !schema_check_size(relation->schema, ast->span, binder->err))
        return NULL;
    relation->alias = alias ? alias : arena_printf(arena, "1-%zu", binder->inline_count++);
    relation->follows_shuffle = follows_shuffle;
    return relation;
}
