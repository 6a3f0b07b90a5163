#include "io/format/container.h"

#include "io/transport/input_file.h"
#include "io/transport/surroundings.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_READ = 16 << 10 };

bool container_read_start(const char *path, const Framing *framing, Buffer *out, Error *err) {
    Context context = {.cancelled = surroundings.cancelled};
    InputFile *file = input_file_open(path, &context.err);
    const char *damage = NULL;
    for (size_t known = 0; file && input_file_read(file, out, FIRST_READ + known, &context);
         known = out->length)
        if (out->length == known || (framing && framing->frame(framing, buffer_text(out), &damage)))
            break;
    input_file_close(file);
    if (context_failed(&context))
        *err = context.err;
    return !context_failed(&context);
}

static void format_place(Buffer *out, const Place *place) {
    buffer_printf(out, "the block at byte %" PRIu64 " of %s", place->offset, place->name);
}

static void locate_row(const RowOrigin *origin, size_t row, Place *place) {
    const ChunkDecoder *chunks = CONTAINER_OF(origin, ChunkDecoder, origin);
    place->format = format_place;
    place->offset = chunks->row_offsets[row];
    snprintf(place->name, sizeof place->name, "%s", chunks->block.name);
}

void chunk_decoder_init(ChunkDecoder *chunks, const Loader *loader, const Usage *usage,
                        Context *context) {
    const Schema *schema = loader->schema;
    chunks->origin.locate = locate_row;
    chunks->loader = loader;
    chunks->context = context;
    batch_store_init(&chunks->store, schema ? schema->count : 1, schema ? usage : &usage_whole,
                     &chunks->lasting);
    chunks->store.batch.origin = &chunks->origin;
}

void chunk_decoder_free(Decoder *decoder) {
    ChunkDecoder *chunks = (ChunkDecoder *)decoder;
    arena_free(&chunks->lasting);
    arena_free(&chunks->batch_arena);
    buffer_free(&chunks->scratch);
    free(chunks);
}

void chunk_decoder_start(Decoder *decoder, const Block *block) {
    ChunkDecoder *chunks = (ChunkDecoder *)decoder;
    chunks->block = *block;
    chunks->chunks = wire_of(block->bytes);
}

bool chunk_decoder_advance(ChunkDecoder *chunks) {
    chunks->chunk_offset =
        chunks->block.offset + (uint64_t)(chunks->chunks.at - chunks->block.bytes.bytes);
    return wire_left(&chunks->chunks) > 0;
}

bool chunk_decoder_fail(ChunkDecoder *chunks, const char *state, const char *reason) {
    return error_set(&chunks->context->err, ERROR_DATA, chunks->loader->spec.location_span,
                     "\"%s\" is %s at byte %" PRIu64 ": %s", chunks->block.name, state,
                     chunks->chunk_offset, reason);
}

ReadResult chunk_decoder_end_batch(ChunkDecoder *chunks, size_t row_count, const Batch **batch) {
    chunks->store.batch.count = row_count;
    *batch = &chunks->store.batch;
    return context_failed(chunks->context) ? READ_FAILED : row_count ? READ_OK : READ_END;
}
