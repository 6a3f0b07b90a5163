/* location.h: the text of a location in the file system. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Standard input in a LOAD, and standard output in a STORE. */
static inline bool location_is_standard(const char *location) {
    return strcmp(location, "-") == 0;
}

/* The "s3" of "s3://bucket/key". Empty for a plain path. */
Text location_scheme(const char *location);

static inline bool location_is_mongo(const char *location) {
    return text_starts_with(location_scheme(location), "mongodb");
}

/* The path in a plain or "file:" location. NULL for any other. */
const char *location_path(const char *location, Error *err);

/* Takes the next item from a comma list, and gives NULL after the last. */
const char *location_next_item(const char **list, Arena *arena);

/* Whether a LOAD of `loaded` could read a file at or below `stored`. Neither need exist. */
bool location_overlaps(const char *loaded, const char *stored);

/* From the root, with ".", ".." and the links that exist resolved. */
const char *path_resolve(const char *path, Arena *arena);
