#include "io/row_loader.h"

#include <stdlib.h>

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
    size_t count = self->store.batch.count = size_min(self->rest.count, self->store.capacity);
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
    batch_store_init_fitted(&self->store, rows->width, &usage_whole, &self->arena);
    return &self->decoder;
}

const Loader *row_loader_new(const Loader *like, size_t width, Items rows, Arena *arena) {
    RowLoader *self = ARENA_NEW(arena, RowLoader);
    *self = (RowLoader){
        {like->spec, like->schema, .open = open_source, .new_decoder = new_decoder}, rows, width};
    return &self->loader;
}
