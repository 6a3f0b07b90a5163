/* GROUP and COGROUP where the bags are really needed. Groups must come out in key order with their
 * bags in input order, which is a stable sort; each run of equal keys is then a group.
 * A record holds the number of its input, its row, and its key as a value. */
#include "data/packed.h"
#include "exec/operator.h"
#include "exec/row_store.h"

/* A batch of groups ends at about this many tuples, so that it stays in the cache. */
enum { SPLIT_ROWS = 8 * BATCH_ROWS, BATCH_TUPLES = 2 * BATCH_ROWS };

typedef struct Group {
    Operator base;
    RowStore *store;
    Entries sorted;
} Group;

static bool open_group(Operator *op, Context *context) {
    ((Group *)op)->store = row_store_new(op->pool);
    return true;
}

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    const PlanNode *node = stage->op->node;
    RowStore *store = ((Group *)stage->op)->store;
    Arena *arena = row_store_arena(store, stage->worker->index);
    SortEntry *entries =
        row_store_reserve(store, stage->worker->index, stage->context->split, rows->count);
    Buffer *record = &stage->scratch;
    Value input = value_int((int32_t)stage->input);
    arena_reset(&stage->batch_arena);
    for (size_t row = 0; row < rows->count; row++) {
        record->length = 0;
        for (size_t i = 0; i < node->key_count; i++)
            key_add(record, values->columns[i][row], KEY_GROUPED);
        if (node->input_count > 1 &&
            key_has_null(values, node->key_count, row, &stage->batch_arena))
            key_add(record, input, KEY_GROUPED);
        size_t key_length = record->length;
        if (node->input_count > 1)
            packed_add(record, input);
        packed_add(record, values->columns[node->key_count][row]);
        for (size_t i = 0; usage_of_position(node->usage, 0) && i < node->key_count; i++)
            packed_add(record, values->columns[i][row]);
        entries[row] = sort_entry(buffer_text(record), key_length, arena);
    }
    return true;
}

static bool end_input(Operator *op, size_t input, Context *context) {
    Group *group = (Group *)op;
    if (input + 1 == op->node->input_count)
        group->sorted = row_store_sort(group->store);
    return true;
}

static size_t next_run(Entries sorted, size_t index, size_t limit) {
    while (index < limit && !sorted.at[index].starts_run)
        index++;
    return index;
}

static size_t read_input(const PlanNode *node, const char **at) {
    return node->input_count > 1 ? (size_t)packed_read(at, NULL).integer : 0;
}

static Value read_key(const PlanNode *node, const char *at, Arena *arena) {
    if (node->key_count == 1)
        return packed_read(&at, arena);
    Value *keys = values_alloc(arena, node->key_count);
    for (size_t i = 0; i < node->key_count; i++)
        keys[i] = packed_read(&at, arena);
    return value_tuple(keys, node->key_count);
}

static void read_group(Stage *stage, size_t start, size_t end, size_t row) {
    const Group *group = (Group *)stage->op;
    const PlanNode *node = group->base.node;
    Value **columns = ((BatchStore *)stage->state)->columns;
    Arena *arena = &stage->batch_arena;
    Value *tuples = values_alloc(arena, end - start);
    for (size_t input = 0; input < node->input_count; input++) {
        size_t count = 0;
        for (size_t index = start; index < end; index++) {
            entries_prefetch(group->sorted, index);
            const char *at = record_payload(group->sorted.at[index].record);
            if (read_input(node, &at) != input)
                continue;
            tuples[count++] = packed_read(&at, arena);
            if (index == start && columns[0])
                columns[0][row] = read_key(node, at, arena);
        }
        if (columns[1 + input])
            columns[1 + input][row] = value_bag(tuples, count);
        tuples += count;
    }
}

/* A split has the groups that start in it. */
static bool emit_split(Stage *stage, size_t split) {
    Entries sorted = ((Group *)stage->op)->sorted;
    Batch *batch = &((BatchStore *)stage->state)->batch;
    size_t limit = size_min((split + 1) * SPLIT_ROWS, sorted.count);
    for (size_t start = next_run(sorted, split * SPLIT_ROWS, limit); start < limit;) {
        arena_reset(&stage->batch_arena);
        size_t batch_limit = size_min(start + BATCH_TUPLES, limit);
        for (batch->count = 0; batch->count < BATCH_ROWS && start < batch_limit; batch->count++) {
            size_t end = next_run(sorted, start + 1, sorted.count);
            if (end - start > UINT32_MAX)
                return error_set(&stage->context->err, ERROR_DATA, NO_SPAN,
                                 "a group has more than %u rows", UINT32_MAX);
            read_group(stage, start, end, batch->count);
            start = end;
        }
        if (!stage_emit(stage, batch))
            return false;
    }
    return true;
}

static bool produce(Stage *stage) {
    const Group *group = (Group *)stage->op;
    batch_store_init(stage->state, group->base.node->schema->count, group->base.node->usage,
                     &stage->arena);
    return stage_produce_splits(stage, (group->sorted.count + SPLIT_ROWS - 1) / SPLIT_ROWS,
                                emit_split);
}

static void close_group(Operator *op) {
    row_store_free(((Group *)op)->store);
}

const OperatorClass group_operator = {
    sizeof(Group), sizeof(BatchStore),     .holds_input = true, .open = open_group,
    .push = push,  .end_input = end_input, .produce = produce,  .close = close_group};
