/* Finds what a name, position, star or range means: a field, a nested alias, or a relation. */
#include "base/suggest.h"
#include "io/format/bson/bson_convert.h"
#include "planner/bind.h"

/* A wider schema is searched through an index. */
enum { SCANNED_FIELDS_MAX = 32 };

Scope scope_of_relation(Binder *binder, const Relation *relation, Span span) {
    Scope scope = {binder, relation->schema};
    if (!relation->schema)
        scope.row = expr_column(binder->arena, span, 0, field_of_type(TYPE_TUPLE));
    return scope;
}

Scope scope_of_bag(Scope *outer, const Expr *bag) {
    Arena *arena = outer->binder->arena;
    return (Scope){outer->binder, bag->field.inner, expr_bag_element(arena, bag), .outer = outer,
                   .arguments = expr_list_of(bag, arena)};
}

static const Expr *at_span(const Expr *expr, Span span, Arena *arena) {
    Expr model = *expr;
    model.span = span;
    return expr_new(arena, model);
}

const Expr *scope_field(const Scope *scope, size_t index, Span span) {
    Arena *arena = scope->binder->arena;
    return scope->row ? at_span(expr_field(arena, scope->row, index), span, arena)
                      : expr_column(arena, span, index, scope->schema->fields[index]);
}

const Expr *scope_row(const Scope *scope, Span span) {
    if (scope->row)
        return scope->row;
    ExprList fields = {0};
    for (size_t i = 0; i < scope->schema->count; i++)
        expr_list_add(&fields, scope_field(scope, i, span), scope->binder->arena);
    return expr_tuple(scope->binder->arena, span, fields);
}

const Relation *find_relation(Binder *binder, const AstName *name) {
    return strcmp(name->text, "@") == 0 ? binder->previous
                                        : map_get(&binder->aliases, text_of(ast_alias_text(name)));
}

const Relation *require_relation(Binder *binder, const AstName *name) {
    const Relation *relation = find_relation(binder, name);
    if (relation)
        return relation;
    if (strcmp(name->text, "@") == 0)
        return bind_fail(binder, name->span, "there is no earlier relation");
    bind_fail(binder, name->span, "relation \"%s\" does not exist", name->text);
    if (name->masked && map_get(&binder->aliases, text_of(name->text))) {
        error_hint(binder->err, "a macro sees only the relations that are passed to it");
        return NULL;
    }
    Suggestion suggestion = {.wanted = text_of(name->text)};
    for (size_t i = 0; i < binder->aliases.count; i++)
        suggestion_offer(&suggestion, binder->aliases.entries[i].key.bytes);
    suggestion_hint(&suggestion, binder->err);
    return NULL;
}

static SchemaMatch find_name(Binder *binder, const Schema *schema, const char *name,
                             size_t *index) {
    NameIndex *names = map_get_by_address(&binder->name_indexes, schema);
    if (!names && schema && schema->count > SCANNED_FIELDS_MAX) {
        names = ARENA_NEW(binder->arena, NameIndex);
        *names = schema_index(schema, binder->arena);
        map_put_by_address(&binder->name_indexes, schema, names, binder->arena);
    }
    return schema_find_indexed(schema, names, name, index);
}

static bool has_name(Binder *binder, const Schema *schema, const char *name) {
    return name && find_name(binder, schema, name, &(size_t){0}) != SCHEMA_ABSENT;
}

static bool resolve_position(Binder *binder, const Schema *schema, const AstExpr *ast,
                             size_t *index) {
    if (ast->kind == AST_NAME) {
        const char *name =
            has_name(binder, schema, ast->name.masked) ? ast->name.masked : ast->name.text;
        return find_name(binder, schema, name, index) == SCHEMA_FOUND ||
               schema_resolve(schema, name, ast->span, index, binder->err);
    }
    *index = ast->position;
    if (*index < (schema ? schema->count : FIELDS_MAX))
        return true;
    bind_fail(binder, ast->span, "there is no field $%zu", *index);
    return schema ? schema_hint(schema, binder->err)
                  : error_hint(binder->err, "positions must be below %d", FIELDS_MAX);
}

static const Expr *find_nested_alias(const Scope *scope, const AstName *name) {
    const Expr *expr = map_get(&scope->aliases, text_of(ast_alias_text(name)));
    return expr ? expr : map_get(&scope->aliases, text_of(name->text));
}

static bool scope_has(const Scope *scope, const AstName *name) {
    return find_nested_alias(scope, name) || has_name(scope->binder, scope->schema, name->masked) ||
           has_name(scope->binder, scope->schema, name->text);
}

