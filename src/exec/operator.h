/* operator.h: how a plan node runs.
 * Work happens in drives. In a drive one operator produces rows, and every worker pulls a split of
 * them at a time and pushes its batches through that worker's own Stages, as far as the operators
 * that hold their input. An Operator is the state that the workers share; the plan is read-only.
 * Order: a drive's splits are numbered in the order of their rows, and one worker does the whole of
 * a split. So an operator that must keep order needs only that number, never one for each row. */
#pragma once

#include "base/pool.h"
#include "base/turnstile.h"
#include "exec/meter.h"
#include "expr/evaluator.h"
#include "planner/plan.h"

typedef struct Operator Operator;

typedef struct Worker {
    Context context;
    size_t index;
    uint64_t ticket; /* The number of the split in hand, within this drive. */
    Gauge *gauges;
    Stopwatch watch; /* It has a gauge only in a drive that is timed. */
} Worker;

/* One worker's use of one input of an operator, for one drive. */
typedef struct Stage {
    Operator *op;
    size_t input;
    Worker *worker;
    Context *context;
    Evaluator *evaluator; /* Of the input's expressions. */
    void *state;          /* Zeroed at first, and `stage_size` long. */
    Arena arena;          /* Lasts as long as the stage. */
    Arena batch_arena;    /* These two are the operator's to use. */
    Buffer scratch;
    struct Stage **next;
    size_t next_count;
    Gauge *gauge;
} Stage;

/* Every function is optional. One that returns false has put the error in its context. */
typedef struct OperatorClass {
    size_t size, stage_size;
    bool holds_input; /* Nothing comes out until `produce`. */

    bool (*open)(Operator *op, Context *context); /* Once the scalars that it reads are known. */
    void (*start)(Stage *stage);
    bool (*push)(Stage *stage, const Batch *rows, const Batch *values);
    bool (*end_split)(Stage *stage);
    bool (*flush)(Stage *stage); /* When the worker has no more splits. */
    void (*stop)(Stage *stage);  /* Called after `start`, whatever has happened. */
    bool (*end_input)(Operator *op, size_t input, Context *context);

    /* After all input, every worker calls this to make rows, between `start` and `stop`. */
    bool (*produce)(Stage *stage);
    bool (*has_nothing_left)(const Operator *op); /* Then no stages are set up for `produce`. */
    void (*close)(Operator *op);                  /* Called whether or not it was opened. */
} OperatorClass;

/* The first member of each class's own struct. */
struct Operator {
    const OperatorClass *class;
    const PlanNode *node;
    Pool *pool;
    Budget *budget;
    Turnstile turns;                 /* Admits the splits of the current drive in order. */
    atomic_uint_fast64_t next_split; /* For `produce`. */
    atomic_bool is_satisfied;        /* It wants no more rows. */
    atomic_bool holds_all_input;     /* Set by a join whose table did not fit. */
    bool gives_key_order; /* Set by an aggregate that has done the work of the SORT after it. */
};

Operator *operator_new(const OperatorClass *class, const PlanNode *node, Pool *pool,
                       Budget *budget);
void operator_free(Operator *op);

/* Whether rows that come in by `input` can go on in the same drive. */
bool operator_streams(const Operator *op, size_t input);

/* The worker's time goes to this stage from now on. */
static inline void stage_take_clock(Stage *stage) {
    if (stage->worker->watch.gauge)
        stopwatch_switch(&stage->worker->watch, stage->gauge);
}

/* Hands a batch to the stages that follow. */
bool stage_emit(Stage *stage, const Batch *batch);

/* Hands on a block's rows, for as long as they are wanted. */
bool stage_emit_block(Stage *stage, Decoder *decoder, const Block *block);

/* For `produce`: whether to take another split, and the calls around each one that it takes. */
bool stage_wants_rows(const Stage *stage);
void stage_begin_split(Stage *stage, uint64_t ticket);
bool stage_end_split(Stage *stage);

/* The whole of `produce` for an operator that can make any of `count` splits by its number. */
bool stage_produce_splits(Stage *stage, size_t count,
                          bool (*emit_split)(Stage *stage, size_t split));

/* Waits until the earlier splits of the drive have passed this operator, and lets the next in. */
bool stage_wait_turn(Stage *stage);
bool stage_pass_turn(Stage *stage);

extern const OperatorClass load_operator, project_operator, unnest_operator, filter_operator,
    assert_operator, limit_operator, union_operator, sort_operator, spool_operator, join_operator,
    group_operator, aggregate_operator, scalar_operator, store_operator, stream_operator;

/* Whether the script asked for the order that a STORE's rows come in. */
bool store_is_sorted(const PlanNode *node);

bool store_commit(Operator *store, Context *context);
