/* The statements: those that name relations, and those that end in a STORE node. */
#include "io/format/printer.h"
#include "io/registry.h"
#include "io/transport/location.h"
#include "parser/parser.h"
#include "planner/bind.h"

void *bind_fail(Binder *binder, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    error_vset(binder->err, ERROR_SCRIPT, span, format, args);
    va_end(args);
    return NULL;
}

static void assign(Binder *binder, const Relation *relation) {
    map_put(&binder->aliases, text_of(relation->alias), relation, binder->arena);
    binder->previous = relation;
}

static Relation *relation_through(Binder *binder, const Relation *input, PlanKind kind,
                                  const Expr *condition, const char *alias, Span span) {
    Arena *arena = binder->arena;
    Relation *relation = arena_copy(arena, input, sizeof *input);
    relation->alias = alias;
    relation->node = plan_node_on(kind, &(PlanNode){.span = span, .alias = alias}, input->node,
                                  expr_list_of(condition, arena), arena);
    return relation;
}

static const Expr *otherwise_condition(ExprList conditions, bool takes_nulls, Arena *arena) {
    const Expr *any = expr_junction(arena, EXPR_OR, conditions),
               *none = expr_logic(arena, EXPR_NOT, any);
    const Expr *either[] = {expr_logic(arena, EXPR_IS_NULL, any), none};
    return takes_nulls ? expr_junction(arena, EXPR_OR, (ExprList){either, 2}) : none;
}

static bool declare_split(Binder *binder, const Statement *statement, const Relation *input) {
    Scope scope = scope_of_relation(binder, input, statement->span);
    ExprList conditions = {0};
    for (size_t i = 0; i < statement->branch_count; i++) {
        const AstExpr *ast = statement->branches[i].condition;
        const Expr *condition = ast ? bind_condition(&scope, ast) : NULL;
        if (ast && !condition)
            return false;
        if (condition)
            expr_list_add(&conditions, condition, binder->arena);
    }
    if (conditions.count == 0)
        return bind_fail(binder, statement->span, "SPLIT needs a branch with IF");
    for (size_t i = 0, next = 0; i < statement->branch_count; i++) {
        const AstBranch *branch = &statement->branches[i];
        const Expr *condition =
            branch->condition ? conditions.at[next++]
                              : otherwise_condition(conditions, branch->takes_nulls, binder->arena);
        assign(binder, relation_through(binder, input, PLAN_FILTER, condition,
                                        ast_alias_text(&branch->alias), statement->span));
    }
    return true;
}

/* The alias stands for the checked rows from here on. */
static bool declare_assert(Binder *binder, const Statement *statement, const Relation *input) {
    Scope scope = scope_of_relation(binder, input, statement->span);
    const Expr *condition = bind_condition(&scope, statement->condition);
    if (!condition)
        return false;
    Relation *checked =
        relation_through(binder, input, PLAN_ASSERT, condition, input->alias, statement->span);
    checked->node->message = statement->text;
    assign(binder, checked);
    return true;
}

/* A class is looked up only when it is used, so a jar need not be there. */
static bool declare_script(Binder *binder, const Statement *statement, const char *namespace) {
    if (!statement->function.name)
        return true;
    map_put(&binder->scripts, text_of(namespace ? namespace : ""), statement, binder->arena);
    PythonSpec spec = {statement->text, python_engine(statement->function.name), namespace,
                       binder->is_only_checked};
    return !spec.engine ||
           python_register(binder->python, &spec, binder->env, &binder->functions, binder->arena,
                           binder->err) ||
           error_locate(binder->err, statement->text_span);
}

bool binder_declare(Binder *binder, const Statement *statement) {
    const char *alias = ast_alias_text(&statement->alias);
    if (statement->kind == STATEMENT_REGISTER)
        return declare_script(binder, statement, alias);
    if (statement->kind == STATEMENT_DEFINE) {
        map_put(&binder->defines, text_of(statement->alias.text), statement, binder->arena);
        return true;
    }
    const Relation *relation = bind_relation(binder, statement->relation, alias);
    if (!relation)
        return false;
    Relation wider = *relation;
    if (statement->kind == STATEMENT_SPLIT)
        return declare_split(binder, statement, relation) ||
               (add_folder_columns(binder, &wider, 1) && declare_split(binder, statement, &wider));
    if (statement->kind == STATEMENT_ASSERT)
        return declare_assert(binder, statement, relation);
    if (alias)
        assign(binder, relation);
    binder->previous = relation;
    return true;
}

