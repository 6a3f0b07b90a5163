/* step.h: the inside of an evaluator, for the files that hold its kernels.
 * Each expression node has a Step with a column of results. A kernel fills that column for the rows
 * that it is asked for, and asks its arguments for no more, so a branch that is not taken is not
 * evaluated. After a failure kernels carry on with nulls; the evaluator checks once at the end. */
#pragma once

#include "data/member_index.h"
#include "expr/evaluator.h"

typedef struct Rows {
    const RowIndex *at;
    size_t count;
} Rows;

typedef struct Step Step;

typedef struct Kernel {
    void (*run)(Step *step, Rows rows);
    void (*start)(Step *step); /* Optional, as is `end`: they make and release `state`. */
    void (*end)(Step *step);
    bool splits_rows; /* It runs its arguments on some of the rows, and needs `row_lists`. */
} Kernel;

struct Step {
    const Expr *expr;
    Evaluator *evaluator;
    Step **args;
    Evaluator *body;
    Value *results;      /* As long as the batch, at least. NULL for a column or a null. */
    RowIndex *row_lists; /* Room for two, each of the evaluator's `column_length`. */
    void *state;
    uint64_t complete_batch; /* The last batch for which every row was computed. */

    size_t reader_count;
    size_t column;       /* The number of `results` among the evaluator's, from 1. */
    bool is_placed;      /* It has that number, if it needs one. */
    bool is_lent;        /* Other branches of a long chain use the same column. */
    size_t filled_count; /* Of a constant. */
};

struct Evaluator {
    Context *context;
    const Batch *input;
    Arena *arena; /* For results. A body uses its parent's. */
    Buffer scratch;
    MemberIndexes members; /* Of the batch in hand. */

    Arena own_arena, lasting, column_arena;
    size_t column_count, column_length, batch_rows;
    Map steps; /* By expression. */
    Step **outputs;
    Batch output;
    uint64_t batch_number;
    RowIndex *every_row;
};

/* A column that is right for `rows`, at least. */
const Value *step_run(Step *step, Rows rows);

/* Loops `row` over the numbers in a Rows. */
#define FOR_EACH_ROW(row, rows)                                                                    \
    for (size_t next_ = 0, row; next_ < (rows).count && (row = (rows).at[next_], true); next_++)

extern const Kernel cast_kernel, negate_kernel, arithmetic_kernel, wall_clock_kernel;
extern const Kernel compare_kernel, junction_kernel, not_kernel, is_null_kernel, in_kernel,
    if_kernel;
extern const Kernel field_kernel, lookup_kernel, tuple_kernel, spread_kernel, call_kernel,
    flatten_kernel, sort_key_kernel;
extern const Kernel aggregate_kernel, bag_filter_kernel, bag_map_kernel, bag_sort_kernel,
    bag_limit_kernel, bag_cross_kernel;
