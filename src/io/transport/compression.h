/* compression.h: runs a codec's compressor over bytes in memory. */
#pragma once

#include "base/buffer.h"
#include "io/codec/codec.h"

/* Appends what `bytes` add to `frame`, and with `is_last` ends it. `name` is for messages. */
bool compress_into(Buffer *out, const Codec *codec, void *frame, Text bytes, bool is_last,
                   const char *name, Error *err);

/* Appends `bytes` as a whole frame. */
bool compress_frame(Buffer *out, const Codec *codec, Text bytes, const char *name, Error *err);
