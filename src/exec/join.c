/* Hash join, and CROSS, which is a join on no keys.
 * One input is held in a table, and the other streams past it. If the table outgrows the budget,
 * both inputs go to a row store instead, by the hash of their keys, and each range of that is then
 * joined in the same way. There, a stored row holds its input's number and then a HeldRow's values.
 */
#include "data/compare.h"
#include "exec/join_table.h"
#include "exec/operator.h"
#include "exec/row_store.h"

#include <stdlib.h>

/* More or longer chains would push the first rows out of the cache. */
enum { PREFETCHED_CHAINS = 256, PREFETCHED_DEPTH_MAX = 8 };

typedef struct Join {
    Operator base;
    HeldRows *held; /* For each worker. */
    atomic_size_t held_size;
    JoinTable table;
    RowStore *spilled;
} Join;

typedef struct JoinStage {
    BatchStore output;

    KeptColumns kept[2];                  /* Of each input. */
    RowIndex streamed_rows[BATCH_ROWS];   /* Where each row of the output comes from... */
    const char *held_columns[BATCH_ROWS]; /* ...on each side. */
    uint64_t hashes[BATCH_ROWS];
    bool has_null[BATCH_ROWS], is_matched[BATCH_ROWS];
    uint64_t null_count;
    RowIndex candidates[BATCH_ROWS]; /* The rows that may have a match... */
    HeldRow *firsts[BATCH_ROWS];     /* ...and where their chains start. */

    /* For joining a range. */
    Range range;
    HeldRows held;
    BatchStore keys, streamed;
    KeptColumns streamed_columns;
} JoinStage;

static size_t width_of(const PlanNode *node, size_t input) {
    return node->inputs[input].node->schema->count;
}

static size_t key_count(const PlanNode *node) {
    return node->inputs->exprs.count;
}

static bool open_join(Operator *op, Context *context) {
    Join *join = (Join *)op;
    join->held = NEW_ARRAY(HeldRows, pool_size(op->pool));
    for (size_t i = 0; i < pool_size(op->pool); i++)
        join->held[i].arena.budget = op->budget;
    join->spilled = row_store_new(ARRANGE_TOGETHER, op->pool, context);
    return true;
}

static void start(Stage *stage) {
    const PlanNode *node = stage->op->node;
    JoinStage *state = stage->state;
    batch_store_init_fitted(&state->output, node->schema->count, node->usage, &stage->arena);
    for (size_t input = 0; input < 2; input++)
        state->kept[input] = kept_columns(&state->output, plan_first_column(node, input),
                                          width_of(node, input), &stage->arena);
    state->held.arena.budget = stage->op->budget;
}

static void stop(Stage *stage) {
    JoinStage *state = stage->state;
    range_free(&state->range);
    held_rows_free(&state->held);
}

/* Null keys match nothing, so they get hashes that spread them out. */
static void hash_keys(Stage *stage, const Batch *keys) {
    JoinStage *state = stage->state;
    batch_hash(keys, keys->width, state->hashes);
    for (size_t row = 0; row < keys->count; row++)
        if ((state->has_null[row] = key_has_null(keys, keys->width, row, &stage->batch_arena)))
            state->hashes[row] = hash_pair(state->null_count++, stage->worker->index);
}

static void pack_keys(const Batch *keys, size_t row, Buffer *out) {
    for (size_t i = 0; i < keys->width; i++)
        packed_add(out, keys->columns[i][row]);
}

static bool is_wanted(const Stage *stage, size_t row) {
    return !((const JoinStage *)stage->state)->has_null[row] ||
           stage->op->node->inputs[stage->input].is_kept;
}

static size_t begin_spilled_row(Buffer *out, uint64_t hash, size_t input) {
    size_t start = stored_row_begin_hashed(out, hash);
    buffer_add_char(out, (char)input);
    return start;
}

