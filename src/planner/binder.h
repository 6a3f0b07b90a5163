/* binder.h: resolves a script's names and types, statement by statement, into plan nodes.
 * Nothing is read or computed here. A statement that fails leaves the aliases as they were. */
#pragma once

#include "parser/ast.h"
#include "planner/plan.h"
#include "udf/python/python.h"

#define DEFAULT_LOADER_KEY "pig.default.load.func"
#define DEFAULT_STORER_KEY "pig.default.store.func"

typedef struct Relation {
    PlanNode *node;
    const Schema *schema; /* NULL if unknown, and then the node has one column of tuples. */
    const char *alias;
    bool hides_schema; /* Only from DESCRIBE. */
    bool follows_shuffle;
    Map nested_aliases; /* Of Expr, for DESCRIBE. */
} Relation;

typedef struct Binder {
    Arena *arena; /* Holds all that is bound, for as long as the aliases last. */
    const Environment *env;
    Error *err;
    bool is_only_checked; /* Under -c. */

    /* Called before each LOAD is bound, since it may read what an earlier STORE has yet to write.
     * It may give another location. */
    bool (*before_load)(void *data, const char **location, Span span, Error *err);
    void *data;
    PythonFiles *python;

    Map aliases;   /* Of Relation. */
    Map defines;   /* Of Statement. */
    Map scripts;   /* The REGISTER statements of files of functions, by namespace or "". */
    Map functions; /* Of Function: those in such files. */
    const Relation *previous;
    PlanNode **scalars;
    size_t scalar_count;
    Map scalars_by_node;
    Map name_indexes; /* Of wide schemas, by their address. */
    size_t inline_count;
    const Loader **loaders; /* Every one so far. */
    size_t loader_count;
} Binder;

/* Carries out an assignment, SPLIT, ASSERT, DEFINE or REGISTER. */
bool binder_declare(Binder *binder, const Statement *statement);

/* The node for a STORE. */
PlanNode *binder_store(Binder *binder, const Statement *statement);

/* The node that prints a relation, for DUMP and EXPLAIN. */
PlanNode *binder_dump(Binder *binder, const Statement *statement);

/* The line that DESCRIBE prints. */
bool binder_describe(Binder *binder, const Statement *statement, Buffer *out);

/* For -c, where a statement's inputs may be unknown: these check only what does not depend on them.
 */
bool binder_knows_function(Binder *binder, const AstName *name);
bool binder_knows_storer(Binder *binder, const Statement *statement);
bool binder_can_run(Binder *binder, const AstRelation *ast);
