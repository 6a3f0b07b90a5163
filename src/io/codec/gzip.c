/* ISA-L is several times as fast as zlib in both directions, and packs a little less tightly. */
#include "io/codec/codec.h"

#include "base/memory.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

typedef struct Compressor {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
} Compressor;

typedef struct Decompressor {
    struct inflate_state stream;
    struct isal_gzip_header header; /* Kept here, since it may come in several pieces. */
    bool has_header;
} Decompressor;

static void *start_compressing(void) {
    Compressor *state = memory_alloc(sizeof *state);
    isal_deflate_init(&state->stream);
    state->stream.gzip_flag = IGZIP_GZIP;
    state->stream.level = 2;
    state->stream.level_buf = state->tables;
    state->stream.level_buf_size = sizeof state->tables;
    return state;
}

static CodecResult step_compressing(void *state, CodecFlow *flow) {
    struct isal_zstream *stream = &((Compressor *)state)->stream;
    stream->next_in = (uint8_t *)flow->in.bytes;
    stream->avail_in = (uint32_t)flow->in.length;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = (uint32_t)flow->room;
    stream->end_of_stream = flow->is_last;
    if (isal_deflate(stream) != COMP_OK)
        return CODEC_FAILED;
    codec_flow_advance(flow, stream->avail_in, stream->avail_out);
    return stream->internal_state.state == ZSTATE_END ? CODEC_FRAME_END : CODEC_MORE;
}

static void *start_decompressing(void) {
    Decompressor *state = memory_alloc(sizeof *state);
    isal_inflate_init(&state->stream);
    isal_gzip_header_init(&state->header);
    state->stream.crc_flag = ISAL_GZIP_NO_HDR_VER;
    state->has_header = false;
    return state;
}

static CodecResult step_decompressing(void *opaque, CodecFlow *flow) {
    Decompressor *state = opaque;
    struct inflate_state *stream = &state->stream;
    stream->next_in = (uint8_t *)flow->in.bytes;
    stream->avail_in = (uint32_t)flow->in.length;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = (uint32_t)flow->room;
    int result =
        state->has_header ? isal_inflate(stream) : isal_read_gzip_header(stream, &state->header);
    if (result < 0)
        return CODEC_FAILED;
    state->has_header |= result == ISAL_DECOMP_OK;
    codec_flow_advance(flow, stream->avail_in, stream->avail_out);
    return stream->block_state == ISAL_BLOCK_FINISH ? CODEC_FRAME_END : CODEC_MORE;
}

const Codec codec_gzip = {
    .name = "gzip",
    .extension = ".gz",
    .compressor = {start_compressing, step_compressing, free},
    .decompressor = {start_decompressing, step_decompressing, free},
    .may_be_padded = true,
};