static bool spill_batch(Stage *stage, const Batch *rows, const Batch *keys) {
    const JoinStage *state = stage->state;
    RowStore *store = ((Join *)stage->op)->spilled;
    Buffer *out = row_store_lane(store, stage->worker->index);
    for (size_t row = 0; row < rows->count; row++) {
        if (!is_wanted(stage, row))
            continue;
        size_t start = begin_spilled_row(out, state->hashes[row], stage->input);
        pack_keys(keys, row, out);
        kept_columns_pack(state->kept[stage->input], rows, row, out);
        stored_row_end(out, start, 0);
    }
    return row_store_settle(store, stage->worker->index, &stage->context->err);
}

static bool spill_held(Join *join, size_t worker, Error *err) {
    HeldRows *held = &join->held[worker];
    Buffer *out = row_store_lane(join->spilled, worker);
    for (const HeldChunk *chunk = held->chunks; chunk < held->chunks + held->chunk_count; chunk++) {
        for (const HeldRow *row = chunk->first; row < chunk->end; row = held_row_after(row)) {
            size_t start = begin_spilled_row(out, row->link, join->base.node->build_input);
            buffer_add_text(out, text_between(row->values, (const char *)held_row_after(row)));
            stored_row_end(out, start, 0);
        }
        if (!row_store_settle(join->spilled, worker, err))
            return false;
    }
    held_rows_free(held);
    return true;
}

static void hold_batch(Stage *stage, const Batch *rows, const Batch *keys) {
    Join *join = (Join *)stage->op;
    const JoinStage *state = stage->state;
    Buffer *chunk = &stage->scratch;
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        if (!is_wanted(stage, row))
            continue;
        size_t start = held_row_begin(chunk, state->hashes[row]);
        pack_keys(keys, row, chunk);
        kept_columns_pack(state->kept[stage->input], rows, row, chunk);
        held_row_end(chunk, start);
        count++;
    }
    join->held_size += chunk->length + 2 * count * sizeof(Tagged);
    held_rows_add(&join->held[stage->worker->index], chunk, count);
    if (!budget_allows(join->base.budget, join->held_size))
        join->base.holds_all_input = true;
}

static void link_rows(JoinTable table, const HeldRows *held) {
    for (size_t i = held->chunk_count; i-- > 0;)
        join_table_link(table, held->chunks[i]);
}

static void link_share(void *argument, size_t worker) {
    const Join *join = argument;
    link_rows(join->table, &join->held[worker]);
}

static bool end_input(Operator *op, size_t input, Context *context) {
    Join *join = (Join *)op;
    if (input != op->node->build_input)
        return !op->holds_all_input || row_store_seal(join->spilled, &context->err);
    size_t row_count = 0;
    for (size_t worker = 0; worker < pool_size(op->pool); worker++) {
        row_count += join->held[worker].row_count;
        if (op->holds_all_input && !spill_held(join, worker, &context->err))
            return false;
    }
    join->table = join_table_new(op->holds_all_input ? 0 : row_count, op->budget);
    pool_for_each(op->pool, pool_size(op->pool), link_share, join);
    return true;
}

static void pad_with_nulls(KeptColumns columns, size_t count) {
    for (size_t i = 0; i < columns.count; i++)
        memset(columns.targets[i], 0, count * sizeof(Value));
}

/* The held input's columns are in the output already. */
static bool emit_rows(Stage *stage, const Batch *streamed, size_t count) {
    const PlanNode *node = stage->op->node;
    JoinStage *state = stage->state;
    batch_store_gather(&state->output, plan_first_column(node, 1 - node->build_input), streamed,
                       state->streamed_rows, count);
    bool ok = stage_emit(stage, &state->output.batch);
    arena_reset(&stage->batch_arena);
    return ok;
}

static bool emit_matches(Stage *stage, const Batch *streamed, size_t count) {
    JoinStage *state = stage->state;
    kept_columns_unpack(state->kept[stage->op->node->build_input], state->held_columns, count,
                        &stage->batch_arena);
    return emit_rows(stage, streamed, count);
}