static bool is_in_reach(const Scope *scope, const AstName *name) {
    return scope && (scope_has(scope, name) || is_in_reach(scope->outer, name));
}

static const Expr *lookup(const Expr *map, Text key, const char *name, Span span, Arena *arena) {
    map = expr_cast(arena, map, field_of_type(TYPE_MAP));
    return expr_new(
        arena,
        (Expr){
            EXPR_LOOKUP, span, {name, TYPE_BYTEARRAY}, &map, 1, .constant = value_chararray(key)});
}

/* Finds the whole document that a name which is no field's would be read from: for "a::x", the
 * field "a::document". */
static SchemaMatch find_document(const Scope *scope, const char *name, size_t *index) {
    const Schema *schema = scope->schema;
    const char *wanted = arena_printf(scope->binder->arena, "%.*s" DOCUMENT_FIELD,
                                      TEXT_ARGS(text_between(name, name_unqualified(name))));
    SchemaMatch match = find_name(scope->binder, schema, wanted, index);
    return match != SCHEMA_ABSENT && field_is_document(&schema->fields[*index]) ? match
                                                                                : SCHEMA_ABSENT;
}

/* A field of the scope, or else a member of a whole document that is one. */
static const Expr *bind_field(const Scope *scope, const AstExpr *ast, Span span) {
    Binder *binder = scope->binder;
    Arena *arena = binder->arena;
    size_t index;
    SchemaMatch match = SCHEMA_ABSENT;
    const char *name = ast->name.text;
    if (ast->kind == AST_NAME && !scope_has(scope, &ast->name))
        match = find_document(scope, name, &index);
    if (match == SCHEMA_ABSENT)
        return resolve_position(binder, scope->schema, ast, &index)
                   ? scope_field(scope, index, span)
                   : NULL;
    const char *document = scope->schema->fields[index].name, *member = name_unqualified(name);
    name = arena_printf(arena, "%.*s%s",
                        TEXT_ARGS(text_between(document, name_unqualified(document))), member);
    if (match == SCHEMA_AMBIGUOUS) {
        bind_fail(binder, ast->span, "more than one document could hold \"%s\"", ast->name.text);
        error_hint(binder->err, "write it in full, as in \"%s\"", name);
        return NULL;
    }
    Text key = strcmp(member, "id") == 0 ? text_of("_id") : bson_key_of_name(member);
    return lookup(scope_field(scope, index, span), key, name, span, arena);
}

static bool reaches_document(const Scope *scope, const AstName *name) {
    size_t index;
    return scope && (find_document(scope, name->text, &index) != SCHEMA_ABSENT ||
                     reaches_document(scope->outer, name));
}

/* A field that is known to exist wins over a document, which may hold any name. */
static bool is_from_outside(const Scope *scope, const AstName *name) {
    size_t index;
    return !scope_has(scope, name) && (is_in_reach(scope->outer, name) ||
                                       (find_document(scope, name->text, &index) == SCHEMA_ABSENT &&
                                        reaches_document(scope->outer, name)));
}

const Expr *bind_reference(Scope *scope, const AstExpr *ast) {
    Binder *binder = scope->binder;
    if (ast->kind == AST_NAME) {
        const Expr *expr = find_nested_alias(scope, &ast->name);
        if (expr)
            return expr;
        if (is_from_outside(scope, &ast->name)) {
            if (!(expr = bind_reference(scope->outer, ast)))
                return NULL;
            expr_list_add(&scope->arguments, expr, binder->arena);
            return expr_column(binder->arena, ast->span, scope->arguments.count - 1, expr->field);
        }
    }
    const Expr *field = bind_field(scope, ast, ast->span);
    if (!field && ast->kind == AST_NAME && find_relation(binder, &ast->name))
        error_hint(binder->err, "\"%s\" is a relation; if it has one row, %s.FIELD reads from it",
                   ast->name.text, ast->name.text);
    return field;
}

bool bind_items(Scope *scope, const AstExpr *ast, ExprList *out) {
    Binder *binder = scope->binder;
    if (ast->kind != AST_STAR && ast->kind != AST_RANGE) {
        const Expr *expr = bind_expr(scope, ast);
        if (expr)
            expr_list_add(out, expr, binder->arena);
        return expr != NULL;
    }
    const AstExpr *from = ast->kind == AST_RANGE ? ast->args[0] : NULL;
    const AstExpr *to = ast->kind == AST_RANGE ? ast->args[1] : NULL;
    size_t first = 0, last = scope->schema ? scope->schema->count - 1 : 0;
    if ((from && !resolve_position(binder, scope->schema, from, &first)) ||
        (to && !resolve_position(binder, scope->schema, to, &last)))
        return false;
    if (!scope->schema && !to) {
        expr_list_add(
            out, expr_spread(binder->arena, at_span(scope->row, ast->span, binder->arena), first),
            binder->arena);
        return true;
    }
    if (first > last)
        return bind_fail(binder, ast->span, "this range ends before it starts");
    for (size_t i = first; i != last + 1; i++)
        expr_list_add(out, scope_field(scope, i, ast->span), binder->arena);
    return schema_check_count(out->count, ast->span, binder->err);
}

