/* avro_codec.h: the ways in which an Avro block may be compressed. Any thread may call them. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct AvroCodec {
    const char *name;

    /* These fill `out`, which is empty at first. Both are NULL for the codec that does nothing. */
    bool (*compress)(Text plain, int deflate_level, Buffer *out);
    bool (*decompress)(Text packed, Buffer *out);
} AvroCodec;

const AvroCodec *avro_codec_find(Text name, Error *err);
