/* byte_ranges.h: pieces of one file, local or remote, read without the rest. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

typedef struct ByteRange {
    uint64_t offset;
    size_t length; /* Becomes less if the file ends first. */
    char *bytes;   /* The caller's room for them. */
} ByteRange;

/* Remote ranges that follow closely on each other share a request, and requests run at once. */
bool byte_ranges_read(const char *path, ByteRange *ranges, size_t count, Error *err);