static bool emit_unmatched_streamed(Stage *stage, const Batch *rows) {
    JoinStage *state = stage->state;
    for (size_t row = 0; row < rows->count;) {
        size_t count = 0;
        for (; row < rows->count && count < state->output.capacity; row++) {
            state->streamed_rows[count] = (RowIndex)row;
            count += !state->is_matched[row];
        }
        pad_with_nulls(state->kept[stage->op->node->build_input], count);
        if (!emit_rows(stage, rows, count))
            return false;
    }
    return true;
}

/* Lists the rows that may have a match. */
static size_t find_chains(const JoinStage *state, JoinTable table, size_t row_count, RowIndex *rows,
                          HeldRow **firsts) {
    size_t count = 0;
    for (size_t row = 0; row < size_min(row_count, PREFETCH_AHEAD); row++)
        prefetch(&table.heads[state->hashes[row] & table.mask]);
    for (size_t row = 0; row < row_count; row++) {
        prefetch(&table.heads[state->hashes[(row + 2 * (size_t)PREFETCH_AHEAD) % BATCH_ROWS] &
                              table.mask]);
        uint64_t hash = state->hashes[row];
        rows[count] = (RowIndex)row;
        firsts[count] = join_table_follow(join_table_head(table, hash), hash);
        count += (firsts[count] != NULL) & !state->has_null[row];
    }
    return count;
}

/* Walks the chains side by side, so that their cache misses overlap. Inlined, its arrays would
 * stay on the stack while the rows go through every later join. */
static __attribute__((noinline)) void prefetch_chains(const JoinStage *state, const RowIndex *rows,
                                                      HeldRow *const *firsts, size_t count) {
    const HeldRow *links[PREFETCHED_CHAINS];
    uint64_t hashes[PREFETCHED_CHAINS];
    for (size_t i = 0; i < count; i++) {
        links[i] = firsts[i];
        hashes[i] = state->hashes[rows[i]];
    }
    for (size_t depth = 0; count && depth < PREFETCHED_DEPTH_MAX; depth++) {
        size_t longer = 0;
        for (size_t i = 0; i < count; i++) {
            prefetch(links[i]);
            prefetch((const char *)links[i] + CACHE_LINE / 2);
        }
        for (size_t i = 0; i < count; i++) {
            links[longer] = join_table_follow(links[i]->link, hashes[i]);
            hashes[longer] = hashes[i];
            longer += links[longer] != NULL;
        }
        count = longer;
    }
}

/* Where the held row's columns start, or NULL if its keys are not those of `row`. */
static inline const char *match_keys(const HeldRow *held, const Batch *keys, size_t row,
                                     Arena *arena) {
    const char *at = held->values;
    for (size_t i = 0; i < keys->width; i++)
        if (!value_equal(packed_read(&at, arena), keys->columns[i][row]))
            return NULL;
    return at;
}

static bool probe(Stage *stage, JoinTable table, const Batch *rows, const Batch *keys) {
    const PlanNode *node = stage->op->node;
    JoinStage *state = stage->state;
    bool notes_matches = node->inputs[node->build_input].is_kept;
    RowIndex *candidates = state->candidates;
    HeldRow **firsts = state->firsts;
    size_t candidate_count = find_chains(state, table, rows->count, candidates, firsts), count = 0;

    memset(state->is_matched, false, rows->count);
    for (size_t i = 0; i < candidate_count; i++) {
        if (i % PREFETCHED_CHAINS == 0)
            prefetch_chains(state, candidates + i, firsts + i,
                            size_min(PREFETCHED_CHAINS, candidate_count - i));
        size_t row = candidates[i];
        for (HeldRow *held = firsts[i]; held;
             held = join_table_follow(held->link, state->hashes[row])) {
            const char *columns = match_keys(held, keys, row, &stage->batch_arena);
            if (!columns)
                continue;
            state->is_matched[row] = true;
            if (notes_matches)
                held_row_match(held);
            state->held_columns[count] = columns;
            state->streamed_rows[count++] = (RowIndex)row;
            if (count < state->output.capacity)
                continue;
            if (!emit_matches(stage, rows, count))
                return false;
            if (!stage_wants_rows(stage))
                return true;
            count = 0;
        }
    }
    return emit_matches(stage, rows, count) &&
           (!node->inputs[1 - node->build_input].is_kept || emit_unmatched_streamed(stage, rows));
}

