/* bind.h: what the binder's files share. */
#pragma once

#include "planner/binder.h"

/* Where an expression's names are looked up: a relation's row, or a tuple of a bag in it. */
typedef struct Scope {
    Binder *binder;
    const Schema *schema;
    const Expr *row; /* The tuple that holds the fields; NULL where they are the columns. */
    Map aliases;     /* Of a nested block, as Expr. */
    struct Scope *outer;
    ExprList arguments; /* Of the bag expression that this is the body of: the bag, then what the
                           body takes from outer scopes. */
} Scope;

/* Sets an ERROR_SCRIPT. Returns NULL. */
void *bind_fail(Binder *binder, Span span, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* bind_names.c */
Scope scope_of_relation(Binder *binder, const Relation *relation, Span span);
Scope scope_of_bag(Scope *outer, const Expr *bag);
const Expr *scope_field(const Scope *scope, size_t index, Span span);
const Expr *scope_row(const Scope *scope, Span span);
const Relation *find_relation(Binder *binder, const AstName *name);
const Relation *require_relation(Binder *binder, const AstName *name);
const Expr *bind_reference(Scope *scope, const AstExpr *ast);
const Expr *bind_dot(Scope *scope, const AstExpr *ast);

/* Appends what `ast` stands for: several expressions for a star or range, or a spread. */
bool bind_items(Scope *scope, const AstExpr *ast, ExprList *out);

/* bind_expr.c */
const Expr *bind_expr(Scope *scope, const AstExpr *ast);
const Expr *bind_condition(Scope *scope, const AstExpr *ast);
const Expr *bind_count(Scope *scope, const AstExpr *ast);

/* `expr` as a `type`, if it is one or is untyped; `use` finishes "... cannot be". */
const Expr *require_type(Binder *binder, const Expr *expr, Type type, const char *use);

/* bind_call.c */
const Expr *bind_call(Scope *scope, const AstExpr *ast);
const Expr *bind_builtin(Binder *binder, const char *name, ExprList args, Span span);

/* What USING or a call means by `function`, once DEFINE is taken into account. */
AstFunction resolve_define(const Binder *binder, AstFunction function);

/* bind_types.c: the type that can hold both, if there is one; and a value as AS describes it. */
bool common_type(const Field *a, const Field *b, Field *common, Arena *arena);
const Expr *apply_as(Binder *binder, const Expr *expr, const Field *as, Span span);

/* bind_relation.c */
const Relation *bind_relation(Binder *binder, const AstRelation *ast, const char *alias);

/* Evaluates `items` on `input`. If one is a spread, the result has no schema. */
Relation *relation_project(Binder *binder, const PlanNode *like, PlanNode *input, ExprList items);
Relation *relation_of(Binder *binder, PlanNode *node, const Schema *schema);

/* The rows that `node` gets from `loader`, under any AS of `ast`. */
Relation *relation_of_loader(Binder *binder, const AstRelation *ast, PlanNode *node,
                             const Loader *loader);

/* A relation's fields where its columns start at `first` of some node's, each named "alias::name"
 * if `alias` is given. */
void add_relation_items(Binder *binder, const Relation *relation, size_t first, const char *alias,
                        Span span, ExprList *out);
bool bind_sort_keys(Scope *scope, const AstRelation *ast, ExprList *keys, const KeyOrder **orders);

/* bind_keyed.c: groups `count` inputs, each on its `keys`. */
Relation *relation_group(Binder *binder, const Relation *inputs, ExprList *keys, size_t count,
                         const PlanNode *like);

/* Each is given its bound inputs, and a node with the span and alias for those that it makes. */
typedef Relation *BindOperator(Binder *binder, const AstRelation *ast, const Relation *inputs,
                               const PlanNode *like);
BindOperator bind_foreach, bind_group, bind_cube, bind_join, bind_union, bind_stream;

/* binder.c */
AstFunction storage_or_default(Binder *binder, AstFunction function, const char *key);
StorageSpec *bind_storage(Binder *binder, const char *location, Span location_span,
                          AstFunction function, const Schema *schema, Span span);

/* bind_folders.c */

/* After a failure to bind on `inputs`: whether any of them has gained columns, for another try. */
bool add_folder_columns(Binder *binder, Relation *inputs, size_t count);
