#include "shell/kept_rows.h"

#include "data/packed.h"
#include "io/transport/file_blocks.h"

#include <stdlib.h>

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

typedef struct RowLoader {
    Loader loader;
    Items rows;
    size_t width;
} RowLoader;

/* It has one block, which stands for all the rows. */
typedef struct RowSource {
    BlockSource source;
    atomic_bool is_read;
} RowSource;

typedef struct RowDecoder {
    Decoder decoder;
    Items rest;
    BatchStore store;
    Arena arena;
} RowDecoder;

static ReadResult read_block(BlockSource *source, Block *block, Context *context) {
    return atomic_exchange(&((RowSource *)source)->is_read, true) ? READ_END : READ_OK;
}

static void close_source(BlockSource *source) {
    free(source);
}

static BlockSource *open_source(const Loader *loader, const ScanRequest *request,
                                Context *context) {
    RowSource *self = NEW(RowSource);
    self->source = (BlockSource){read_block, close_source};
    return &self->source;
}

static void start_block(Decoder *decoder, const Block *block) {
}

static ReadResult next_batch(Decoder *decoder, const Batch **batch) {
    RowDecoder *self = (RowDecoder *)decoder;
    size_t count = self->store.batch.count = size_min(self->rest.count, BATCH_ROWS);
    if (!count)
        return READ_END;
    for (size_t row = 0; row < count; row++)
        for (size_t i = 0; i < self->store.batch.width; i++)
            self->store.columns[i][row] = tuple_field(self->rest.at[row], i, &self->arena);
    self->rest = (Items){self->rest.at + count, self->rest.count - count};
    *batch = &self->store.batch;
    return READ_OK;
}

static void free_decoder(Decoder *decoder) {
    arena_free(&((RowDecoder *)decoder)->arena);
    free(decoder);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    const RowLoader *rows = (const RowLoader *)loader;
    RowDecoder *self = NEW(RowDecoder);
    *self = (RowDecoder){{start_block, next_batch, free_decoder}, rows->rows};
    batch_store_init(&self->store, rows->width, &usage_whole, &self->arena);
    return &self->decoder;
}

const Loader *kept_rows_loader(const PlanNode *load, Items rows, Arena *arena) {
    RowLoader *self = ARENA_NEW(arena, RowLoader);
    *self = (RowLoader){
        {load->loader->spec, load->loader->schema, .open = open_source, .new_decoder = new_decoder},
        rows,
        load->schema->count};
    return &self->loader;
}
