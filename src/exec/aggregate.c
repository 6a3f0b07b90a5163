/* Hash aggregation, and DISTINCT, which is that with nothing to fold.
 * Each worker folds rows into a private table that is small enough for the cache. When that is
 * full, and at the end, its groups are merged into shared tables, partitioned by hash so that
 * workers seldom want the same one. Memory therefore follows the number of groups, not of rows. */
#include "exec/group_table.h"
#include "exec/operator.h"

#include <pthread.h>
#include <stdlib.h>

enum { PARTITION_BITS = 6, PARTITION_COUNT = 1 << PARTITION_BITS };
enum { PRIVATE_GROUPS_MAX = 1 << 17, PRIVATE_BYTES_MAX = 32 << 20 };

typedef struct Partition {
    pthread_mutex_t lock;
    GroupTable table;
} Partition;

typedef struct Aggregation {
    Operator base;
    size_t *slots; /* Where each fold's state starts, and then the width of them all. */
    Partition partitions[PARTITION_COUNT];
} Aggregation;

typedef struct AggregateStage {
    GroupTable table;
    GroupTable rekeyed; /* By the final keys, if there are any. */
    Evaluator *final_keys;
    BatchStore columns;
    uint64_t hashes[BATCH_ROWS];
    Value *groups[BATCH_ROWS];
} AggregateStage;

static size_t final_key_count(const PlanNode *node) {
    return node->final_keys.count ? node->final_keys.count : node->key_count;
}

static bool open_aggregation(Operator *op, Context *context) {
    Aggregation *aggregation = (Aggregation *)op;
    const PlanNode *node = op->node;
    size_t *slots = aggregation->slots = NEW_ARRAY(size_t, node->fold_count + 1);
    for (size_t i = 0; i < node->fold_count; i++)
        slots[i + 1] = slots[i] + node->folds[i].aggregate->state_width;
    for (size_t i = 0; i < PARTITION_COUNT; i++) {
        pthread_mutex_init(&aggregation->partitions[i].lock, NULL);
        aggregation->partitions[i].table =
            group_table_new(final_key_count(node), slots[node->fold_count]);
    }
    return true;
}

static void start(Stage *stage) {
    AggregateStage *state = stage->state;
    const PlanNode *node = stage->op->node;
    size_t state_width = ((Aggregation *)stage->op)->slots[node->fold_count];
    state->table = group_table_new(node->key_count, state_width);
    state->rekeyed = group_table_new(node->final_keys.count, state_width);
    state->final_keys =
        node->final_keys.count ? evaluator_new(node->final_keys, stage->context) : NULL;
    batch_store_init(&state->columns, size_max(node->key_count, node->final_keys.count),
                     &usage_whole, &stage->arena);
}

