/* Hash join, and CROSS, which is a join on no keys.
 * One input is held as records, chained by the hash of their keys. The other streams past: a batch
 * collects the pairs whose hashes agree, and checks their keys once the records are in the cache.
 */
#include "base/hash.h"
#include "exec/operator.h"
#include "exec/row_store.h"

#include <stdlib.h>

enum { SPLIT_ROWS = 64 * BATCH_ROWS };

/* An entry's `prefix` holds a hash, never 0 unless the key is null, above the next one's number. */
typedef uint32_t Link; /* An entry's index plus one, or 0. */

typedef struct Join {
    Operator base;
    RowStore *store;
    Entries held;
    _Atomic Link *heads;
    size_t head_mask;
    atomic_bool *is_matched; /* For each held row, in an outer join that keeps them. */
} Join;

typedef struct JoinStage {
    BatchStore output;
    size_t key_ends[BATCH_ROWS + 1]; /* In the stage's scratch buffer. */
    uint32_t hashes[BATCH_ROWS];
    bool is_matched[BATCH_ROWS];
    RowIndex pair_rows[BATCH_ROWS];
    Link pair_links[BATCH_ROWS];
    size_t pair_count;
} JoinStage;

static size_t width_of(const PlanNode *node, size_t input) {
    return node->inputs[input].node->schema->count;
}

static size_t first_column(const PlanNode *node, size_t input) {
    return input ? width_of(node, 0) : 0;
}

static bool open_join(Operator *op, Context *context) {
    ((Join *)op)->store = row_store_new(op->pool);
    return true;
}

static void start(Stage *stage) {
    const PlanNode *node = stage->op->node;
    batch_store_init(&((JoinStage *)stage->state)->output, node->schema->count, node->usage,
                     &stage->arena);
}

/* Appends the row's key to the scratch buffer, and returns its hash. */
static uint32_t add_key(Stage *stage, const Batch *keys, size_t row) {
    if (key_has_null(keys, keys->width, row, &stage->batch_arena))
        return 0;
    size_t begin = stage->scratch.length;
    for (size_t i = 0; i < keys->width; i++)
        key_add(&stage->scratch, keys->columns[i][row], KEY_GROUPED);
    Text key = text_from(buffer_text(&stage->scratch), begin);
    uint32_t hash = (uint32_t)hash_pair(hash_bytes(key.bytes, key.length), 0);
    return hash + !hash;
}

static void hold(Stage *stage, const Batch *rows, const Batch *keys) {
    RowStore *store = ((Join *)stage->op)->store;
    Arena *arena = row_store_arena(store, stage->worker->index);
    SortEntry *entries =
        row_store_reserve(store, stage->worker->index, stage->context->split, rows->count);
    for (size_t row = 0; row < rows->count; row++) {
        stage->scratch.length = 0;
        uint64_t hash = add_key(stage, keys, row);
        size_t key_length = stage->scratch.length;
        row_pack(&stage->scratch, rows, row, &((JoinStage *)stage->state)->output,
                 first_column(stage->op->node, stage->input));
        entries[row] = sort_entry(buffer_text(&stage->scratch), key_length, arena);
        entries[row].prefix = hash << 32;
    }
}

static size_t split_count(const Join *join) {
    return (join->held.count + SPLIT_ROWS - 1) / SPLIT_ROWS;
}

/* Backwards, so that a chain lists a split's rows in input order. */
static void chain_split(void *argument, size_t split) {
    Join *join = argument;
    SortEntry *entries = join->held.at;
    size_t begin = split * SPLIT_ROWS, end = size_min(begin + SPLIT_ROWS, join->held.count);
    for (size_t i = end; i-- > begin;) {
        if (i >= begin + 16)
            __builtin_prefetch(&join->heads[entries[i - 16].prefix >> 32 & join->head_mask], 1);
        if (entries[i].prefix)
            entries[i].prefix |=
                atomic_exchange_explicit(&join->heads[entries[i].prefix >> 32 & join->head_mask],
                                         (Link)i + 1, memory_order_relaxed);
    }
}

static bool end_input(Operator *op, size_t input, Context *context) {
    Join *join = (Join *)op;
    if (input != op->node->build_input)
        return true;
    join->held = row_store_list(join->store);
    if (join->held.count > INT32_MAX)
        return error_set(&context->err, ERROR_DATA, NO_SPAN,
                         "the smaller input of a join has more than %d rows", INT32_MAX);
    join->head_mask = ((size_t)4 << (63 - __builtin_clzll(join->held.count | 1))) - 1;
    join->heads = NEW_ARRAY(_Atomic Link, join->head_mask + 1);
    if (op->node->inputs[input].is_kept)
        join->is_matched = NEW_ARRAY(atomic_bool, join->held.count);
    pool_for_each(op->pool, split_count(join), chain_split, join);
    return true;
}

static void unpack_held(Stage *stage, const Record *record, size_t row) {
    const PlanNode *node = stage->op->node;
    row_unpack(record_payload(record), &((JoinStage *)stage->state)->output, row,
               first_column(node, node->build_input), width_of(node, node->build_input),
               &stage->batch_arena);
}

