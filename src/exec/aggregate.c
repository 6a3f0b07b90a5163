/* Hash aggregation, and DISTINCT, which is that with nothing to fold.
 * Each worker folds rows into a private table, and moves the groups to its backlog when that is
 * full. While the table would save no work, rows go straight there. At the end any worker folds one
 * part of all the backlogs, which fits in the cache. A part that grows is folded on the way too, so
 * memory follows the number of groups, not of rows.
 * If the backlogs outgrow the budget, their groups go to a row store, and each range of that is
 * folded at the end. They go by their hash or, if they are to be sorted next, by their keys, which
 * saves spilling them a second time. */
#include "data/compare.h"
#include "exec/folding.h"
#include "exec/operator.h"
#include "exec/row_store.h"

#include <stdlib.h>

/* How a worker takes its rows. The data may change, so it tries a large table now and then. */
typedef enum Method {
    METHOD_LARGE_TABLE,
    METHOD_SMALL_TABLE, /* Only neighbours share a group. */
    METHOD_NO_TABLE,
} Method;

enum { LARGEST_BYTES = 48 << 20, LARGE_BYTES = 8 << 20, SMALL_BYTES = 256 << 10 };
enum { ROWS_BETWEEN_TRIES = 16 << 20, BUDGET_SHARE = 32 };

/* A shelf is folded when it is several times as large as any has been after that. */
enum { FOLDED_SHELF_MIN = 4 << 20, FOLDED_SHELF_FACTOR = 4 };

enum { SPLIT_BYTES_MIN = 16 << 10 };

/* What a worker keeps from one input to the next. */
typedef struct Lane {
    Backlog *backlog;
    Folding *folding; /* By the final keys. */
    size_t counted_size, shelf_size_max, next_shelf;
    Error err; /* Of its last spill. */
} Lane;

typedef struct Aggregation {
    Operator base;
    Lane *lanes;
    atomic_size_t size; /* Of their backlogs. */
    atomic_bool is_spilling;
    RowStore *spilled;
    bool spills_by_key;
} Aggregation;

typedef struct AggregateStage {
    Folding *folding;
    Method method;
    size_t row_count, run_count; /* In the table. A run is of neighbours that share a group. */
    size_t rows_until_try;
    Evaluator *final_keys;
    BatchStore keys, output;
    Range range;
} AggregateStage;

static bool is_sorted_next(const PlanNode *node) {
    const PlanNode *next = node->consumer_count == 1 ? node->consumers->node : NULL;
    return next && next->is_implied && next->limit < 0 &&
           next->inputs->exprs.count == plan_final_key_count(node);
}

static bool open_aggregation(Operator *op, Context *context) {
    Aggregation *aggregation = (Aggregation *)op;
    aggregation->lanes = NEW_ARRAY(Lane, pool_size(op->pool));
    aggregation->spilled = row_store_new(ARRANGE_TOGETHER, op->pool, context);
    aggregation->spills_by_key = is_sorted_next(op->node);
    return true;
}

static Lane *lane_of(const Stage *stage) {
    return &((Aggregation *)stage->op)->lanes[stage->worker->index];
}

static Backlog *backlog_of(const Stage *stage) {
    Lane *lane = lane_of(stage);
    if (!lane->backlog)
        lane->backlog = backlog_new(stage->op->node->input_count + 1, stage->op->budget);
    return lane->backlog;
}

static Folding *lane_folding(const Operator *op, Lane *lane) {
    if (!lane->folding)
        lane->folding = folding_new(op->node, plan_final_key_count(op->node), op->budget);
    return lane->folding;
}

static size_t worker_share(const Operator *op) {
    return budget_limit(op->budget) / BUDGET_SHARE / pool_size(op->pool);
}

static void start(Stage *stage) {
    AggregateStage *state = stage->state;
    const PlanNode *node = stage->op->node;
    state->folding = folding_new(node, node->key_count, stage->op->budget);
    if (node->final_keys.count) {
        state->final_keys = evaluator_new(node->final_keys, stage->context);
        batch_store_init(&state->keys, node->key_count, &usage_whole, &stage->arena);
    }
}

static void stop(Stage *stage) {
    AggregateStage *state = stage->state;
    folding_free(state->folding);
    evaluator_free(state->final_keys);
    range_free(&state->range);
}