static bool push(Stage *stage, const Batch *rows, const Batch *keys) {
    Join *join = (Join *)stage->op;
    arena_reset(&stage->batch_arena);
    hash_keys(stage, keys);
    if (join->base.holds_all_input)
        return spill_held(join, stage->worker->index, &stage->context->err) &&
               spill_batch(stage, rows, keys);
    if (stage->input != join->base.node->build_input)
        return probe(stage, join->table, rows, keys);
    hold_batch(stage, rows, keys);
    return true;
}

static const char *skip_keys(const PlanNode *node, const HeldRow *row, Arena *arena) {
    const char *at = row->values;
    for (size_t i = 0; i < key_count(node); i++)
        packed_read(&at, arena);
    return at;
}

static bool emit_unmatched_held(Stage *stage, HeldChunk chunk) {
    const PlanNode *node = stage->op->node;
    JoinStage *state = stage->state;
    Batch *batch = &state->output.batch;
    for (const HeldRow *row = chunk.first; row < chunk.end;) {
        arena_reset(&stage->batch_arena);
        batch->count = 0;
        for (; row < chunk.end && batch->count < state->output.capacity; row = held_row_after(row))
            if (!held_row_is_matched(row))
                state->held_columns[batch->count++] = skip_keys(node, row, &stage->batch_arena);
        kept_columns_unpack(state->kept[node->build_input], state->held_columns, batch->count,
                            &stage->batch_arena);
        pad_with_nulls(state->kept[1 - node->build_input], batch->count);
        if (!stage_emit(stage, batch))
            return false;
    }
    return true;
}

/* The chunks are numbered through all the workers' shares. */
static bool emit_chunk(Stage *stage, size_t number) {
    const HeldRows *held = ((Join *)stage->op)->held;
    while (number >= held->chunk_count)
        number -= held++->chunk_count;
    return emit_unmatched_held(stage, held->chunks[number]);
}

/* Unpacks and hashes the keys of the range's next rows of `input`, and says where each row's values
 * are, and its columns among them. False if there are no more. */
static bool read_keys(Stage *stage, size_t input, size_t *next, Text *values,
                      const char **columns) {
    JoinStage *state = stage->state;
    const RowList *rows = &state->range.rows;
    Batch *keys = &state->keys.batch;
    for (keys->count = 0; keys->count < state->streamed.capacity && *next < rows->count; ++*next) {
        const char *at = record_payload(rows->at[*next].record);
        if ((size_t)*at++ != input)
            continue;
        values[keys->count] =
            text_between(at, text_end(stored_row_bytes(stored_row_of(rows->at[*next]))));
        for (size_t i = 0; i < keys->width; i++)
            state->keys.columns[i][keys->count] = packed_read(&at, &state->range.bytes);
        columns[keys->count++] = at;
    }
    hash_keys(stage, keys);
    return keys->count > 0;
}

static void hold_piece(Stage *stage) {
    JoinStage *state = stage->state;
    const Batch *keys = &state->keys.batch;
    Text values[BATCH_ROWS];
    const char *columns[BATCH_ROWS];
    for (size_t next = 0; read_keys(stage, stage->op->node->build_input, &next, values, columns);) {
        for (size_t row = 0; row < keys->count; row++) {
            size_t start = held_row_begin(&stage->scratch, state->hashes[row]);
            buffer_add_text(&stage->scratch, values[row]);
            held_row_end(&stage->scratch, start);
        }
        held_rows_add(&state->held, &stage->scratch, keys->count);
    }
}

