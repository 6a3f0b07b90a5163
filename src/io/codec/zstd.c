#include "io/codec/codec.h"

#include "base/memory.h"

#include <zstd.h>
#include <zstd_errors.h>

static bool has_failed(size_t result) {
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        memory_ran_out();
    return ZSTD_isError(result);
}

static void *start_compressing(void) {
    ZSTD_CCtx *state = memory_check(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(state, ZSTD_c_checksumFlag, 1);
    return state;
}

static CodecResult step_compressing(void *state, CodecFlow *flow) {
    ZSTD_inBuffer in = {flow->in.bytes, flow->in.length};
    ZSTD_outBuffer out = {flow->out, flow->room};
    size_t left =
        ZSTD_compressStream2(state, &out, &in, flow->is_last ? ZSTD_e_end : ZSTD_e_continue);
    codec_flow_advance(flow, in.size - in.pos, out.size - out.pos);
    if (has_failed(left))
        return CODEC_FAILED;
    return flow->is_last && left == 0 ? CODEC_FRAME_END : CODEC_MORE;
}

static void end_compressing(void *state) {
    ZSTD_freeCCtx(state);
}

static void *start_decompressing(void) {
    return memory_check(ZSTD_createDCtx());
}

static CodecResult step_decompressing(void *state, CodecFlow *flow) {
    ZSTD_inBuffer in = {flow->in.bytes, flow->in.length};
    ZSTD_outBuffer out = {flow->out, flow->room};
    size_t left = ZSTD_decompressStream(state, &out, &in);
    codec_flow_advance(flow, in.size - in.pos, out.size - out.pos);
    if (has_failed(left))
        return CODEC_FAILED;
    return left == 0 ? CODEC_FRAME_END : CODEC_MORE;
}

static void end_decompressing(void *state) {
    ZSTD_freeDCtx(state);
}

const Codec codec_zstd = {
    .name = "zstd",
    .extension = ".zst",
    .compressor = {start_compressing, step_compressing, end_compressing},
    .decompressor = {start_decompressing, step_decompressing, end_decompressing},
};