static void store_group(Buffer *out, const GroupTable *table, const GroupEntry *entry,
                        size_t *key_places) {
    size_t start = key_places ? stored_row_begin(out) : stored_row_begin_hashed(out, entry->hash);
    size_t placed_count = key_places ? table->key_count : 0;
    for (size_t k = 0; k < placed_count; k++)
        key_places[k] = stored_row_add_key(out, entry->values[k], KEY_GROUPED);
    stored_row_end_key(out, start);
    packed_add(out, value_long((int64_t)entry->first_split));
    for (size_t k = 0; k < placed_count; k++)
        packed_add_again(out, entry->values[k], key_places[k]);
    for (size_t i = placed_count; i < table->width; i++)
        packed_add(out, entry->values[i]);
    stored_row_end(out, start, 0);
}

static bool spill_groups(const Aggregation *aggregation, size_t worker, GroupTable *table,
                         Error *err) {
    RowStore *store = aggregation->spilled;
    size_t *key_places = aggregation->spills_by_key ? NEW_ARRAY(size_t, table->key_count) : NULL;
    bool ok = true;
    for (size_t row = 0; ok && row < table->count; row++) {
        store_group(row_store_lane(store, worker), table, table->entries[row], key_places);
        ok = (table->count - 1 - row) % BATCH_ROWS || row_store_settle(store, worker, err);
    }
    free(key_places);
    group_table_clear(table);
    return ok;
}

static bool spill_backlog(const Aggregation *aggregation, size_t worker, Error *err) {
    Lane *lane = &aggregation->lanes[worker];
    Folding *folding = lane_folding(&aggregation->base, lane);
    bool ok = true;
    for (size_t shelf = 0; ok && shelf < BACKLOG_SHELVES; shelf++) {
        Arena old = backlog_renew(lane->backlog, shelf);
        for (size_t i = 0; i < SHELF_PARTS; i++) {
            folding_take_part(folding, lane->backlog, shelf * SHELF_PARTS + i);
            ok = ok && spill_groups(aggregation, worker, &folding->table, err);
        }
        arena_free(&old);
    }
    return ok;
}

/* Puts by up to a batch of a table's groups, with `keys` in place of their own if that is given. */
static void put_groups(Backlog *backlog, Folding *folding, size_t first, const Batch *keys) {
    const GroupTable *table = &folding->table;
    Buffer *out = &backlog->batch;
    for (size_t row = 0; row < size_min(BATCH_ROWS, table->count - first); row++) {
        const GroupEntry *entry = table->entries[first + row];
        folding->hashes[row] = entry->hash;
        packed_add(out, value_long((int64_t)entry->first_split));
        for (size_t k = 0; keys && k < keys->width; k++)
            packed_add(out, keys->columns[k][row]);
        for (size_t i = keys ? table->key_count : 0; i < table->width; i++)
            packed_add(out, entry->values[i]);
        backlog_end_row(backlog);
    }
    if (keys)
        batch_hash(keys, keys->width, folding->hashes);
    backlog_end_batch(backlog, KIND_STATES, folding->hashes);
}

/* Shelves are alike, so one that does not shrink spares the others the attempt. */
static void fold_next_shelf(const Operator *op, Lane *lane) {
    size_t shelf = lane->next_shelf++ % BACKLOG_SHELVES;
    const Arena *arena = &lane->backlog->shelves[shelf].arena;
    if (arena_used(arena) <= size_max(lane->shelf_size_max, FOLDED_SHELF_MIN))
        return;
    Folding *folding = lane_folding(op, lane);
    Arena old = backlog_renew(lane->backlog, shelf);
    for (size_t i = 0; i < SHELF_PARTS; i++) {
        folding_take_part(folding, lane->backlog, shelf * SHELF_PARTS + i);
        for (size_t first = 0; first < folding->table.count; first += BATCH_ROWS)
            put_groups(lane->backlog, folding, first, NULL);
        group_table_clear(&folding->table);
    }
    arena_free(&old);
    lane->shelf_size_max = size_max(lane->shelf_size_max, FOLDED_SHELF_FACTOR * arena_used(arena));
}

