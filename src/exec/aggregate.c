/* Hash aggregation, and DISTINCT, which is that with nothing to fold.
 * Each worker folds rows into a private table. When that is full, and at the end, its groups are
 * merged into shared tables, partitioned by hash so that workers seldom want the same one. Memory
 * therefore follows the number of groups, not of rows. If the shared tables outgrow the budget,
 * groups go to a row store instead, and each range of that is merged at the end. They go by their
 * hash or, if they are to be sorted next, by their keys, which saves spilling them a second time.
 */
#include "data/compare.h"
#include "exec/group_table.h"
#include "exec/operator.h"
#include "exec/row_store.h"

#include <pthread.h>
#include <stdlib.h>

enum { PARTITION_COUNT = 64, PARTITION_SHIFT = 40 /* Below a slot's tag, and above its number. */ };

/* A private table is large while it saves work. While it does not, it is a small list of rows that
 * stays in the cache, and a large one is tried again now and then, since the data may change. */
enum { LARGEST_BYTES = 48 << 20, LARGE_BYTES = 8 << 20, SMALL_BYTES = 384 << 10 };
enum { SMALL_ROUNDS = 512, BUDGET_SHARE = 32 };

typedef struct Partition {
    pthread_mutex_t lock;
    GroupTable table;
} Partition;

typedef struct Aggregation {
    Operator base;
    size_t *slots; /* Where each fold's state starts, and then the width of them all. */
    Partition partitions[PARTITION_COUNT];
    atomic_size_t shared_size;
    atomic_bool is_spilling;
    RowStore *spilled;
    bool spills_by_key;
} Aggregation;

typedef struct AggregateStage {
    GroupTable table;
    size_t row_count, small_rounds_left;
    GroupTable rekeyed; /* By the final keys, if there are any. */
    Evaluator *final_keys;
    BatchStore keys, output;
    Range range;
    uint64_t hashes[BATCH_ROWS];
    Value *groups[BATCH_ROWS];
} AggregateStage;

static GroupTable new_table(const Operator *op, size_t key_count) {
    return group_table_new(key_count, ((const Aggregation *)op)->slots[op->node->fold_count],
                           op->budget);
}

static bool is_sorted_next(const PlanNode *node) {
    const PlanNode *next = node->consumer_count == 1 ? node->consumers->node : NULL;
    return next && next->is_implied && next->limit < 0 &&
           next->inputs->exprs.count == plan_final_key_count(node);
}

static bool open_aggregation(Operator *op, Context *context) {
    Aggregation *aggregation = (Aggregation *)op;
    const PlanNode *node = op->node;
    size_t *slots = aggregation->slots = NEW_ARRAY(size_t, node->fold_count + 1);
    for (size_t i = 0; i < node->fold_count; i++)
        slots[i + 1] = slots[i] + node->folds[i].aggregate->state_width;
    for (size_t i = 0; i < PARTITION_COUNT; i++) {
        pthread_mutex_init(&aggregation->partitions[i].lock, NULL);
        aggregation->partitions[i].table = new_table(op, plan_final_key_count(node));
        aggregation->partitions[i].table.is_one_of_many = true;
    }
    aggregation->spilled = row_store_new(ARRANGE_TOGETHER, op->pool, context);
    aggregation->spills_by_key = is_sorted_next(node);
    return true;
}

static void start(Stage *stage) {
    AggregateStage *state = stage->state;
    const PlanNode *node = stage->op->node;
    state->table = new_table(stage->op, node->key_count);
    state->rekeyed = new_table(stage->op, plan_final_key_count(node));
    state->final_keys =
        node->final_keys.count ? evaluator_new(node->final_keys, stage->context) : NULL;
    batch_store_init(&state->keys, size_max(node->key_count, node->final_keys.count), &usage_whole,
                     &stage->arena);
}

static void keep_earliest_keys(GroupTable *table, Value *group, const Batch *keys, size_t row,
                               uint64_t split) {
    GroupEntry *entry = group_entry_of(group);
    if (split >= entry->first_split)
        return;
    bool is_new = entry->first_split == UINT64_MAX;
    entry->first_split = split;
    for (size_t k = 0; !is_new && k < table->key_count; k++) {
        Value key = keys->columns[k][row];
        if (type_is_text(key.type))
            key.bytes = group[k].bytes;
        group[k] = type_is_text(key.type) ? key : value_copy(key, &table->arena);
    }
}