AstFunction storage_or_default(Binder *binder, AstFunction function, const char *key) {
    const char *value = function.name ? NULL : environment_setting(binder->env, key);
    if (value) /* It was checked when it was set. */
        parser_parse_function(key, value, binder->arena, &function, binder->err);
    return function;
}

static StorageSpec *bind_target(Binder *binder, const Statement *store, const Schema *schema) {
    return bind_storage(binder, store->text, store->text_span,
                        storage_or_default(binder, store->function, DEFAULT_STORER_KEY), schema,
                        store->span);
}

StorageSpec *bind_storage(Binder *binder, const char *location, Span location_span,
                          AstFunction function, const Schema *schema, Span span) {
    function = resolve_define(binder, function);
    StorageSpec *spec = ARENA_NEW(binder->arena, StorageSpec);
    *spec = (StorageSpec){location,
                          path_resolve(".", binder->arena),
                          function.name,
                          function.options,
                          function.option_count,
                          schema,
                          span,
                          location_span,
                          function.span,
                          .is_only_checked = binder->is_only_checked};
    return spec;
}

static PlanNode *store_node(Binder *binder, const Relation *relation, const Storer *storer,
                            Span span) {
    PlanNode *node = plan_node_on(PLAN_STORE, &(PlanNode){.span = span}, relation->node,
                                  (ExprList){0}, binder->arena);
    node->storer = storer;
    return node;
}

/* With "a::b::name" cut to "name", at every depth. */
static const Schema *without_prefixes(const Schema *schema, Arena *arena) {
    if (!schema)
        return NULL;
    Schema *plain = schema_copy(schema, arena);
    for (Field *field = plain->fields; field < plain->fields + plain->count; field++) {
        field->name = name_unqualified(field->name);
        field->inner = without_prefixes(field->inner, arena);
    }
    return plain;
}

PlanNode *binder_store(Binder *binder, const Statement *statement) {
    const Relation *relation = bind_relation(binder, statement->relation, NULL);
    if (!relation)
        return NULL;
    bool keeps_prefixes = true;
    if (!environment_flag(binder->env, "pig.store.schema.disambiguate", &keeps_prefixes,
                          binder->err))
        return NULL;
    const Schema *schema =
        keeps_prefixes ? relation->schema : without_prefixes(relation->schema, binder->arena);
    if (!keeps_prefixes && !schema_check_names(schema, statement->span, binder->err))
        return NULL;
    StorageSpec *spec = bind_target(binder, statement, schema);
    spec->follows_shuffle = relation->follows_shuffle;
    const Storer *storer = registry_new_storer(spec, binder->env, binder->arena, binder->err);
    return storer ? store_node(binder, relation, storer, statement->span) : NULL;
}

bool binder_knows_storer(Binder *binder, const Statement *statement) {
    return registry_has_storer(bind_target(binder, statement, NULL), binder->err);
}

PlanNode *binder_dump(Binder *binder, const Statement *statement) {
    const Relation *relation = bind_relation(binder, statement->relation, NULL);
    if (!relation)
        return NULL;
    return store_node(
        binder, relation,
        printer_new(
            &(StorageSpec){.location = "-", .schema = relation->schema, .span = statement->span},
            binder->arena),
        statement->span);
}

/* "outer::nested" is an alias inside the block that made `outer`. */
static const Expr *find_nested(Binder *binder, const char *name) {
    const char *separator = strstr(name, "::");
    const Relation *outer =
        separator ? map_get(&binder->aliases, text_between(name, separator)) : NULL;
    return outer ? map_get(&outer->nested_aliases, text_of(separator + 2)) : NULL;
}

bool binder_describe(Binder *binder, const Statement *statement, Buffer *out) {
    const char *name = statement->relation->alias.text;
    const Expr *nested = name ? find_nested(binder, name) : NULL;
    const Schema *schema = nested ? nested->field.inner : NULL;
    if (!nested) {
        const Relation *relation = bind_relation(binder, statement->relation, NULL);
        if (!relation)
            return false;
        name = relation->alias;
        schema = relation->hides_schema ? NULL : relation->schema;
    }
    buffer_printf(out, schema ? "%s: {" : "Schema for %s unknown.\n", name);
    schema_format(out, schema);
    buffer_add(out, schema ? "}\n" : "");
    return true;
}
