/* halves.h: an operator that must see the rows of many tasks, as two pieces of plan.
 * Both are made of the ordinary operators. Every expression is evaluated in the first half only, so
 * a random key or a warning happens once. */
#pragma once

#include "planner/plan.h"

typedef struct Half {
    PlanNode *node; /* Its usage says which of its columns travel. */
    ExprList keys;  /* Those of its columns that the rows are dealt by. */
} Half;

/* What a task does to the rows of `input` before it sends them along `edge`. */
Half first_half(PlanEdge edge, PlanNode *input, Arena *arena);

/* Gives the rows of `node`. Each of `inputs` has the columns of its first half, except where a JOIN
 * streams rows past a broadcast: then `whole_input` says which that is, and is otherwise SIZE_MAX.
 * `ranks_before` is added to a RANK's numbers. */
PlanNode *second_half(const PlanNode *node, PlanNode *const *inputs, size_t whole_input,
                      int64_t ranks_before, Arena *arena);

/* A row with no columns for each rank that the second half of a RANK would use up. */
PlanNode *ranks_used(const PlanNode *rank, PlanNode *input, Arena *arena);
