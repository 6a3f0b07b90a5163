/* bind_names.c: what names and stars mean. */
#include "base/suggest.h"
#include "hive/binding.h"

enum { SHOWN_COLUMNS_MAX = 40 };

bool hive_fail(const HiveContext *context, Span span, const char *format, ...) {
    va_list args;
    va_start(args, format);
    error_vset(context->err, ERROR_SCRIPT, span, format, args);
    va_end(args);
    return false;
}

void scope_add_column(ScopeColumns *columns, ScopeColumn column, Arena *arena) {
    ARENA_APPEND(arena, columns->at, columns->count, column);
}

ScopeColumns scope_columns_of(const HiveRelation *relation, const char *table, size_t first,
                              Span span, Arena *arena) {
    ScopeColumns columns = {0};
    for (size_t i = 0; i < relation->columns.count; i++) {
        HiveColumn column = relation->columns.at[i];
        Field field = field_named(hive_type_field(column.type, arena), column.name);
        scope_add_column(
            &columns,
            (ScopeColumn){table,
                          column.name,
                          {expr_column(arena, span, first + i, field), column.type},
                          .is_virtual = i >= relation->columns.count - relation->virtual_count},
            arena);
    }
    return columns;
}

HiveScope hive_scope(const HiveContext *context, const char *clause, ScopeColumns columns) {
    HiveScope scope = {context, clause, columns};
    for (size_t i = 0; i < columns.count; i++)
        name_index_add(&scope.names, columns.at[i].name, i, context->arena);
    return scope;
}

static bool is_in_table(const ScopeColumn *column, const char *table) {
    return table ? column->table && strcmp(column->table, table) == 0 : !column->needs_table;
}

static bool has_table(const HiveScope *scope, const char *table) {
    for (size_t i = 0; i < scope->columns.count; i++)
        if (is_in_table(&scope->columns.at[i], table))
            return true;
    return false;
}

/* The table that `ast` would name, as in "t" or "default.t"; or NULL. */
static const char *table_name(const HiveAst *ast) {
    bool has_database = ast->kind == HIVE_AST_DOT && ast->args.at[0]->kind == HIVE_AST_NAME &&
                        strcmp(ast->args.at[0]->name.text, "default") == 0;
    return ast->kind == HIVE_AST_NAME || has_database ? ast->name.text : NULL;
}

/* How many columns `ast` could mean. `found` gets the first two. */
static size_t find_columns(const HiveScope *scope, const HiveAst *ast,
                           const ScopeColumn *found[2]) {
    const char *table = ast->kind == HIVE_AST_DOT ? table_name(ast->args.at[0]) : NULL;
    size_t count = 0;
    if (ast->kind != HIVE_AST_NAME && !table)
        return 0;
    Positions alike = scope->names.by_ending.count ? name_index_get(&scope->names, ast->name.text)
                                                   : (Positions){NULL, scope->columns.count};
    for (size_t i = 0; i < alike.count && count < 2; i++) {
        const ScopeColumn *column = &scope->columns.at[alike.at ? alike.at[i] : i];
        if (strcmp(column->name, ast->name.text) == 0 && is_in_table(column, table))
            found[count++] = column;
    }
    return count;
}

const ScopeColumn *scope_find(const HiveScope *scope, const HiveAst *ast) {
    const ScopeColumn *found[2];
    return find_columns(scope, ast, found) == 1 ? found[0] : NULL;
}

static bool has_alias(const HiveScope *scope, const char *name) {
    Positions alike = name_index_get(&scope->aliases.names, name);
    for (size_t i = 0; i < alike.count; i++)
        if (strcmp(scope->aliases.at[alike.at[i]].name, name) == 0)
            return true;
    return false;
}

bool scope_means_table(const HiveScope *scope, const HiveAst *ast) {
    const ScopeColumn *found[2];
    const char *table = table_name(ast);
    size_t count = table ? find_columns(scope, ast, found) : 0;
    if (count)
        return !hive_type_is_nested(found[0]->value.type) && has_table(scope, table);
    return table && !has_alias(scope, table);
}