/* Merges up to a batch of entries that have `key_count` keys, through `rekey` if that is given. */
static bool merge_batch(Stage *stage, GroupTable *into, GroupEntry *const *entries, size_t count,
                        size_t key_count, Evaluator *rekey) {
    const Aggregation *aggregation = (Aggregation *)stage->op;
    const PlanNode *node = aggregation->base.node;
    AggregateStage *state = stage->state;
    for (size_t row = 0; row < count; row++) {
        prefetch(entries[size_min(row + PREFETCH_AHEAD, count - 1)]);
        state->hashes[row] = entries[row]->hash;
        for (size_t k = 0; k < key_count; k++)
            state->keys.columns[k][row] = entries[row]->values[k];
    }
    state->keys.batch.count = count;
    const Batch *keys = rekey ? evaluator_run(rekey, &state->keys.batch) : &state->keys.batch;
    if (!keys)
        return false;
    if (rekey)
        batch_hash(keys, into->key_count, state->hashes);
    group_table_find(into, keys, state->hashes, UINT64_MAX, state->groups);
    for (size_t row = 0; row < count; row++)
        keep_earliest_keys(into, state->groups[row], keys, row, entries[row]->first_split);
    for (size_t slot = 0; slot < aggregation->slots[node->fold_count]; slot++)
        if (!type_is_word(entries[0]->values[key_count + slot].type))
            for (size_t row = 0; row < count; row++)
                value_prefetch(state->groups[row][into->key_count + slot]);
    for (size_t i = 0; i < node->fold_count; i++)
        for (size_t row = 0, slot = aggregation->slots[i]; row < count; row++)
            node->folds[i].aggregate->merge(state->groups[row] + into->key_count + slot,
                                            entries[row]->values + key_count + slot, &into->arena);
    return true;
}

static bool merge_entries(Stage *stage, GroupTable *into, GroupEntry *const *entries, size_t count,
                          size_t key_count, Evaluator *rekey) {
    for (size_t done = 0; done < count; done += BATCH_ROWS)
        if (!merge_batch(stage, into, entries + done, size_min(BATCH_ROWS, count - done), key_count,
                         rekey))
            return false;
    return true;
}

static void merge_into_partition(Stage *stage, size_t number, GroupEntry **entries, size_t count) {
    Aggregation *aggregation = (Aggregation *)stage->op;
    Partition *partition = &aggregation->partitions[number];
    pthread_mutex_lock(&partition->lock);
    size_t size_before = group_table_size(&partition->table);
    merge_entries(stage, &partition->table, entries, count, partition->table.key_count, NULL);
    if (group_table_size(&partition->table) != size_before)
        aggregation->shared_size += group_table_size(&partition->table) - size_before;
    pthread_mutex_unlock(&partition->lock);
}

static void merge_into_partitions(Stage *stage, const GroupTable *table) {
    arena_reset(&stage->batch_arena);
    GroupEntry *const *entries = table->entries;
    GroupEntry **dealt = arena_alloc(&stage->batch_arena, table->count * sizeof(GroupEntry *));
    uint8_t *numbers = arena_alloc(&stage->batch_arena, table->count);
    size_t ends[PARTITION_COUNT + 1] = {0};

    for (size_t i = 0; i < table->count; i++)
        ends[(numbers[i] = (entries[i]->hash >> PARTITION_SHIFT) % PARTITION_COUNT) + 1]++;
    for (size_t i = 0; i < PARTITION_COUNT; i++)
        ends[i + 1] += ends[i];
    for (size_t i = 0; i < table->count; i++)
        dealt[ends[numbers[i]]++] = entries[i];

    /* Each worker starts at a different one. */
    size_t first = stage->worker->index * PARTITION_COUNT / pool_size(stage->op->pool);
    for (size_t step = 0; step < PARTITION_COUNT; step++) {
        size_t number = (first + step) % PARTITION_COUNT, begin = number ? ends[number - 1] : 0;
        if (ends[number] > begin)
            merge_into_partition(stage, number, dealt + begin, ends[number] - begin);
    }
}

static void store_group(Buffer *out, const GroupTable *table, const GroupEntry *entry,
                        size_t *key_places) {
    size_t start = key_places ? stored_row_begin(out) : stored_row_begin_hashed(out, entry->hash);
    size_t placed_count = key_places ? table->key_count : 0;
    for (size_t k = 0; k < placed_count; k++)
        key_places[k] = stored_row_add_key(out, entry->values[k], KEY_GROUPED);
    stored_row_end_key(out, start);
    for (size_t k = 0; k < placed_count; k++)
        packed_add_again(out, entry->values[k], key_places[k]);
    for (size_t i = placed_count; i < table->width; i++)
        packed_add(out, entry->values[i]);
    stored_row_end(out, start, entry->first_split);
}

