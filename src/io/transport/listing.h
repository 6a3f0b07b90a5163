/* listing.h: the files that a LOAD's location names, in the order in which they are read.
 * A location is a comma list of files, folders and globs, and "-" is standard input. Folders are
 * read recursively. Their entries and a glob's matches come in byte order, less those whose names
 * start with "." or "_". A path that is named twice is listed twice. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "io/transport/extent.h"

struct Listing;

/* Lets a listing pass over folders. It is shown their paths, with a "/" at the end. */
typedef struct FolderTest {
    bool (*wants)(struct FolderTest *test, const char *folder);

    /* Optional. Adds the files in place of those of the location, as a table's partitions do. */
    bool (*list)(struct FolderTest *test, struct Listing *listing, Arena *arena, Error *err);
} FolderTest;

typedef struct Listing {
    const char *folder; /* That relative paths start from. NULL for the current one. */
    const char **paths; /* As file_system.h has them. */
    size_t count;
    int64_t size;      /* Of all the files as they are stored. Negative if one is a pipe. */
    FolderTest *test;  /* Optional. So is its `wants`. */
    struct Feed *feed; /* Optional. It is read in place of the one file. */
    Map extents;       /* By path. */
} Listing;

static inline const Extent *listing_extent(const Listing *listing, size_t index) {
    return map_get(&listing->extents, text_of(listing->paths[index]));
}

/* The extent is copied, but not its strings. */
void listing_add_extent(Listing *listing, const Extent *extent, Arena *arena);

/* These add to a listing, which starts zeroed. A missing path or an empty glob is an error. */
bool listing_add_location(Listing *listing, const char *location, Arena *arena, Error *err);

/* One file or folder, in whose path no character is special. */
bool listing_add_path(Listing *listing, const char *path, Arena *arena, Error *err);

/* The contents of the file called `name` in the first folder that `location` names, or beside its
 * first file. `*path` is NULL if there is none, as for a location that is bad or does not exist. */
bool listing_read_side_file(const char *location, const char *name, const char **path, Buffer *out,
                            Arena *arena, Error *err);