static void pad_with_nulls(Stage *stage, size_t input, size_t count) {
    const PlanNode *node = stage->op->node;
    Value **columns = ((JoinStage *)stage->state)->output.columns + first_column(node, input);
    for (size_t i = 0; i < width_of(node, input); i++)
        if (columns[i])
            memset(columns[i], 0, count * sizeof(Value));
}

static bool emit_rows(Stage *stage, const Batch *rows, size_t count) {
    JoinStage *state = stage->state;
    batch_store_gather(&state->output, first_column(stage->op->node, stage->input), rows,
                       state->pair_rows, count);
    state->pair_count = 0;
    return stage_emit(stage, &state->output.batch);
}

static bool emit_pairs(Stage *stage, const Batch *rows) {
    const Join *join = (Join *)stage->op;
    JoinStage *state = stage->state;
    const char *keys = buffer_text(&stage->scratch).bytes;
    arena_reset(&stage->batch_arena);
    size_t count = 0;
    for (size_t i = 0; i < state->pair_count; i++) {
        size_t row = state->pair_rows[i], index = state->pair_links[i] - 1;
        size_t length = state->key_ends[row + 1] - state->key_ends[row];
        const Record *record = join->held.at[index].record;
        if (record->key_length != length ||
            !bytes_equal(record->bytes, keys + state->key_ends[row], length))
            continue;
        state->is_matched[row] = true;
        if (join->is_matched)
            atomic_store_explicit(&join->is_matched[index], true, memory_order_relaxed);
        unpack_held(stage, record, count);
        state->pair_rows[count++] = (RowIndex)row;
    }
    return emit_rows(stage, rows, count);
}

static bool emit_unmatched(Stage *stage, const Batch *rows) {
    JoinStage *state = stage->state;
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        state->pair_rows[count] = (RowIndex)row;
        count += !state->is_matched[row];
    }
    pad_with_nulls(stage, 1 - stage->input, count);
    return emit_rows(stage, rows, count);
}

static bool probe(Stage *stage, const Batch *rows, const Batch *keys) {
    const Join *join = (Join *)stage->op;
    JoinStage *state = stage->state;
    stage->scratch.length = 0;
    for (size_t row = 0; row < rows->count; row++) {
        state->hashes[row] = add_key(stage, keys, row);
        state->key_ends[row + 1] = stage->scratch.length;
        state->is_matched[row] = false;
        __builtin_prefetch(&join->heads[state->hashes[row] & join->head_mask]);
    }
    Link firsts[BATCH_ROWS];
    for (size_t row = 0; row < rows->count; row++) {
        firsts[row] = atomic_load_explicit(&join->heads[state->hashes[row] & join->head_mask],
                                           memory_order_relaxed);
        __builtin_prefetch(&join->held.at[firsts[row] - (firsts[row] > 0)]);
    }
    for (size_t row = 0; row < rows->count; row++) {
        for (Link link = firsts[row]; link; link = (Link)join->held.at[link - 1].prefix) {
            const SortEntry *entry = &join->held.at[link - 1];
            if (entry->prefix >> 32 != state->hashes[row])
                continue;
            __builtin_prefetch(entry->record);
            state->pair_rows[state->pair_count] = (RowIndex)row;
            state->pair_links[state->pair_count++] = link;
            if (state->pair_count == BATCH_ROWS && !emit_pairs(stage, rows))
                return false;
            if (state->pair_count == 0 && !stage_wants_rows(stage))
                return true;
        }
    }
    return emit_pairs(stage, rows) &&
           (!join->base.node->inputs[stage->input].is_kept || emit_unmatched(stage, rows));
}

static bool push(Stage *stage, const Batch *rows, const Batch *keys) {
    arena_reset(&stage->batch_arena);
    if (stage->input != stage->op->node->build_input)
        return probe(stage, rows, keys);
    hold(stage, rows, keys);
    return true;
}

/* The held rows that nothing matched. */
static bool emit_split(Stage *stage, size_t split) {
    const Join *join = (Join *)stage->op;
    Batch *batch = &((JoinStage *)stage->state)->output.batch;
    size_t end = size_min((split + 1) * SPLIT_ROWS, join->held.count);
    for (size_t index = split * SPLIT_ROWS; index < end;) {
        arena_reset(&stage->batch_arena);
        for (batch->count = 0; batch->count < BATCH_ROWS && index < end; index++)
            if (!atomic_load_explicit(&join->is_matched[index], memory_order_relaxed))
                unpack_held(stage, join->held.at[index].record, batch->count++);
        if (!stage_emit(stage, batch))
            return false;
    }
    return true;
}

static bool produce(Stage *stage) {
    const Join *join = (Join *)stage->op;
    if (!join->is_matched)
        return true;
    start(stage);
    pad_with_nulls(stage, 1 - join->base.node->build_input, BATCH_ROWS);
    return stage_produce_splits(stage, split_count(join), emit_split);
}

static void close_join(Operator *op) {
    Join *join = (Join *)op;
    row_store_free(join->store);
    free(join->heads);
    free(join->is_matched);
}

const OperatorClass join_operator = {sizeof(Join),       sizeof(JoinStage),  .open = open_join,
                                     .start = start,     .push = push,       .end_input = end_input,
                                     .produce = produce, .close = close_join};
