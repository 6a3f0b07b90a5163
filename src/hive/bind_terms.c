/* bind_terms.c: whether two expressions are the same, as a result and a key of GROUP BY may be. */
#include "data/compare.h"
#include "hive/binding.h"

Term term_of(const HiveScope *scope, const HiveAst *ast) {
    bool is_named = ast->kind == HIVE_AST_NAME || ast->kind == HIVE_AST_DOT;
    return (Term){ast, scope_find(scope, ast), is_named ? ast->name.text : NULL, .span = ast->span};
}

static bool same_name(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

static bool same_term(const HiveScope *scope, Term left, Term right) {
    if (left.column || right.column)
        return left.column == right.column;
    const HiveAst *a = left.ast, *b = right.ast;
    if (a->kind != b->kind || a->args.count != b->args.count || a->is_distinct != b->is_distinct ||
        !same_name(a->name.text, b->name.text) || !hive_type_equal(a->type, b->type) ||
        a->constant.type != b->constant.type ||
        (!value_is_null(a->constant) && !value_equal(a->constant, b->constant)))
        return false;
    for (size_t i = 0; i < a->args.count; i++)
        if (!same_term(scope, term_of(scope, a->args.at[i]), term_of(scope, b->args.at[i])))
            return false;
    return true;
}

/* Terms that are the same have the same hash. */
static uint64_t term_hash(const HiveScope *scope, Term term) {
    if (term.column)
        return (uintptr_t)term.column;
    const char *name = term.ast->name.text;
    uint64_t hash = hash_pair(term.ast->kind, name ? hash_bytes(name, strlen(name)) : 0);
    for (size_t i = 0; i < term.ast->args.count; i++)
        hash = hash_pair(hash, term_hash(scope, term_of(scope, term.ast->args.at[i])));
    return hash;
}

void scope_set_keys(HiveScope *scope, const char *keyed_by, Terms keys) {
    Arena *arena = scope->context->arena;
    scope->keyed_by = keyed_by;
    scope->keys = (Map){0};
    for (size_t i = 0; i < keys.count; i++) {
        uint64_t hash = term_hash(scope, keys.at[i]);
        Text key = {(const char *)&hash, sizeof hash};
        Terms *alike = map_get(&scope->keys, key);
        if (!alike)
            map_put(&scope->keys, key, alike = ARENA_NEW(arena, Terms), arena);
        ARENA_APPEND(arena, alike->at, alike->count, keys.at[i]);
    }
}

const Term *scope_find_key(const HiveScope *scope, Term term) {
    uint64_t hash = scope->keys.count ? term_hash(scope, term) : 0;
    const Terms *alike = map_get(&scope->keys, (Text){(const char *)&hash, sizeof hash});
    for (size_t i = 0; alike && i < alike->count; i++)
        if (same_term(scope, alike->at[i], term))
            return &alike->at[i];
    return NULL;
}

bool terms_find_name(const HiveScope *scope, Terms terms, HiveWord name, const Term **found) {
    *found = NULL;
    Positions alike = name_index_get(&terms.names, name.text);
    for (size_t i = 0; i < alike.count; i++) {
        const Term *term = &terms.at[alike.at[i]];
        if (!same_name(term->name, name.text))
            continue;
        if (*found && !same_term(scope, **found, *term))
            return hive_fail(scope->context, name.span, "two of the results are called \"%s\"",
                             name.text);
        *found = term;
    }
    return true;
}
