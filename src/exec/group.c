/* GROUP and COGROUP where the bags are really needed. Groups must come out in key order with their
 * bags in input order, which is a stable sort; each run of equal keys is then a group.
 * A stored row holds the number of its input, its tuple, and its key as a value. */
#include "exec/operator.h"
#include "exec/row_store.h"

/* A batch of groups ends at about this many tuples, so that it stays in the cache. */
enum { BATCH_TUPLES = 2 * BATCH_ROWS };

typedef struct Group {
    Operator base;
    RowStore *store;
} Group;

typedef struct GroupStage {
    BatchStore output;
    Range range;
} GroupStage;

static bool open_group(Operator *op, Context *context) {
    ((Group *)op)->store = row_store_new(ARRANGE_GROUPED, op->pool, context);
    return true;
}

static void start(Stage *stage) {
    const PlanNode *node = stage->op->node;
    batch_store_init(&((GroupStage *)stage->state)->output, node->schema->count, node->usage,
                     &stage->arena);
}

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    const PlanNode *node = stage->op->node;
    RowStore *store = ((Group *)stage->op)->store;
    Buffer *out = row_store_lane(store, stage->worker->index);
    Value input = value_int((int32_t)stage->input);
    size_t kept_key_count = usage_of_position(node->usage, 0) ? node->key_count : 0;
    arena_reset(&stage->batch_arena);
    for (size_t row = 0; row < rows->count; row++) {
        size_t start = stored_row_begin(out);
        for (size_t i = 0; i < node->key_count; i++)
            key_add(out, values->columns[i][row], KEY_GROUPED);
        if (node->input_count > 1 &&
            key_has_null(values, node->key_count, row, &stage->batch_arena))
            key_add(out, input, KEY_GROUPED);
        stored_row_end_key(out, start);
        if (node->input_count > 1)
            packed_add(out, input);
        packed_add(out, values->columns[node->key_count][row]);
        for (size_t i = 0; i < kept_key_count; i++)
            packed_add(out, values->columns[i][row]);
        stored_row_end(out, start, stage->context->split);
    }
    return row_store_settle(store, stage->worker->index, &stage->context->err);
}

static void stop(Stage *stage) {
    range_free(&((GroupStage *)stage->state)->range);
}

static bool end_input(Operator *op, size_t input, Context *context) {
    return input + 1 < op->node->input_count || row_store_seal(((Group *)op)->store, &context->err);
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
    const PlanNode *node = stage->op->node;
    const GroupStage *state = stage->state;
    const RowList *rows = &state->range.rows;
    Value **columns = state->output.columns;
    Arena *arena = &stage->batch_arena;
    Value *tuples = values_alloc(arena, end - start);
    for (size_t input = 0; input < node->input_count; input++) {
        size_t count = 0;
        for (size_t index = start; index < end; index++) {
            row_list_prefetch(rows, index);
            const char *at = record_payload(rows->at[index].record);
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

static bool emit_range(Stage *stage, size_t number) {
    GroupStage *state = stage->state;
    const RowList *rows = &state->range.rows;
    Batch *batch = &state->output.batch;
    if (!row_store_read(((Group *)stage->op)->store, number, &state->range, &stage->context->err))
        return false;
    for (size_t start = 0, end; start < rows->count;) {
        arena_reset(&stage->batch_arena);
        size_t batch_limit = size_min(start + BATCH_TUPLES, rows->count);
        for (batch->count = 0; batch->count < BATCH_ROWS && start < batch_limit; start = end) {
            for (end = start + 1; end < rows->count && !rows->at[end].starts_run;)
                end++;
            if (end - start > UINT32_MAX)
                return error_set(&stage->context->err, ERROR_DATA, NO_SPAN,
                                 "a group has more than %u rows", UINT32_MAX);
            read_group(stage, start, end, batch->count++);
        }
        if (!stage_emit(stage, batch))
            return false;
    }
    return true;
}

static bool produce(Stage *stage) {
    return stage_produce_splits(stage, row_store_range_count(((Group *)stage->op)->store),
                                emit_range);
}

static void close_group(Operator *op) {
    row_store_free(((Group *)op)->store);
}

const OperatorClass group_operator = {
    sizeof(Group),      sizeof(GroupStage),  .holds_input = true, .open = open_group,
    .start = start,     .push = push,        .stop = stop,        .end_input = end_input,
    .produce = produce, .close = close_group};
