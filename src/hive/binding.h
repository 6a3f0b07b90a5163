/* binding.h: what the files that bind a query share.
 * The columns of all the tables in one FROM are numbered in a row, as they were written. Every
 * expression of that SELECT is bound on those numbers, whatever order the joins are then made in.
 */
#pragma once

#include "hive/query.h"

/* The queries that one WITH has named so far. They hide those of any WITH around it. */
typedef struct NamedQueries {
    Map relations; /* Of HiveRelation. */
    const struct NamedQueries *outer;
} NamedQueries;

/* What a name can mean. */
typedef struct ScopeColumn {
    const char *table; /* May be NULL. */
    const char *name;
    HiveExpr value;
    bool is_virtual;  /* No star gives it. */
    bool needs_table; /* USING has merged it with another, which the bare name now means. */
} ScopeColumn;

typedef struct ScopeColumns {
    ScopeColumn *at;
    size_t count;
} ScopeColumns;

/* An expression as it was written, or a column that a star stood for, and its value. */
typedef struct Term {
    const HiveAst *ast;
    const ScopeColumn *column; /* If it is just that. */
    const char *name;
    HiveExpr value;
    Span span;
} Term;

typedef struct Terms {
    Term *at;
    size_t count;
    NameIndex names; /* Only a SELECT's results have this, and can be found by name. */
} Terms;

typedef struct HiveScope {
    const HiveContext *context;
    const char *clause; /* For messages, as in "WHERE". */
    ScopeColumns columns;
    NameIndex names; /* Of those, if hive_scope made it. */

    /* After GROUP BY or DISTINCT the columns can be reached only through `keys`. */
    const char *keyed_by;
    Map keys; /* Of Terms, by their hash. */

    /* Where aggregates are allowed: a group's bag, and each column as a field of its tuples. */
    const Expr *group_rows;
    ExprList row_fields;

    Terms aliases; /* The SELECT's own results, in HAVING and ORDER BY. */
    bool has_aliases_first;
} HiveScope;

/* bind_names.c */

/* Sets an ERROR_SCRIPT. Returns false. */
bool hive_fail(const HiveContext *context, Span span, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void scope_add_column(ScopeColumns *columns, ScopeColumn column, Arena *arena);

/* Those of `relation`, numbered from `first`. */
ScopeColumns scope_columns_of(const HiveRelation *relation, const char *table, size_t first,
                              Span span, Arena *arena);

/* One in which many names can be looked up. */
HiveScope hive_scope(const HiveContext *context, const char *clause, ScopeColumns columns);

/* The one column that `ast` names, or NULL. */
const ScopeColumn *scope_find(const HiveScope *scope, const HiveAst *ast);

/* Says why that found none. Returns false. */
bool scope_fail_to_find(const HiveScope *scope, const HiveAst *ast);

/* Whether a name, or the part before a dot, is that of a table and not of a column or an alias. */
bool scope_means_table(const HiveScope *scope, const HiveAst *ast);

/* Appends the columns that a star stands for, with no values yet. */
bool scope_expand_star(const HiveScope *scope, const HiveAst *star, Terms *out);

/* bind_terms.c */

Term term_of(const HiveScope *scope, const HiveAst *ast);

void scope_set_keys(HiveScope *scope, const char *keyed_by, Terms keys);

/* The first key that is the same expression as `term`, or NULL. */
const Term *scope_find_key(const HiveScope *scope, Term term);

/* Sets `found` to the one called `name`, or NULL. Fails if two that differ are. */
bool terms_find_name(const HiveScope *scope, Terms terms, HiveWord name, const Term **found);

/* bind_expression.c */

HiveExpr hive_bind_term(const HiveScope *scope, Term term);
HiveExpr hive_bind_expression(const HiveScope *scope, const HiveAst *ast);
const Expr *hive_bind_condition(const HiveScope *scope, const HiveAst *ast);
bool hive_ast_has_aggregate(const HiveAst *ast);

/* Keys that are equal exactly when `values` are: one for each, in order, then any more. */
bool hive_grouping_keys(const HiveContext *context, HiveExprs values, ExprList *keys);

/* bind_from.c */

typedef struct BoundFrom {
    struct JoinTree *tree;
    ScopeColumns columns;
} BoundFrom;

/* `from` may be NULL. */
bool hive_bind_from(HiveBinder *binder, const NamedQueries *named, const HiveFrom *from, Span span,
                    BoundFrom *out);
bool hive_bind_where(const HiveContext *context, BoundFrom *from, const HiveAst *condition);

/* Adds the columns that explode gives, as `view` names them. */
bool hive_bind_explode(const HiveContext *context, BoundFrom *from, const HiveFrom *view);

/* bind_select.c */

bool hive_bind_select(HiveBinder *binder, const NamedQueries *named, const HiveQuery *query,
                      HiveRelation *out);

/* Applies the ORDER BY and LIMIT of a query that is no SELECT. */
bool hive_bind_order_and_limit(const HiveContext *context, const HiveQuery *query,
                               HiveRelation *relation);

/* bind_query.c */

/* A subquery, under any new names for its columns. It is bound once, however often it is reached.
 */
bool hive_bind_subquery(HiveBinder *binder, const NamedQueries *named, const HiveQuery *query,
                        HiveRelation *out);
bool hive_rename_columns(const HiveContext *context, HiveWords names, HiveRelation *relation);

/* One row, whose one column means nothing. */
PlanNode *hive_one_row(Span span, Arena *arena);
