/* extent.h: a file as one process found it, or a stretch of it, for another process to read. */
#pragma once

#include "base/error.h"
#include "base/wire.h"

typedef struct Extent {
    const char *path;
    int64_t size, modified; /* Of the file. The size of a pipe is negative. */

    /* Both 0 for the whole file. Otherwise it is cut between records, and is not compressed. */
    uint64_t start, end;
    const char *version; /* Of a remote file that is cut, as its ranges give it. */
} Extent;

static inline bool extent_is_cut(const Extent *extent) {
    return extent && extent->end;
}

void extent_add(Buffer *out, const Extent *extent);
Extent extent_take(Wire *wire, Arena *arena);

/* Finds whether a file can be read in stretches, and if so notes what tells its versions apart. */
bool extent_pin(Extent *extent, bool *has_ranges, Arena *arena, Error *err);

/* Fails if a file on the disk is not the one that was found. A remote one is checked as it is read.
 */
bool extent_check(const Extent *extent, Error *err);
