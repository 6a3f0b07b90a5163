#include "shell/kept_rows.h"

#include "data/packed.h"
#include "io/transport/file_blocks.h"

static bool encode(const Output *output, const Batch *batch, Buffer *out, Context *context) {
    for (size_t row = 0; row < batch->count; row++)
        for (size_t i = 0; i < batch->width; i++)
            packed_add(out, batch->columns[i][row]);
    KeptRows *kept = sink_owner(output);
    kept->count += batch->count;
    return true;
}

static bool keep(Output *output, Text bytes, Context *context) {
    KeptRows *kept = sink_owner(output);
    buffer_add_text(&kept->packed, bytes);
    return true;
}

/* Text that is loaded may be read past its end, as in a file's block. */
static bool pad(Output *output, Context *context) {
    KeptRows *kept = sink_owner(output);
    memset(buffer_reserve(&kept->packed, BLOCK_PADDING), 0, BLOCK_PADDING);
    return true;
}

PlanNode *kept_rows_store(KeptRows *kept, PlanNode *input, Arena *arena) {
    kept->sink =
        sink_new(&(StorageSpec){.location = "-", .span = input->span}, (Output){encode, keep, pad});
    kept->width = input->schema->count;
    PlanNode *store =
        plan_node_on(PLAN_STORE, &(PlanNode){.span = input->span}, input, (ExprList){0}, arena);
    store->storer = &kept->sink.storer;
    return store;
}

Items kept_rows_read(KeptRows *kept, Arena *arena) {
    Value *rows = values_alloc(arena, kept->count);
    const char *at = kept->packed.bytes;
    for (size_t row = 0; row < kept->count; row++) {
        Value *fields = values_alloc(arena, kept->width);
        for (size_t i = 0; i < kept->width; i++)
            fields[i] = packed_read(&at, arena);
        rows[row] = value_tuple(fields, kept->width);
    }
    return (Items){rows, kept->count};
}

void kept_rows_free(KeptRows *kept) {
    buffer_free(&kept->packed);
    kept->count = 0;
}