static void merge_entry(const Aggregation *aggregation, GroupTable *into, Value *group,
                        const GroupEntry *from, size_t from_key_count) {
    const PlanNode *node = aggregation->base.node;
    for (size_t i = 0; i < node->fold_count; i++)
        node->folds[i].aggregate->merge(group + into->key_count + aggregation->slots[i],
                                        from->values + from_key_count + aggregation->slots[i],
                                        &into->arena);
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

/* Merges up to a batch of the groups of `from`, through `rekey` if that is given. */
static bool merge_batch(Stage *stage, GroupTable *into, const GroupTable *from,
                        const uint32_t *indexes, size_t count, Evaluator *rekey) {
    AggregateStage *state = stage->state;
    for (size_t row = 0; row < count; row++) {
        const GroupEntry *entry = group_table_entry(from, indexes[row]);
        state->hashes[row] = entry->hash;
        for (size_t k = 0; k < from->key_count; k++)
            state->columns.columns[k][row] = entry->values[k];
    }
    state->columns.batch.count = count;
    const Batch *keys = rekey ? evaluator_run(rekey, &state->columns.batch) : &state->columns.batch;
    if (!keys)
        return false;
    if (rekey)
        group_table_hash(keys, into->key_count, state->hashes);
    group_table_find(into, keys, state->hashes, UINT64_MAX, state->groups);
    for (size_t row = 0; row < count; row++) {
        const GroupEntry *entry = group_table_entry(from, indexes[row]);
        keep_earliest_keys(into, state->groups[row], keys, row, entry->first_split);
        merge_entry((Aggregation *)stage->op, into, state->groups[row], entry, from->key_count);
    }
    return true;
}

static bool merge_groups(Stage *stage, GroupTable *into, const GroupTable *from,
                         const uint32_t *indexes, size_t count, Evaluator *rekey) {
    for (size_t done = 0; done < count; done += BATCH_ROWS)
        if (!merge_batch(stage, into, from, indexes + done, size_min(BATCH_ROWS, count - done),
                         rekey))
            return false;
    return true;
}

static size_t partition_of(const GroupTable *table, size_t index) {
    return group_table_entry(table, index)->hash >> (64 - PARTITION_BITS);
}

static void merge_into_partitions(Stage *stage, const GroupTable *table, uint32_t *indexes) {
    size_t ends[PARTITION_COUNT + 1] = {0};
    for (size_t i = 0; i < table->count; i++)
        ends[partition_of(table, i) + 1]++;
    for (size_t i = 0; i < PARTITION_COUNT; i++)
        ends[i + 1] += ends[i];
    for (size_t i = 0; i < table->count; i++)
        indexes[ends[partition_of(table, i)]++] = (uint32_t)i;

    /* Each worker starts at a different one. */
    size_t first = stage->worker->index * PARTITION_COUNT / pool_size(stage->op->pool);
    for (size_t step = 0; step < PARTITION_COUNT; step++) {
        size_t number = (first + step) % PARTITION_COUNT, begin = number ? ends[number - 1] : 0;
        Partition *partition = &((Aggregation *)stage->op)->partitions[number];
        pthread_mutex_lock(&partition->lock);
        merge_groups(stage, &partition->table, table, indexes + begin, ends[number] - begin, NULL);
        pthread_mutex_unlock(&partition->lock);
    }
}

static bool flush(Stage *stage) {
    AggregateStage *state = stage->state;
    arena_reset(&stage->batch_arena);
    uint32_t *indexes = arena_alloc(&stage->batch_arena, state->table.count * sizeof *indexes);
    if (state->final_keys) {
        for (size_t i = 0; i < state->table.count; i++)
            indexes[i] = (uint32_t)i;
        if (!merge_groups(stage, &state->rekeyed, &state->table, indexes, state->table.count,
                          state->final_keys))
            return false;
    }
    merge_into_partitions(stage, state->final_keys ? &state->rekeyed : &state->table, indexes);
    group_table_clear(&state->table);
    group_table_clear(&state->rekeyed);
    return true;
}

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    AggregateStage *state = stage->state;
    const Aggregation *aggregation = (Aggregation *)stage->op;
    const PlanNode *node = aggregation->base.node;
    group_table_hash(values, node->key_count, state->hashes);
    group_table_find(&state->table, values, state->hashes, stage->context->split, state->groups);
    for (size_t i = 0; i < node->fold_count; i++) {
        const Fold *fold = &node->folds[i];
        if (fold->input == stage->input)
            fold->aggregate->add(&(AggregateInput){state->groups,
                                                   node->key_count + aggregation->slots[i],
                                                   values->columns[node->key_count + fold->value],
                                                   values->count, &state->table.arena});
    }
    bool has_room = state->table.count + BATCH_ROWS <= PRIVATE_GROUPS_MAX &&
                    state->table.arena.size < PRIVATE_BYTES_MAX;
    return has_room || flush(stage);
}

static void stop(Stage *stage) {
    AggregateStage *state = stage->state;
    group_table_free(&state->table);
    group_table_free(&state->rekeyed);
    evaluator_free(state->final_keys);
}

static bool emit_partition(Stage *stage, size_t number) {
    const Aggregation *aggregation = (Aggregation *)stage->op;
    const GroupTable *table = &aggregation->partitions[number].table;
    BatchStore *out = &((AggregateStage *)stage->state)->columns;
    for (size_t done = 0; done < table->count; done += BATCH_ROWS) {
        arena_reset(&stage->batch_arena);
        out->batch.count = size_min(BATCH_ROWS, table->count - done);
        for (size_t i = 0; i < out->used_count; i++) {
            size_t column = out->used[i], fold = column - table->key_count;
            for (size_t row = 0; row < out->batch.count; row++) {
                const Value *group = group_table_entry(table, done + row)->values;
                out->columns[column][row] =
                    column < table->key_count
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

static bool produce(Stage *stage) {
    const PlanNode *node = stage->op->node;
    batch_store_init(&((AggregateStage *)stage->state)->columns, node->schema->count, node->usage,
                     &stage->arena);
    return stage_produce_splits(stage, PARTITION_COUNT, emit_partition);
}

static void close_aggregation(Operator *op) {
    Aggregation *aggregation = (Aggregation *)op;
    for (size_t i = 0; i < PARTITION_COUNT; i++)
        group_table_free(&aggregation->partitions[i].table);
    free(aggregation->slots);
}

const OperatorClass aggregate_operator = {sizeof(Aggregation), sizeof(AggregateStage),
                                          .holds_input = true, .open = open_aggregation,
                                          .start = start,      .push = push,
                                          .flush = flush,      .stop = stop,
                                          .produce = produce,  .close = close_aggregation};
