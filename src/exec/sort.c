/* ORDER and RANK. */
#include "exec/holder.h"

/* Under a larger limit, keeping the best rows is no quicker than sorting them all. */
enum { TOP_LIMIT_MAX = 1 << 16 };

/* Where the ranks stand after some rows. */
typedef struct Ranking {
    size_t row_count, run_count, last_run_start;
} Ranking;

typedef struct Sort {
    Holder base;
    Ranking ranking; /* Only the worker whose turn it is may touch this. */
} Sort;

typedef struct SortStage {
    HolderStage base;
    KeptColumns kept;
    size_t *key_places;  /* Of the row in hand. */
    size_t **own_places; /* For each column of the input that is also a key, one of those. */

    /* Under a limit, a worker keeps only its best rows, in its scratch buffer. */
    size_t best_count;
    Buffer cutoff; /* No later row is wanted unless its key is less. */
} SortStage;

static void start(Stage *stage) {
    const PlanNode *node = stage->op->node;
    SortStage *state = stage->state;
    size_t first = plan_first_column(node, 0);
    batch_store_init_fitted(&state->base.output, node->schema->count, node->usage, &stage->arena);
    state->kept =
        kept_columns(&state->base.output, first, node->schema->count - first, &stage->arena);
    state->base.range.rows.budget = stage->op->budget;
    ExprList keys = node->inputs->exprs;
    state->key_places = ARENA_ARRAY(&stage->arena, size_t, keys.count);
    state->own_places = ARENA_ARRAY(&stage->arena, size_t *, node->schema->count);
    for (size_t k = 0; k < keys.count; k++)
        if (keys.at[k]->kind == EXPR_COLUMN)
            state->own_places[keys.at[k]->index] = &state->key_places[k];
}

static inline void add_values(const SortStage *state, const Batch *rows, size_t row, Buffer *out) {
    for (size_t i = 0; i < state->kept.count; i++) {
        size_t column = state->kept.sources[i];
        if (state->own_places[column])
            packed_add_again(out, rows->columns[column][row], *state->own_places[column]);
        else
            packed_add(out, rows->columns[column][row]);
    }
}

/* Returns how many rows were before the cutoff, and so were added. */
static size_t add_rows(Stage *stage, const Batch *rows, const Batch *keys, Buffer *out) {
    const SortStage *state = stage->state;
    const KeyOrder *orders = stage->op->node->orders;
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        size_t start = stored_row_begin(out);
        for (size_t i = 0; i < keys->width; i++)
            state->key_places[i] = stored_row_add_key(out, keys->columns[i][row], orders[i]);
        Text key = stored_row_end_key(out, start);
        if (state->cutoff.length && key_compare(key, buffer_text(&state->cutoff)) >= 0) {
            out->length = start;
            continue;
        }
        add_values(state, rows, row, out);
        stored_row_end(out, start, stage->context->split);
        count++;
    }
    return count;
}

/* Copies the first of the best rows to `out`. */
static void copy_best(Stage *stage, Buffer *out) {
    SortStage *state = stage->state;
    RowList *best = &state->base.range.rows;
    row_list_clear(best);
    row_list_add(best, buffer_text(&stage->scratch));
    row_list_sort(best);
    state->best_count = size_min(best->count, (size_t)stage->op->node->limit);
    for (size_t i = 0; i < state->best_count; i++)
        buffer_add_text(out, stored_row_bytes(stored_row_of(best->at[i])));
}

static void trim_best(Stage *stage) {
    SortStage *state = stage->state;
    Buffer kept = {.budget = stage->op->budget};
    copy_best(stage, &kept);
    state->cutoff.length = 0;
    buffer_add_text(&state->cutoff,
                    record_key(state->base.range.rows.at[state->best_count - 1].record));
    buffer_free(&stage->scratch);
    stage->scratch = kept;
}

static bool push(Stage *stage, const Batch *rows, const Batch *keys) {
    SortStage *state = stage->state;
    int64_t limit = stage->op->node->limit;
    if (limit <= 0 || limit > TOP_LIMIT_MAX) {
        add_rows(stage, rows, keys, holder_lane(stage));
        return holder_settle(stage);
    }
    state->best_count += add_rows(stage, rows, keys, &stage->scratch);
    if (state->best_count > 2 * (size_t)limit + BATCH_ROWS)
        trim_best(stage);
    return true;
}

static bool flush(Stage *stage) {
    if (((SortStage *)stage->state)->best_count)
        copy_best(stage, holder_lane(stage));
    return true;
}

static void stop(Stage *stage) {
    SortStage *state = stage->state;
    holder_stop(stage);
    buffer_free(&state->cutoff);
}

/* Gives the rank of the next row. */
static inline size_t rank_row(const PlanNode *node, SortEntry entry, Ranking *ranking) {
    if (entry.starts_run || node->inputs->exprs.count == 0) {
        ranking->run_count++;
        ranking->last_run_start = ranking->row_count;
    }
    ranking->row_count++;
    return node->is_dense ? ranking->run_count : ranking->last_run_start + 1;
}

/* Learns where the ranks stand from the range before, and tells the range after. */
static bool pass_ranking(Stage *stage, const RowList *rows, Ranking *before) {
    Sort *sort = (Sort *)stage->op;
    Ranking own = {0};
    for (size_t i = 0; i < rows->count; i++)
        rank_row(stage->op->node, rows->at[i], &own);
    if (!stage_wait_turn(stage))
        return false;
    *before = sort->ranking;
    sort->ranking =
        (Ranking){before->row_count + own.row_count, before->run_count + own.run_count,
                  own.run_count ? before->row_count + own.last_run_start : before->last_run_start};
    return stage_pass_turn(stage);
}

static bool emit_range(Stage *stage, size_t number) {
    const PlanNode *node = stage->op->node;
    SortStage *state = stage->state;
    const RowList *rows = holder_read(stage, number);
    Batch *batch = &state->base.output.batch;
    Value *ranks = node->kind == PLAN_RANK ? state->base.output.columns[0] : NULL;
    Ranking ranking = {0};
    if (!rows || (ranks && !pass_ranking(stage, rows, &ranking)))
        return false;
    const char *packed[BATCH_ROWS];
    for (size_t index = 0; index < rows->count;) {
        arena_reset(&stage->batch_arena);
        batch->count = size_min(state->base.output.capacity, rows->count - index);
        for (size_t row = 0; row < batch->count; row++, index++) {
            row_list_prefetch(rows, index);
            packed[row] = record_payload(rows->at[index].record);
            if (ranks)
                ranks[row] = value_long((int64_t)rank_row(node, rows->at[index], &ranking));
        }
        kept_columns_unpack(state->kept, packed, batch->count, &stage->batch_arena);
        if (!stage_emit(stage, batch))
            return false;
    }
    return true;
}

static bool produce(Stage *stage) {
    return holder_produce(stage, emit_range);
}

const OperatorClass sort_operator = {
    sizeof(Sort),        sizeof(SortStage),    .holds_input = true,
    .open = holder_open, .start = start,       .push = push,
    .flush = flush,      .stop = stop,         .end_input = holder_end_input,
    .produce = produce,  .close = holder_close};
