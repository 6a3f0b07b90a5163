#include "io/codec/codec.h"

#include "base/memory.h"

static const struct {
    const char *extension;
    const Codec *codec; /* NULL keeps such a file from being taken for text. */
} extensions[] = {
    {".gz", &codec_gzip},
    {".bz2", &codec_bzip2},
    {".bz", &codec_bzip2},
    {".zst", &codec_zstd},
    {".zstd", &codec_zstd},
    {".deflate"},
    {".lz4"},
    {".lzo"},
    {".snappy"},
    {".xz"},
    {".zip"},
};

bool codec_for_path(const char *path, const Codec **codec, Error *err) {
    *codec = NULL;
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(extensions); i++) {
        if (strcasecmp(extension, extensions[i].extension) != 0)
            continue;
        *codec = extensions[i].codec;
        if (*codec)
            return true;
        error_set(err, ERROR_IO, NO_SPAN, "the compression of \"%s\" is not supported", path);
        return error_hint(err, "use gzip (.gz), bzip2 (.bz2) or zstd (.zst)");
    }
    return true;
}
