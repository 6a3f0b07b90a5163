/* container.h: what Avro and BinStorage share. A file is a header and then chunks of rows.
 * Their framings never complain: they hand what is damaged to the decoder, which knows
 * the header and so can say what is wrong. */
#pragma once

#include "base/wire.h"
#include "io/transport/file_blocks.h"

/* No chunk is as long as this, so a greater length is damage. */
enum { CHUNK_MAX = 1 << 30 };

/* Appends the start of a file: as far as `framing` finds a first record, or else all of it. With
 * no `framing`, all of it. */
bool container_read_start(const char *path, const Framing *framing, Buffer *out, Error *err);

/* A format's decoder starts with one of these. */
typedef struct ChunkDecoder {
    Decoder decoder;
    RowOrigin origin;
    const Loader *loader;
    Context *context;
    BatchStore store;
    Arena lasting, batch_arena;
    Buffer scratch;

    Block block;
    Wire chunks;                      /* Those of the block that have not been begun. */
    uint64_t chunk_offset;            /* Of the one in hand, in its file. */
    uint64_t row_offsets[BATCH_ROWS]; /* The format sets these to `chunk_offset` as it goes. */
} ChunkDecoder;

void chunk_decoder_init(ChunkDecoder *chunks, const Loader *loader, const Usage *usage,
                        Context *context);

void chunk_decoder_start(Decoder *decoder, const Block *block);

/* Frees the whole of the format's decoder. */
void chunk_decoder_free(Decoder *decoder);

/* Sets `chunk_offset`. False if the block has no chunk left. */
bool chunk_decoder_advance(ChunkDecoder *chunks);

/* Fails with "FILE is `state` at byte N: `reason`". */
bool chunk_decoder_fail(ChunkDecoder *chunks, const char *state, const char *reason);

ReadResult chunk_decoder_end_batch(ChunkDecoder *chunks, size_t row_count, const Batch **batch);
