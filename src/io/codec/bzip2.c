#include "io/codec/codec.h"

#include "base/memory.h"

#include <bzlib.h>
#include <stdlib.h>

enum { LARGEST_BLOCKS = 9 };

static bz_stream *connect_flow(bz_stream *stream, const CodecFlow *flow) {
    stream->next_in = (char *)flow->in.bytes;
    stream->avail_in = (unsigned)flow->in.length;
    stream->next_out = flow->out;
    stream->avail_out = (unsigned)flow->room;
    return stream;
}

static CodecResult conclude(const bz_stream *stream, CodecFlow *flow, int result) {
    codec_flow_advance(flow, stream->avail_in, stream->avail_out);
    if (result == BZ_STREAM_END)
        return CODEC_FRAME_END;
    return result < 0 ? CODEC_FAILED : CODEC_MORE;
}

static void *allocate(void *unused, int count, int size) {
    return memory_alloc((size_t)count * (size_t)size);
}

static bz_stream *stream_new(void) {
    bz_stream *stream = NEW(bz_stream);
    stream->bzalloc = allocate;
    return stream;
}

static void *start_compressing(void) {
    bz_stream *stream = stream_new();
    BZ2_bzCompressInit(stream, LARGEST_BLOCKS, 0, 0);
    return stream;
}

static CodecResult step_compressing(void *stream, CodecFlow *flow) {
    int action = flow->is_last ? BZ_FINISH : BZ_RUN;
    return conclude(stream, flow, BZ2_bzCompress(connect_flow(stream, flow), action));
}

static void end_compressing(void *stream) {
    BZ2_bzCompressEnd(stream);
    free(stream);
}

static void *start_decompressing(void) {
    bz_stream *stream = stream_new();
    BZ2_bzDecompressInit(stream, 0, 0);
    return stream;
}

static CodecResult step_decompressing(void *stream, CodecFlow *flow) {
    return conclude(stream, flow, BZ2_bzDecompress(connect_flow(stream, flow)));
}

static void end_decompressing(void *stream) {
    BZ2_bzDecompressEnd(stream);
    free(stream);
}

const Codec codec_bzip2 = {
    .name = "bzip2",
    .extension = ".bz2",
    .compressor = {start_compressing, step_compressing, end_compressing},
    .decompressor = {start_decompressing, step_decompressing, end_decompressing},
    .may_be_padded = true,
};
