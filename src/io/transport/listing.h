/* listing.h: the files that a LOAD's location names, in the order in which they are read.
 * A location is a comma list of files, folders and globs, and "-" is standard input. Folders are
 * read recursively. Their entries and a glob's matches come in byte order, less those whose names
 * start with "." or "_". A path that is named twice is listed twice. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct Listing {
    const char *folder; /* That relative paths start from. NULL for the current one. */
    const char **paths;
    size_t count;
    int64_t size; /* Of all the files as they lie on disk. Negative if one is a pipe. */
} Listing;

/* These add to a listing, which starts zeroed. A missing path or an empty glob is an error. */
bool listing_add_location(Listing *listing, const char *location, Arena *arena, Error *err);

/* One file or folder, in whose path no character is special. */
bool listing_add_path(Listing *listing, const char *path, Arena *arena, Error *err);
