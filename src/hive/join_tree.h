/* join_tree.h: the tables of one FROM, and where among them each condition is best tested.
 * SQL says which rows are wanted, not how to find them. So a condition goes down to the lowest
 * table or join that has its columns, an equality between two sides becomes a join's key, and
 * inner joins are made in an order that avoids crossing tables which a third would connect.
 * Expressions here use the column numbers of the whole FROM (binding.h). */
#pragma once

#include "planner/plan.h"

typedef struct Condition {
    const Expr *test;
    const Expr *sides[2]; /* If it holds just when these are equal keys, and not null. */
} Condition;

typedef struct Conditions {
    Condition *at;
    size_t count;
} Conditions;

typedef enum JoinTreeKind { TREE_TABLE, TREE_INNER, TREE_OUTER, TREE_EXPLODE } JoinTreeKind;

typedef struct JoinTree {
    JoinTreeKind kind;
    Span span;
    size_t first, end; /* Its columns. */
    struct JoinTree **inputs;
    size_t input_count;
    PlanNode *table;
    const Expr *bag;  /* What is exploded. */
    bool is_kept[2];  /* For each input of an outer join. */
    Conditions on;    /* Which rows of a join's inputs match. */
    ExprList filters; /* Which of its own rows stay. */
} JoinTree;

JoinTree *join_tree_of_table(PlanNode *table, size_t first, Span span, Arena *arena);

/* These take over their inputs, whose columns must follow one another. */
JoinTree *join_tree_join(JoinTree *left, JoinTree *right, const bool is_kept[2], Conditions on,
                         Span span, Arena *arena);
JoinTree *join_tree_explode(JoinTree *input, const Expr *bag, Span span, Arena *arena);

void join_tree_filter(JoinTree *tree, Condition condition, Arena *arena);

/* Its column 0 is the tree's `first`. */
PlanNode *join_tree_plan(const JoinTree *tree, Arena *arena);

/* Whether all the columns that `expr` reads are the tree's. */
bool join_tree_has_columns(const JoinTree *tree, const Expr *expr);
