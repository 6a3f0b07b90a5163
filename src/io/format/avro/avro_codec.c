#include "io/format/avro/avro_codec.h"

#include "base/utf8.h"
#include "io/codec/codec.h"
#include "io/format/container.h"

#include <libdeflate.h>
#include <lzma.h>
#include <snappy-c.h>

enum { CRC_SIZE = 4, XZ_PRESET = 1, FIRST_ROOM = 128 << 10 };

/* For a block that does not tell its size. False once it would be too long. */
static bool double_room(Buffer *out) {
    if (out->capacity >= CHUNK_MAX)
        return false;
    buffer_reserve(out, size_max(out->capacity, FIRST_ROOM));
    return true;
}

static bool compress_deflate(Text plain, int level, Buffer *out) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    if (!compressor)
        return false;
    size_t room = libdeflate_deflate_compress_bound(compressor, plain.length);
    out->length = libdeflate_deflate_compress(compressor, plain.bytes, plain.length,
                                              buffer_reserve(out, room), room);
    libdeflate_free_compressor(compressor);
    return out->length > 0;
}

static bool decompress_deflate(Text packed, Buffer *out) {
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    enum libdeflate_result result = LIBDEFLATE_BAD_DATA;
    size_t length = 0;
    buffer_reserve(out, FIRST_ROOM);
    while (decompressor &&
           (result = libdeflate_deflate_decompress(decompressor, packed.bytes, packed.length,
                                                   out->bytes, out->capacity, &length)) ==
               LIBDEFLATE_INSUFFICIENT_SPACE &&
           double_room(out))
        continue;
    libdeflate_free_decompressor(decompressor);
    out->length = length;
    return result == LIBDEFLATE_SUCCESS;
}

/* Snappy has no checksum, so Avro adds one, with its high byte first. */
static uint32_t snappy_checksum(Text plain) {
    return __builtin_bswap32(libdeflate_crc32(0, plain.bytes, plain.length));
}

static bool compress_snappy(Text plain, int level, Buffer *out) {
    size_t length = snappy_max_compressed_length(plain.length);
    if (snappy_compress(plain.bytes, plain.length, buffer_reserve(out, length), &length) !=
        SNAPPY_OK)
        return false;
    out->length = length;
    buffer_add_bytes(out, &(uint32_t){snappy_checksum(plain)}, CRC_SIZE);
    return true;
}

static bool decompress_snappy(Text packed, Buffer *out) {
    size_t length, size = packed.length - CRC_SIZE;
    if (packed.length < CRC_SIZE ||
        snappy_uncompressed_length(packed.bytes, size, &length) != SNAPPY_OK ||
        length >= CHUNK_MAX ||
        snappy_uncompress(packed.bytes, size, buffer_reserve(out, length), &length) != SNAPPY_OK)
        return false;
    out->length = length;
    return load_u32(packed.bytes + size) == snappy_checksum(buffer_text(out));
}

static bool xz_succeeded(lzma_ret result) {
    if (result == LZMA_MEM_ERROR)
        memory_ran_out();
    return result == LZMA_OK;
}

static bool compress_xz(Text plain, int level, Buffer *out) {
    size_t room = lzma_stream_buffer_bound(plain.length);
    uint8_t *at = (uint8_t *)buffer_reserve(out, room);
    return xz_succeeded(lzma_easy_buffer_encode(XZ_PRESET, LZMA_CHECK_CRC64, NULL,
                                                (const uint8_t *)plain.bytes, plain.length, at,
                                                &out->length, room));
}

static bool decompress_xz(Text packed, Buffer *out) {
    lzma_ret result;
    buffer_reserve(out, FIRST_ROOM);
    do
        result = lzma_stream_buffer_decode(
            &(uint64_t){CHUNK_MAX}, 0, NULL, (const uint8_t *)packed.bytes, &(size_t){0},
            packed.length, (uint8_t *)out->bytes, &out->length, out->capacity);
    while (result == LZMA_BUF_ERROR && double_room(out));
    return xz_succeeded(result);
}

/* Takes all of `in` through one frame of a file's codec. */
static bool run_coder(const Coder *coder, Text in, Buffer *out) {
    void *state = coder->start();
    CodecFlow flow = {.in = in, .is_last = true};
    CodecResult result;
    do {
        flow.out = buffer_reserve(out, size_max(out->length, FIRST_ROOM));
        flow.room = out->capacity - out->length;
        result = coder->step(state, &flow);
        out->length = (size_t)(flow.out - out->bytes);
    } while (result == CODEC_MORE && (flow.in.length || !flow.room) && out->length < CHUNK_MAX);
    coder->end(state);
    return result == CODEC_FRAME_END && flow.in.length == 0;
}

static bool compress_bzip2(Text plain, int level, Buffer *out) {
    return run_coder(&codec_bzip2.compressor, plain, out);
}

static bool decompress_bzip2(Text packed, Buffer *out) {
    return run_coder(&codec_bzip2.decompressor, packed, out);
}

static bool compress_zstd(Text plain, int level, Buffer *out) {
    return run_coder(&codec_zstd.compressor, plain, out);
}

static bool decompress_zstd(Text packed, Buffer *out) {
    return run_coder(&codec_zstd.decompressor, packed, out);
}

const AvroCodec *avro_codec_find(Text name, Error *err) {
    static const AvroCodec codecs[] = {
        {"null"},
        {"deflate", compress_deflate, decompress_deflate},
        {"snappy", compress_snappy, decompress_snappy},
        {"bzip2", compress_bzip2, decompress_bzip2},
        {"xz", compress_xz, decompress_xz},
        {"zstandard", compress_zstd, decompress_zstd},
    };
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (text_is(name, codecs[i].name))
            return &codecs[i];
    Buffer quoted = {0};
    utf8_add_quoted(&quoted, name);
    error_set(err, ERROR_DATA, NO_SPAN, "Avro has no codec %s", buffer_string(&quoted));
    error_hint(err, "it has null, deflate, snappy, bzip2, xz and zstandard");
    buffer_free(&quoted);
    return NULL;
}