static bool spill_groups(const Aggregation *aggregation, size_t worker, const GroupTable *table,
                         Error *err) {
    RowStore *store = aggregation->spilled;
    size_t *key_places = aggregation->spills_by_key ? NEW_ARRAY(size_t, table->key_count) : NULL;
    bool ok = true;
    for (size_t row = 0; ok && row < table->count; row++) {
        store_group(row_store_lane(store, worker), table, table->entries[row], key_places);
        ok = (table->count - 1 - row) % BATCH_ROWS || row_store_settle(store, worker, err);
    }
    free(key_places);
    return ok;
}

static bool spill_partitions(Aggregation *aggregation, size_t worker, Error *err) {
    bool ok = true;
    for (size_t i = 0; ok && aggregation->shared_size && i < PARTITION_COUNT; i++) {
        Partition *partition = &aggregation->partitions[i];
        pthread_mutex_lock(&partition->lock);
        ok = spill_groups(aggregation, worker, &partition->table, err);
        aggregation->shared_size -= group_table_size(&partition->table);
        group_table_free(&partition->table);
        pthread_mutex_unlock(&partition->lock);
    }
    return ok;
}

static bool flush(Stage *stage) {
    Aggregation *aggregation = (Aggregation *)stage->op;
    AggregateStage *state = stage->state;
    const GroupTable *table = state->final_keys ? &state->rekeyed : &state->table;
    if (state->final_keys &&
        !merge_entries(stage, &state->rekeyed, state->table.entries, state->table.count,
                       state->table.key_count, state->final_keys))
        return false;
    Error *err = &stage->context->err;
    if (!aggregation->is_spilling)
        merge_into_partitions(stage, table);
    else if (!spill_partitions(aggregation, stage->worker->index, err) ||
             !spill_groups(aggregation, stage->worker->index, table, err))
        return false;
    if (!budget_allows(stage->op->budget, aggregation->shared_size))
        aggregation->is_spilling = true;

    bool was_large = !state->small_rounds_left;
    bool has_reduced = 3 * state->table.count < 2 * state->row_count;
    state->small_rounds_left = has_reduced ? 0
                               : was_large ? SMALL_ROUNDS
                                           : state->small_rounds_left - 1;
    state->row_count = 0;
    (was_large && !has_reduced ? group_table_free : group_table_clear)(&state->table);
    group_table_clear(&state->rekeyed);
    return true;
}

/* If one row in ten has found its group already, a few times the room will hold most groups. */
static bool has_room(const Stage *stage) {
    const AggregateStage *state = stage->state;
    size_t share = budget_limit(stage->op->budget) / BUDGET_SHARE / pool_size(stage->op->pool);
    size_t most = state->small_rounds_left                         ? SMALL_BYTES
                  : 10 * state->table.count < 9 * state->row_count ? LARGEST_BYTES
                                                                   : LARGE_BYTES;
    return arena_used(&state->table.arena) < size_min(share, most);
}

static void add_values(Stage *stage, const Batch *values) {
    AggregateStage *state = stage->state;
    const Aggregation *aggregation = (Aggregation *)stage->op;
    const PlanNode *node = aggregation->base.node;
    for (size_t i = 0; i < node->fold_count; i++) {
        const Fold *fold = &node->folds[i];
        if (fold->input == stage->input)
            fold->aggregate->add(&(AggregateInput){state->groups,
                                                   node->key_count + aggregation->slots[i],
                                                   values->columns[node->key_count + fold->value],
                                                   values->count, &state->table.arena});
    }
}

static void add_states(Stage *stage, const Batch *values) {
    AggregateStage *state = stage->state;
    const Aggregation *aggregation = (Aggregation *)stage->op;
    const PlanNode *node = aggregation->base.node;
    arena_reset(&stage->batch_arena);
    Value *from = values_alloc(&stage->batch_arena, values->width);
    for (size_t row = 0; row < values->count; row++) {
        for (size_t column = node->key_count; column < values->width; column++)
            from[column] = values->columns[column][row];
        for (size_t i = 0; i < node->fold_count; i++) {
            size_t slot = node->key_count + aggregation->slots[i];
            node->folds[i].aggregate->merge(state->groups[row] + slot, from + slot,
                                            &state->table.arena);
        }
    }
}

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    AggregateStage *state = stage->state;
    const PlanNode *node = stage->op->node;
    batch_hash(values, node->key_count, state->hashes);
    (state->small_rounds_left ? group_table_append : group_table_find)(
        &state->table, values, state->hashes, stage->context->split, state->groups);
    (node->takes_states ? add_states : add_values)(stage, values);
    state->row_count += values->count;
    return has_room(stage) || flush(stage);
}

static void stop(Stage *stage) {
    AggregateStage *state = stage->state;
    group_table_free(&state->table);
    group_table_free(&state->rekeyed);
    evaluator_free(state->final_keys);
    range_free(&state->range);
}