/* After each batch that is put by. */
static bool settle_backlog(Stage *stage) {
    Aggregation *aggregation = (Aggregation *)stage->op;
    Lane *lane = lane_of(stage);
    if (aggregation->is_spilling)
        return lane->backlog->size < worker_share(stage->op) ||
               spill_backlog(aggregation, stage->worker->index, &stage->context->err);
    fold_next_shelf(stage->op, lane);
    aggregation->size += lane->backlog->size - lane->counted_size;
    lane->counted_size = lane->backlog->size;
    if (!budget_allows(stage->op->budget, aggregation->size))
        aggregation->is_spilling = true;
    return true;
}

static bool flush(Stage *stage) {
    AggregateStage *state = stage->state;
    GroupTable *table = &state->folding->table;
    for (size_t first = 0; first < table->count; first += BATCH_ROWS) {
        const Batch *keys = NULL;
        if (state->final_keys) {
            folding_read(state->folding, first, &state->keys);
            if (!(keys = evaluator_run(state->final_keys, &state->keys.batch)))
                return false;
        }
        put_groups(backlog_of(stage), state->folding, first, keys);
        if (!settle_backlog(stage))
            return false;
    }
    group_table_clear(table);
    state->row_count = state->run_count = 0;
    return true;
}

static bool put_rows(Stage *stage, const Batch *rows) {
    const AggregateStage *state = stage->state;
    const PlanNode *node = stage->op->node;
    const Batch *keys = state->final_keys ? evaluator_run(state->final_keys, rows) : rows;
    if (!keys)
        return false;
    size_t key_count = plan_final_key_count(node);
    Backlog *backlog = backlog_of(stage);
    Buffer *out = &backlog->batch;
    Value split = value_long((int64_t)stage->context->split);
    for (size_t row = 0; row < rows->count; row++) {
        packed_add(out, split);
        for (size_t k = 0; k < key_count; k++)
            packed_add(out, keys->columns[k][row]);
        for (size_t i = node->key_count; i < rows->width; i++)
            packed_add(out, rows->columns[i][row]);
        backlog_end_row(backlog);
    }
    batch_hash(keys, key_count, state->folding->hashes);
    backlog_end_batch(backlog, folding_kind(node, stage->input), state->folding->hashes);
    return settle_backlog(stage);
}

/* If one run in ten has found its group already, a few times the room will hold most groups. */
static bool has_room(const Stage *stage) {
    const AggregateStage *state = stage->state;
    const GroupTable *table = &state->folding->table;
    size_t most = state->method == METHOD_SMALL_TABLE        ? SMALL_BYTES
                  : 10 * table->count < 9 * state->run_count ? LARGEST_BYTES
                                                             : LARGE_BYTES;
    return arena_used(&table->arena) < size_min(worker_share(stage->op), most);
}

static bool flush_full_table(Stage *stage) {
    AggregateStage *state = stage->state;
    GroupTable *table = &state->folding->table;
    bool was_large = state->method == METHOD_LARGE_TABLE;
    state->method = 3 * table->count < 2 * state->run_count   ? METHOD_LARGE_TABLE
                    : 3 * table->count < 2 * state->row_count ? METHOD_SMALL_TABLE
                                                              : METHOD_NO_TABLE;
    if (!flush(stage))
        return false;
    if (was_large && state->method != METHOD_LARGE_TABLE) {
        state->rows_until_try = ROWS_BETWEEN_TRIES;
        group_table_free(table);
    }
    return true;
}

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    AggregateStage *state = stage->state;
    state->rows_until_try -= size_min(state->rows_until_try, values->count);
    if (state->method == METHOD_NO_TABLE)
        return put_rows(stage, values);
    Folding *folding = state->folding;
    folding_add(folding, folding_kind(stage->op->node, stage->input), values,
                stage->context->split);
    size_t run_count = 1;
    for (size_t row = 1; row < values->count; row++)
        run_count += folding->groups[row] != folding->groups[row - 1];
    state->run_count += run_count;
    state->row_count += values->count;
    return has_room(stage) || flush_full_table(stage);
}

/* Not sooner, since a split's states are folded before its other rows, and so must be earlier. */
static bool end_split(Stage *stage) {
    AggregateStage *state = stage->state;
    if (!state->rows_until_try)
        state->method = METHOD_LARGE_TABLE;
    return true;
}

