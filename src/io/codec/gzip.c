#include "io/codec/codec.h"

#include "base/memory.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };

static CodecResult step(z_stream *stream, CodecFlow *flow, int (*run)(z_stream *, int)) {
    stream->next_in = (const Bytef *)flow->in.bytes;
    stream->avail_in = (uInt)flow->in.length;
    stream->next_out = (Bytef *)flow->out;
    stream->avail_out = (uInt)flow->room;
    int result = run(stream, flow->is_last ? Z_FINISH : Z_NO_FLUSH);
    codec_flow_advance(flow, stream->avail_in, stream->avail_out);
    if (result == Z_STREAM_END)
        return CODEC_FRAME_END;
    return result == Z_OK || result == Z_BUF_ERROR ? CODEC_MORE : CODEC_FAILED;
}

/* A stream that could not be initialised fails its first step. */
static void *start_compressing(void) {
    z_stream *stream = NEW(z_stream);
    deflateInit2(stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                 Z_DEFAULT_STRATEGY);
    return stream;
}

static CodecResult step_compressing(void *stream, CodecFlow *flow) {
    return step(stream, flow, deflate);
}

static void end_compressing(void *stream) {
    deflateEnd(stream);
    free(stream);
}

static void *start_decompressing(void) {
    z_stream *stream = NEW(z_stream);
    inflateInit2(stream, GZIP_WINDOW);
    return stream;
}

static CodecResult step_decompressing(void *stream, CodecFlow *flow) {
    return step(stream, flow, inflate);
}

static void end_decompressing(void *stream) {
    inflateEnd(stream);
    free(stream);
}

const Codec codec_gzip = {
    .name = "gzip",
    .extension = ".gz",
    .compressor = {start_compressing, step_compressing, end_compressing},
    .decompressor = {start_decompressing, step_decompressing, end_decompressing},
};