static bool fail_no_table(const HiveScope *scope, const char *table, Span span) {
    Suggestion suggestion = {.wanted = text_of(table)};
    Buffer tables = {0};
    const char *last = NULL;
    for (size_t i = 0; i < scope->columns.count; i++) {
        const char *known = scope->columns.at[i].table;
        if (!known || known == last)
            continue;
        suggestion_offer(&suggestion, known);
        buffer_printf(&tables, "%s%s", last ? ", " : "", known);
        last = known;
    }
    hive_fail(scope->context, span, "no table here is called \"%s\"", table);
    suggestion_hint(&suggestion, scope->context->err);
    if (last)
        error_hint(scope->context->err, "the tables here are: %s", buffer_string(&tables));
    buffer_free(&tables);
    return false;
}

static bool fail_no_column(const HiveScope *scope, const char *table, HiveWord name) {
    Error *err = scope->context->err;
    Suggestion suggestion = {.wanted = text_of(name.text)};
    Buffer names = {0};
    size_t count = 0;
    for (size_t i = 0; i < scope->columns.count; i++) {
        const ScopeColumn *column = &scope->columns.at[i];
        if (!is_in_table(column, table))
            continue;
        suggestion_offer(&suggestion, column->name);
        if (!column->is_virtual && count++ <= SHOWN_COLUMNS_MAX)
            buffer_printf(&names, "%s%s", count > 1 ? ", " : "",
                          count > SHOWN_COLUMNS_MAX ? "..." : column->name);
    }
    for (size_t i = 0; !table && i < scope->aliases.count; i++)
        suggestion_offer(&suggestion, scope->aliases.at[i].name);
    if (table)
        hive_fail(scope->context, name.span, "\"%s\" has no column \"%s\"", table, name.text);
    else
        hive_fail(scope->context, name.span, "column \"%s\" does not exist", name.text);
    suggestion_hint(&suggestion, err);
    if (strstr(name.text, "__inside__file") || strcmp(name.text, "input__file__name") == 0)
        error_hint(err, "only a table of files has it, and a subquery must select it");
    if (count)
        error_hint(err, "the columns are: %s", buffer_string(&names));
    buffer_free(&names);
    return false;
}

bool scope_fail_to_find(const HiveScope *scope, const HiveAst *ast) {
    const ScopeColumn *found[2];
    const char *table = ast->kind == HIVE_AST_DOT ? table_name(ast->args.at[0]) : NULL;
    if (find_columns(scope, ast, found) > 1) {
        hive_fail(scope->context, ast->span, "\"%s\" could be either of two columns",
                  ast->name.text);
        if (found[0]->table && found[1]->table && found[0]->table != found[1]->table)
            return error_hint(scope->context->err, "write %s.%s or %s.%s", found[0]->table,
                              ast->name.text, found[1]->table, ast->name.text);
        return error_hint(scope->context->err, "give one of them another name, with AS");
    }
    if (table && !has_table(scope, table))
        return fail_no_table(scope, table, ast->args.at[0]->span);
    return fail_no_column(scope, table, ast->name);
}

bool scope_expand_star(const HiveScope *scope, const HiveAst *star, Terms *out) {
    const char *table = star->name.text;
    if (!has_table(scope, table))
        return table ? fail_no_table(scope, table, star->name.span)
                     : hive_fail(scope->context, star->span, "\"*\" needs a FROM");
    for (size_t i = 0; i < scope->columns.count; i++) {
        const ScopeColumn *column = &scope->columns.at[i];
        if (is_in_table(column, table) && !column->is_virtual)
            ARENA_APPEND(scope->context->arena, out->at, out->count,
                         (Term){.column = column, .name = column->name, .span = star->span});
    }
    return schema_check_count(out->count, star->span, scope->context->err);
}