static const Expr *scalar_row(Binder *binder, const Relation *relation, const AstExpr *ast) {
    Arena *arena = binder->arena;
    PlanNode *node = map_get_by_address(&binder->scalars_by_node, relation->node);
    if (!node) {
        Scope scope = scope_of_relation(binder, relation, ast->span);
        node =
            plan_node_on(PLAN_SCALAR, &(PlanNode){.span = ast->span, .alias = ast->name.text},
                         relation->node, expr_list_of(scope_row(&scope, ast->span), arena), arena);
        node->scalar_index = binder->scalar_count;
        ARENA_APPEND(arena, binder->scalars, binder->scalar_count, node);
        map_put_by_address(&binder->scalars_by_node, relation->node, node, arena);
    }
    Field field = {ast->name.text, TYPE_TUPLE, relation->schema};
    return expr_new(arena, (Expr){EXPR_SCALAR, ast->span, field, .index = node->scalar_index});
}

static bool is_in_document(const Expr *expr) {
    if (expr->kind == EXPR_CAST && expr->field.type == TYPE_MAP)
        return is_in_document(expr->args[0]);
    return expr->kind == EXPR_LOOKUP ? is_in_document(expr->args[0])
                                     : field_is_document(&expr->field);
}

/* Inside a whole document, "a.b" is a path. */
static bool is_path(const Expr *owner, const AstExpr *dot) {
    return is_in_document(owner) && dot->arg_count == 2 && dot->args[1]->kind == AST_NAME;
}

static const Expr *bind_dot_owner(Scope *scope, const AstExpr *dot) {
    const AstExpr *ast = dot->args[0];
    const Relation *relation = ast->kind == AST_NAME && !is_in_reach(scope, &ast->name)
                                   ? find_relation(scope->binder, &ast->name)
                                   : NULL;
    const Expr *owner = relation ? scalar_row(scope->binder, relation, ast) : bind_expr(scope, ast);
    if (!owner || owner->field.type == TYPE_BAG || is_path(owner, dot))
        return owner;
    const Expr *tuple = require_type(scope->binder, owner, TYPE_TUPLE, "followed by \".\"");
    if (!tuple && owner->field.type == TYPE_MAP)
        error_hint(scope->binder->err, "a map's keys are read with #'key'");
    return tuple;
}

/* Pig calls t.(y, x) "t_y_x". */
static const char *projection_name(const Expr *owner, ExprList fields, Arena *arena) {
    if (!owner->field.name)
        return NULL;
    Buffer name = {0};
    for (size_t i = 0; i < fields.count; i++)
        if (fields.at[i]->field.name)
            buffer_printf(&name, "%s_%s", name.length ? "" : owner->field.name,
                          fields.at[i]->field.name);
    return name.length ? buffer_finish(&name, arena) : NULL;
}

const Expr *bind_dot(Scope *scope, const AstExpr *ast) {
    Arena *arena = scope->binder->arena;
    const Expr *owner = bind_dot_owner(scope, ast);
    if (!owner)
        return NULL;
    if (is_path(owner, ast)) {
        const char *name = ast->args[1]->name.text;
        return lookup(owner, bson_key_of_name(name), name, ast->span, arena);
    }
    bool is_bag = owner->field.type == TYPE_BAG;
    Scope inside = {scope->binder, owner->field.inner,
                    is_bag ? expr_bag_element(arena, owner) : owner};
    ExprList fields = {0};
    for (size_t i = 1; i < ast->arg_count; i++) {
        const Expr *field = bind_field(&inside, ast->args[i], ast->span);
        if (!field)
            return NULL;
        expr_list_add(&fields, field, arena);
    }
    if (!is_bag && fields.count == 1)
        return fields.at[0];
    const Expr *tuple = expr_tuple(arena, ast->span, fields);
    if (is_bag)
        return expr_bag_map(arena, ast->span, expr_list_of(owner, arena), tuple);
    return expr_with_field(arena, tuple,
                           field_named(tuple->field, projection_name(owner, fields, arena)));
}
