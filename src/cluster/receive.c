/* Each block is a split. */
#include "cluster/exchange.h"

#include "data/zone_table.h"
#include "exec/operator.h"
#include "exec/stored_row.h"

typedef struct Receiving {
    const Inbox *inbox;
    const Parcel *parcels;
    size_t count;
    bool is_relay;
} Receiving;

typedef struct ReceiveStage {
    BatchStore output;
    KeptColumns kept;
    Arena block_arena;
} ReceiveStage;

static bool read_zones(Text block, ZoneTable *zones, Arena *arena, Error *err) {
    const char *end = text_end(block) - sizeof(uint32_t);
    Wire table = wire_of(text_between(end - load_u32(end), end));
    return zone_table_take(&table, zones, arena, err);
}

static bool emit_parcel(Stage *stage, size_t number) {
    const Receiving *receiving = stage->op->node->data;
    const Parcel *parcel = &receiving->parcels[number];
    ReceiveStage *state = stage->state;
    Batch *batch = &state->output.batch;
    ZoneTable zones;
    arena_reset(&state->block_arena);
    if (!inbox_read(receiving->inbox, parcel, &stage->scratch, &stage->context->err) ||
        !read_zones(buffer_text(&stage->scratch), &zones, &state->block_arena,
                    &stage->context->err))
        return false;
    if (receiving->is_relay)
        stage->context->split = (uint64_t)parcel->head.task << TASK_SHIFT;
    const char *at = stage->scratch.bytes;
    for (size_t left = parcel->head.row_count; left; left -= batch->count) {
        arena_reset(&stage->batch_arena);
        batch->count = size_min(left, state->output.capacity);
        at = kept_columns_unpack_all(state->kept, at, batch->count, &stage->batch_arena);
        for (size_t i = 0; i < state->kept.count; i++)
            zone_table_translate(&zones, state->kept.targets[i], batch->count);
        if (!stage_emit(stage, batch))
            return false;
    }
    return true;
}

static bool produce(Stage *stage) {
    const PlanNode *node = stage->op->node;
    ReceiveStage *state = stage->state;
    batch_store_init_fitted(&state->output, node->schema->count, node->usage, &stage->arena);
    state->kept = kept_columns(&state->output, 0, node->schema->count, &stage->arena);
    bool ok = stage_produce_splits(stage, ((const Receiving *)node->data)->count, emit_parcel);
    arena_free(&state->block_arena);
    return ok;
}

static const OperatorClass receive_operator = {.stage_size = sizeof(ReceiveStage),
                                               .produce = produce};

PlanNode *receive_node_new(const Inbox *inbox, PlanEdge edge, const PlanNode *like, Arena *arena) {
    Receiving *receiving = ARENA_NEW(arena, Receiving);
    receiving->inbox = inbox;
    receiving->parcels = inbox_find(inbox, edge, &receiving->count);
    PlanNode *node = plan_node_new(PLAN_LOAD, edge.node, 0, arena);
    node->schema = like->schema;
    node->usage = like->usage;
    node->operator_class = &receive_operator;
    node->data = receiving;
    return node;
}

void receive_as_senders(PlanNode *receive) {
    ((Receiving *)receive->data)->is_relay = true;
}
