/* codec.h: compression formats, which are known by a file's extension.
 * A compressed file is one or more frames, and a Coder's state serves for one of them. */
#pragma once

#include "base/error.h"

/* A step moves both of these past what it used. Neither is longer than 4 GB. */
typedef struct CodecFlow {
    Text in;
    char *out;
    size_t room;
    bool is_last; /* For a compressor: nothing follows `in`, so end the frame. */
} CodecFlow;

typedef enum CodecResult { CODEC_FAILED, CODEC_MORE, CODEC_FRAME_END } CodecResult;

typedef struct Coder {
    void *(*start)(void);
    CodecResult (*step)(void *state, CodecFlow *flow);
    void (*end)(void *state);
} Coder;

typedef struct Codec {
    const char *name;
    const char *extension;
    Coder compressor, decompressor;
    bool may_be_padded; /* Its own program lets zeros follow the last frame, as on a tape. */
} Codec;

extern const Codec codec_gzip, codec_bzip2, codec_zstd;

/* Gives NULL for a plain file. Fails for a kind of compression that there is no codec for. */
bool codec_for_path(const char *path, const Codec **codec, Error *err);

static inline void codec_flow_advance(CodecFlow *flow, size_t in_left, size_t room_left) {
    flow->in = text_from(flow->in, flow->in.length - in_left);
    flow->out += flow->room - room_left;
    flow->room = room_left;
}
