/* query.h: resolves a query's names and types into plan nodes. Nothing is read or computed here. */
#pragma once

#include "base/map.h"
#include "hive/ast.h"
#include "hive/functions.h"
#include "planner/plan.h"

/* Column i of `node` holds a value of columns.at[i].type, in the form that hive_type.h gives. */
typedef struct HiveRelation {
    PlanNode *node;
    HiveColumns columns;
    size_t virtual_count; /* How many of the last columns "*" leaves out. */
} HiveRelation;

/* For one statement. Zero it, then set the first three. */
typedef struct HiveBinder {
    HiveContext context;

    /* Gives a table's rows: its columns, then its partition columns, then input__file__name and
     * block__offset__inside__file if it has them. Called once for each mention of a table. */
    bool (*scan_table)(void *data, const HiveTableName *name, HiveRelation *out, Error *err);
    void *data;

    Map bound; /* Of HiveRelation, by the address of what several INSERTs or mentions share. */
} HiveBinder;

/* A column that the query does not name is _c0, _c1 and so on, by its place. Two may have one name,
 * and one may be VOID. */
bool hive_bind_query(HiveBinder *binder, const HiveQuery *query, HiveRelation *out);

/* The same for an INSERT, where VALUES are each cast to the type of their column in `target`,
 * rather than to one that they share. The caller still checks the width and the types. */
bool hive_bind_inserted(HiveBinder *binder, const HiveQuery *query, HiveColumns target,
                        HiveRelation *out);

/* Column `index` of a relation, as an expression on its node. */
HiveExpr hive_relation_column(const HiveRelation *relation, size_t index, Span span, Arena *arena);
HiveExprs hive_relation_columns(const HiveRelation *relation, Span span, Arena *arena);
