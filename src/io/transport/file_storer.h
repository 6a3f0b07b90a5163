/* file_storer.h: all of a Storer but its format, for a location in the file system.
 * The output is a folder as Pig leaves it, with one part file, which is compressed if the folder's
 * extension asks for that. The location "-" is standard output, where rows appear as they come. */
#pragma once

#include "io/storer.h"

/* A small file beside the part file. */
typedef struct SideFile {
    const char *name;
    Text contents;
} SideFile;

/* A format's storer starts with one of these. */
typedef struct FileStorer {
    Storer storer;
    bool (*encode)(const struct FileStorer *storer, const Batch *batch, Buffer *out,
                   Context *context);
    SideFile *side_files;
    size_t side_file_count;
    bool overwrites;
} FileStorer;

/* Sets `storer->storer`. The format sets the rest. */
void file_storer_init(FileStorer *storer, const StorageSpec *spec);