static bool probe_piece(Stage *stage, JoinTable table) {
    JoinStage *state = stage->state;
    const Batch *keys = &state->keys.batch;
    Text values[BATCH_ROWS];
    const char *columns[BATCH_ROWS];
    for (size_t next = 0;
         read_keys(stage, 1 - stage->op->node->build_input, &next, values, columns);) {
        kept_columns_unpack(state->streamed_columns, columns, keys->count, &state->range.bytes);
        state->streamed.batch.count = keys->count;
        if (!probe(stage, table, &state->streamed.batch, keys))
            return false;
    }
    return true;
}

static bool read_piece(Stage *stage, size_t number, size_t *next) {
    return row_store_read_piece(((Join *)stage->op)->spilled, number, next,
                                &((JoinStage *)stage->state)->range, &stage->context->err);
}

/* A range of several pieces is read once for each input. */
static bool join_range(Stage *stage, size_t number) {
    const PlanNode *node = stage->op->node;
    JoinStage *state = stage->state;
    size_t next = 0, piece_count = 0;
    held_rows_free(&state->held);
    do {
        if (!read_piece(stage, number, &next))
            return false;
        hold_piece(stage);
        piece_count++;
    } while (next);
    JoinTable table = join_table_new(state->held.row_count, stage->op->budget);
    link_rows(table, &state->held);

    bool ok;
    do
        ok = (piece_count == 1 || read_piece(stage, number, &next)) && probe_piece(stage, table);
    while (ok && next);
    for (size_t i = 0; ok && node->inputs[node->build_input].is_kept && i < state->held.chunk_count;
         i++)
        ok = emit_unmatched_held(stage, state->held.chunks[i]);
    budget_release(stage->op->budget, table.heads);
    return ok;
}

static bool join_ranges(Stage *stage) {
    const PlanNode *node = stage->op->node;
    JoinStage *state = stage->state;
    size_t input = 1 - node->build_input;
    KeptColumns kept = state->kept[input];
    batch_store_init(&state->keys, key_count(node), &usage_whole, &stage->arena);
    Usage used = {0};
    for (size_t i = 0; i < kept.count; i++)
        usage_add_position(&used, kept.sources[i], &stage->arena);
    batch_store_init_fitted(&state->streamed, width_of(node, input), &used, &stage->arena);
    state->streamed_columns =
        kept_columns(&state->streamed, 0, width_of(node, input), &stage->arena);
    return stage_produce_splits(stage, row_store_range_count(((Join *)stage->op)->spilled),
                                join_range);
}

static bool produce(Stage *stage) {
    const Join *join = (Join *)stage->op;
    if (join->base.holds_all_input)
        return join_ranges(stage);
    size_t chunk_count = 0;
    for (size_t i = 0; i < pool_size(join->base.pool); i++)
        chunk_count += join->held[i].chunk_count;
    return stage_produce_splits(stage, chunk_count, emit_chunk);
}

/* A large table is left for the workers to look through. */
static bool may_have_unmatched(const HeldRows *held) {
    if (held->row_count > BATCH_ROWS)
        return true;
    for (const HeldChunk *chunk = held->chunks; chunk < held->chunks + held->chunk_count; chunk++)
        for (const HeldRow *row = chunk->first; row < chunk->end; row = held_row_after(row))
            if (!held_row_is_matched(row))
                return true;
    return false;
}

static bool has_nothing_left(const Operator *op) {
    for (size_t i = 0; op->node->inputs[op->node->build_input].is_kept && i < pool_size(op->pool);
         i++)
        if (may_have_unmatched(&((const Join *)op)->held[i]))
            return false;
    return !op->holds_all_input;
}

static void close_join(Operator *op) {
    Join *join = (Join *)op;
    for (size_t i = 0; join->held && i < pool_size(op->pool); i++)
        held_rows_free(&join->held[i]);
    free(join->held);
    budget_release(op->budget, join->table.heads);
    row_store_free(join->spilled);
}

const OperatorClass join_operator = {
    sizeof(Join),           sizeof(JoinStage),  .open = open_join,
    .start = start,         .push = push,       .stop = stop,
    .end_input = end_input, .produce = produce, .has_nothing_left = has_nothing_left,
    .close = close_join};
