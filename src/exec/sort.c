/* ORDER and RANK. With no keys, a sort just holds its input in order. */
#include "data/packed.h"
#include "exec/operator.h"
#include "exec/row_store.h"

#include <stdlib.h>

/* Under a larger limit, keeping the best rows is no quicker than sorting them all. */
enum { SPLIT_ROWS = 8 * BATCH_ROWS, TOP_LIMIT_MAX = 1 << 20 };

/* Where the ranks stand at the start of a split. */
typedef struct RankCount {
    size_t run_count, last_run_start;
} RankCount;

typedef struct Sort {
    Operator base;
    RowStore *store;
    Entries sorted;
    RankCount *ranks;
} Sort;

typedef struct SortStage {
    BatchStore columns;

    /* Under a limit, a worker keeps its best rows here, with their arrival in their keys. */
    Entries best;
    Arena best_records;
    Text cutoff; /* No row with a greater key can be wanted. */
    uint64_t row_count;
} SortStage;

static bool keeps_best(const PlanNode *node) {
    return node->limit > 0 && node->limit <= TOP_LIMIT_MAX;
}

static size_t best_capacity(const PlanNode *node) {
    return 2 * (size_t)node->limit + 2 * (size_t)BATCH_ROWS;
}

/* RANK's own column comes before the input's. */
static size_t first_column(const PlanNode *node) {
    return node->kind == PLAN_RANK;
}

static bool open_sort(Operator *op, Context *context) {
    ((Sort *)op)->store = row_store_new(op->pool);
    return true;
}

static void start(Stage *stage) {
    const PlanNode *node = stage->op->node;
    batch_store_init(&((SortStage *)stage->state)->columns, node->schema->count, node->usage,
                     &stage->arena);
}

static void make_key(Stage *stage, const Batch *keys, size_t row) {
    stage->scratch.length = 0;
    for (size_t i = 0; i < keys->width; i++)
        key_add(&stage->scratch, keys->columns[i][row], stage->op->node->orders[i]);
}

static SortEntry make_entry(Stage *stage, const Batch *rows, size_t row, Arena *arena) {
    size_t key_length = stage->scratch.length;
    row_pack(&stage->scratch, rows, row, &((SortStage *)stage->state)->columns,
             first_column(stage->op->node));
    return sort_entry(buffer_text(&stage->scratch), key_length, arena);
}

/* Keeps the first `limit` of the best rows, moved into `arena`. */
static void trim_best(Stage *stage, Arena *arena) {
    SortStage *state = stage->state;
    const PlanNode *node = stage->op->node;
    sort_entries(state->best.at, state->best.at + best_capacity(node), state->best.count);
    state->best.count = size_min(state->best.count, (size_t)node->limit);
    for (SortEntry *entry = state->best.at; entry < state->best.at + state->best.count; entry++) {
        const char *end = record_payload(entry->record);
        for (size_t i = 0; i < state->columns.used_count; i++)
            packed_read(&end, &state->best_records);
        *entry =
            sort_entry(text_between(entry->record->bytes, end), entry->record->key_length, arena);
        state->cutoff = record_key(entry->record);
    }
    arena_free(&state->best_records);
}

static void push_best(Stage *stage, const Batch *rows, const Batch *keys) {
    SortStage *state = stage->state;
    size_t capacity = best_capacity(stage->op->node);
    if (!state->best.at)
        state->best.at = arena_alloc(&stage->arena, 2 * capacity * sizeof(SortEntry));
    if (state->best.count + rows->count > capacity) {
        Arena kept = {0};
        trim_best(stage, &kept);
        state->best_records = kept;
    }
    for (size_t row = 0; row < rows->count; row++) {
        make_key(stage, keys, row);
        if (state->cutoff.length && key_compare(buffer_text(&stage->scratch), state->cutoff) > 0)
            continue;
        key_add_arrival(&stage->scratch, stage->context->split, state->row_count++);
        state->best.at[state->best.count++] = make_entry(stage, rows, row, &state->best_records);
    }
}