static void spill_lane(void *argument, size_t index) {
    const Aggregation *aggregation = argument;
    if (aggregation->lanes[index].backlog)
        spill_backlog(aggregation, index, &aggregation->lanes[index].err);
}

static bool end_input(Operator *op, size_t input, Context *context) {
    Aggregation *aggregation = (Aggregation *)op;
    if (input + 1 < op->node->input_count || !aggregation->is_spilling)
        return true;
    op->gives_key_order = aggregation->spills_by_key;
    pool_for_each(op->pool, pool_size(op->pool), spill_lane, op);
    for (size_t i = 0; i < pool_size(op->pool); i++) {
        if (aggregation->lanes[i].err.kind) {
            context->err = aggregation->lanes[i].err;
            return false;
        }
    }
    return row_store_seal(aggregation->spilled, &context->err);
}

static bool emit_groups(Stage *stage, Folding *folding) {
    BatchStore *out = &((AggregateStage *)stage->state)->output;
    for (size_t first = 0; first < folding->table.count; first += out->capacity) {
        folding_read(folding, first, out);
        if (!stage_emit(stage, &out->batch))
            return false;
    }
    group_table_clear(&folding->table);
    return true;
}

static size_t split_count(const Aggregation *aggregation) {
    return size_min(aggregation->size / SPLIT_BYTES_MIN + 1, BACKLOG_PARTS);
}

static bool emit_parts(Stage *stage, size_t number) {
    const Aggregation *aggregation = (Aggregation *)stage->op;
    Folding *folding = lane_folding(stage->op, lane_of(stage));
    for (size_t part = number; part < BACKLOG_PARTS; part += split_count(aggregation)) {
        for (size_t i = 0; i < pool_size(stage->op->pool); i++) {
            Backlog *backlog = aggregation->lanes[i].backlog;
            if (backlog) {
                folding_take_part(folding, backlog, part);
                backlog_release(backlog, part);
            }
        }
    }
    return emit_groups(stage, folding);
}

static bool is_stopping_place(const RowList *rows, size_t index, bool has_enough) {
    return index == rows->count || (has_enough && rows->at[index].starts_run);
}

/* A few whole groups at a time, so that the table stays in the cache. It gives them in the order in
 * which it met them. */
static bool emit_range(Stage *stage, size_t number) {
    AggregateStage *state = stage->state;
    Folding *folding = lane_folding(stage->op, lane_of(stage));
    RowList *rows = &state->range.rows;
    if (!row_store_read(((Aggregation *)stage->op)->spilled, number, &state->range,
                        &stage->context->err))
        return false;
    const char *packed[BATCH_ROWS];
    for (size_t done = 0; done < rows->count;) {
        size_t count = 0;
        do {
            row_list_prefetch(rows, done);
            packed[count++] = record_payload(rows->at[done++].record);
        } while (count < BATCH_ROWS && !is_stopping_place(rows, done, count >= BATCH_ROWS / 2));
        folding_add_packed(folding, KIND_STATES, packed, count);
        if (is_stopping_place(rows, done, true) && !emit_groups(stage, folding))
            return false;
    }
    return true;
}

static bool produce(Stage *stage) {
    const Aggregation *aggregation = (Aggregation *)stage->op;
    const PlanNode *node = aggregation->base.node;
    batch_store_init_fitted(&((AggregateStage *)stage->state)->output, node->schema->count,
                            node->usage, &stage->arena);
    if (aggregation->is_spilling)
        return stage_produce_splits(stage, row_store_range_count(aggregation->spilled), emit_range);
    return stage_produce_splits(stage, split_count(aggregation), emit_parts);
}

static void close_aggregation(Operator *op) {
    Aggregation *aggregation = (Aggregation *)op;
    for (size_t i = 0; aggregation->lanes && i < pool_size(op->pool); i++) {
        backlog_free(aggregation->lanes[i].backlog);
        folding_free(aggregation->lanes[i].folding);
    }
    free(aggregation->lanes);
    row_store_free(aggregation->spilled);
}

const OperatorClass aggregate_operator = {
    sizeof(Aggregation),      sizeof(AggregateStage), .holds_input = true,
    .open = open_aggregation, .start = start,         .push = push,
    .end_split = end_split,   .flush = flush,         .stop = stop,
    .end_input = end_input,   .produce = produce,     .close = close_aggregation};
