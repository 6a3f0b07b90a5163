#include "io/transport/compression.h"

enum { OUTPUT_STEP = 64 << 10, INPUT_STEP_MAX = 1 << 30 };

bool compress_into(Buffer *out, const Codec *codec, void *frame, Text bytes, bool is_last,
                   const char *name, Error *err) {
    for (CodecResult result = CODEC_MORE; is_last ? result == CODEC_MORE : bytes.length > 0;) {
        CodecFlow flow = {.in = {bytes.bytes, size_min(bytes.length, INPUT_STEP_MAX)},
                          .out = buffer_reserve(out, OUTPUT_STEP),
                          .room = OUTPUT_STEP,
                          .is_last = is_last && bytes.length <= INPUT_STEP_MAX};
        result = codec->compressor.step(frame, &flow);
        if (result == CODEC_FAILED)
            return error_set(err, ERROR_IO, NO_SPAN, "cannot compress \"%s\"", name);
        out->length += OUTPUT_STEP - flow.room;
        bytes = text_between(flow.in.bytes, text_end(bytes));
    }
    return true;
}

bool compress_frame(Buffer *out, const Codec *codec, Text bytes, const char *name, Error *err) {
    void *frame = codec->compressor.start();
    bool ok = compress_into(out, codec, frame, bytes, true, name, err);
    codec->compressor.end(frame);
    return ok;
}