static bool push(Stage *stage, const Batch *rows, const Batch *keys) {
    if (keeps_best(stage->op->node)) {
        push_best(stage, rows, keys);
        return true;
    }
    RowStore *store = ((Sort *)stage->op)->store;
    Arena *arena = row_store_arena(store, stage->worker->index);
    SortEntry *entries =
        row_store_reserve(store, stage->worker->index, stage->context->split, rows->count);
    for (size_t row = 0; row < rows->count; row++) {
        make_key(stage, keys, row);
        entries[row] = make_entry(stage, rows, row, arena);
    }
    return true;
}

static bool flush(Stage *stage) {
    SortStage *state = stage->state;
    RowStore *store = ((Sort *)stage->op)->store;
    if (state->best.count) {
        trim_best(stage, row_store_arena(store, stage->worker->index));
        memcpy(row_store_reserve(store, stage->worker->index, 0, state->best.count), state->best.at,
               state->best.count * sizeof(SortEntry));
    }
    return true;
}

static void stop(Stage *stage) {
    arena_free(&((SortStage *)stage->state)->best_records);
}

static size_t split_count(const Sort *sort) {
    return (sort->sorted.count + SPLIT_ROWS - 1) / SPLIT_ROWS;
}

static inline void count_entry(const Sort *sort, size_t index, RankCount *count) {
    if (sort->base.node->inputs->exprs.count == 0 || sort->sorted.at[index].starts_run)
        *count = (RankCount){count->run_count + 1, index};
}

static void count_runs(void *argument, size_t split) {
    Sort *sort = argument;
    RankCount count = {0};
    for (size_t i = split * SPLIT_ROWS; i < size_min((split + 1) * SPLIT_ROWS, sort->sorted.count);
         i++)
        count_entry(sort, i, &count);
    sort->ranks[split + 1] = count;
}

static bool end_input(Operator *op, size_t input, Context *context) {
    Sort *sort = (Sort *)op;
    const PlanNode *node = op->node;
    sort->sorted = (node->inputs->exprs.count ? row_store_sort : row_store_list)(sort->store);
    if (node->kind != PLAN_RANK)
        return true;
    sort->ranks = NEW_ARRAY(RankCount, split_count(sort) + 1);
    pool_for_each(op->pool, split_count(sort), count_runs, sort);
    for (RankCount *count = sort->ranks + 1; count <= sort->ranks + split_count(sort); count++)
        *count = (RankCount){count[-1].run_count + count->run_count,
                             size_max(count[-1].last_run_start, count->last_run_start)};
    return true;
}

static bool emit_split(Stage *stage, size_t split) {
    const Sort *sort = (Sort *)stage->op;
    const PlanNode *node = sort->base.node;
    BatchStore *out = &((SortStage *)stage->state)->columns;
    Value *ranks = sort->ranks ? out->columns[0] : NULL;
    RankCount count = ranks ? sort->ranks[split] : (RankCount){0};
    size_t end = size_min((split + 1) * SPLIT_ROWS, sort->sorted.count), first = first_column(node);
    for (size_t index = split * SPLIT_ROWS; index < end;) {
        arena_reset(&stage->batch_arena);
        out->batch.count = size_min(BATCH_ROWS, end - index);
        for (size_t row = 0; row < out->batch.count; row++, index++) {
            entries_prefetch(sort->sorted, index);
            row_unpack(record_payload(sort->sorted.at[index].record), out, row, first,
                       node->schema->count - first, &stage->batch_arena);
            if (ranks) {
                count_entry(sort, index, &count);
                ranks[row] = value_long(
                    (int64_t)(node->is_dense ? count.run_count : count.last_run_start + 1));
            }
        }
        if (!stage_emit(stage, &out->batch))
            return false;
    }
    return true;
}

static bool produce(Stage *stage) {
    start(stage);
    return stage_produce_splits(stage, split_count((Sort *)stage->op), emit_split);
}

static void close_sort(Operator *op) {
    row_store_free(((Sort *)op)->store);
    free(((Sort *)op)->ranks);
}

const OperatorClass sort_operator = {sizeof(Sort),       sizeof(SortStage),  .holds_input = true,
                                     .open = open_sort,  .start = start,     .push = push,
                                     .flush = flush,     .stop = stop,       .end_input = end_input,
                                     .produce = produce, .close = close_sort};
