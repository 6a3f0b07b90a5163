/* Holds rows in their order, for a consumer that is not ready for them.
 * A stored row has no key, and holds up to a batch of rows: their number, then their values. */
#include "exec/holder.h"

enum { STORED_SIZE_MAX = 64 << 10 };

typedef struct SpoolStage {
    HolderStage base;
    KeptColumns kept;
} SpoolStage;

static void start(Stage *stage) {
    const PlanNode *node = stage->op->node;
    SpoolStage *state = stage->state;
    batch_store_init_fitted(&state->base.output, node->schema->count, node->usage, &stage->arena);
    state->kept = kept_columns(&state->base.output, 0, node->schema->count, &stage->arena);
}

static bool push(Stage *stage, const Batch *rows, const Batch *values) {
    const SpoolStage *state = stage->state;
    Buffer *out = holder_lane(stage);
    for (size_t row = 0, first = 0; row < rows->count; first = row) {
        size_t start = stored_row_begin(out);
        stored_row_end_key(out, start);
        size_t count_at = out->length;
        buffer_repeat(out, 0, sizeof(uint32_t));
        size_t end = size_min(rows->count, first + state->base.output.capacity);
        for (; row < end && out->length - start < STORED_SIZE_MAX; row++)
            kept_columns_pack(state->kept, rows, row, out);
        store_u32(out->bytes + count_at, (uint32_t)(row - first));
        stored_row_end(out, start, stage->context->split);
    }
    return holder_settle(stage);
}

static bool emit_range(Stage *stage, size_t number) {
    SpoolStage *state = stage->state;
    const RowList *stored = holder_read(stage, number);
    Batch *batch = &state->base.output.batch;
    if (!stored)
        return false;
    for (size_t i = 0; i < stored->count; i++) {
        const char *at = record_payload(stored->at[i].record);
        arena_reset(&stage->batch_arena);
        batch->count = load_u32(at);
        at += sizeof(uint32_t);
        kept_columns_unpack_all(state->kept, at, batch->count, &stage->batch_arena);
        if (!stage_emit(stage, batch))
            return false;
    }
    return true;
}

static bool produce(Stage *stage) {
    return holder_produce(stage, emit_range);
}

const OperatorClass spool_operator = {
    sizeof(Holder),     sizeof(SpoolStage),   .holds_input = true, .open = holder_open,
    .start = start,     .push = push,         .stop = holder_stop, .end_input = holder_end_input,
    .produce = produce, .close = holder_close};