static bool end_input(Operator *op, size_t input, Context *context) {
    Aggregation *aggregation = (Aggregation *)op;
    if (input + 1 < op->node->input_count || !aggregation->is_spilling)
        return true;
    op->gives_key_order = aggregation->spills_by_key;
    return spill_partitions(aggregation, 0, &context->err) &&
           row_store_seal(aggregation->spilled, &context->err);
}

static bool emit_groups(Stage *stage, const GroupTable *table) {
    const Aggregation *aggregation = (Aggregation *)stage->op;
    BatchStore *out = &((AggregateStage *)stage->state)->output;
    for (size_t done = 0; done < table->count; done += BATCH_ROWS) {
        GroupEntry *const *entries = table->entries + done;
        out->batch.count = size_min(BATCH_ROWS, table->count - done);
        arena_reset(&stage->batch_arena);
        for (size_t i = 0; i < out->used_count; i++) {
            size_t column = out->used[i], fold = column - table->key_count;
            for (size_t row = 0; row < out->batch.count; row++) {
                const Value *group = entries[row]->values;
                out->columns[column][row] =
                    column < table->key_count || aggregation->base.node->gives_states
                        ? group[column]
                        : aggregation->base.node->folds[fold].aggregate->finish(
                              group + table->key_count + aggregation->slots[fold],
                              &stage->batch_arena);
            }
        }
        if (!stage_emit(stage, &out->batch))
            return false;
    }
    return true;
}

/* Its memory is freed at once, for the next operator to use. */
static bool emit_partition(Stage *stage, size_t number) {
    GroupTable *table = &((Aggregation *)stage->op)->partitions[number].table;
    bool ok = emit_groups(stage, table);
    group_table_free(table);
    return ok;
}

static GroupEntry *unpack_entry(const GroupTable *like, SortEntry stored, Arena *arena) {
    GroupEntry *entry = arena_alloc(arena, sizeof *entry + like->width * sizeof(Value));
    *entry = (GroupEntry){0, stored_row_of(stored)->split};
    const char *at = record_payload(stored.record);
    for (size_t i = 0; i < like->width; i++)
        entry->values[i] = packed_read(&at, arena);
    for (size_t k = 0; k < like->key_count; k++)
        entry->hash = value_hash(entry->values[k], entry->hash);
    return entry;
}

static bool is_stopping_place(const RowList *rows, size_t index, bool has_enough) {
    return index == rows->count || (has_enough && rows->at[index].starts_run);
}

/* A few whole groups at a time, so that the table stays in the cache. It gives them in the order in
 * which it met them. */
static bool emit_range(Stage *stage, size_t number) {
    AggregateStage *state = stage->state;
    GroupTable *table = &state->rekeyed;
    RowList *rows = &state->range.rows;
    if (!row_store_read(((Aggregation *)stage->op)->spilled, number, &state->range,
                        &stage->context->err))
        return false;
    row_list_sort(rows);
    GroupEntry *entries[BATCH_ROWS];
    for (size_t done = 0; done < rows->count;) {
        size_t count = 0;
        arena_reset(&stage->batch_arena);
        do {
            row_list_prefetch(rows, done);
            entries[count++] = unpack_entry(table, rows->at[done++], &stage->batch_arena);
        } while (count < BATCH_ROWS && !is_stopping_place(rows, done, count >= BATCH_ROWS / 2));
        merge_batch(stage, table, entries, count, table->key_count, NULL);
        if (!is_stopping_place(rows, done, true))
            continue;
        if (!emit_groups(stage, table))
            return false;
        group_table_clear(table);
    }
    return true;
}

static bool produce(Stage *stage) {
    const Aggregation *aggregation = (Aggregation *)stage->op;
    const PlanNode *node = aggregation->base.node;
    batch_store_init(&((AggregateStage *)stage->state)->output, node->schema->count, node->usage,
                     &stage->arena);
    if (aggregation->is_spilling)
        return stage_produce_splits(stage, row_store_range_count(aggregation->spilled), emit_range);
    return stage_produce_splits(stage, PARTITION_COUNT, emit_partition);
}

static void close_aggregation(Operator *op) {
    Aggregation *aggregation = (Aggregation *)op;
    for (size_t i = 0; i < PARTITION_COUNT; i++)
        group_table_free(&aggregation->partitions[i].table);
    row_store_free(aggregation->spilled);
    free(aggregation->slots);
}

const OperatorClass aggregate_operator = {sizeof(Aggregation),
                                          sizeof(AggregateStage),
                                          .holds_input = true,
                                          .open = open_aggregation,
                                          .start = start,
                                          .push = push,
                                          .flush = flush,
                                          .stop = stop,
                                          .end_input = end_input,
                                          .produce = produce,
                                          .close = close_aggregation};
