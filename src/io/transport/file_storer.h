/* file_storer.h: all of a Storer but its format, for a folder on disk or on S3.
 * The output is a folder as Pig leaves it, with one part file, which is compressed if the folder's
 * extension asks for that. The location "-" is standard output, where rows appear as they come. */
#pragma once

#include "io/storer.h"

struct StagedFolder;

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

    /* Optional. They append what the part file starts and ends with, even if it has no rows. */
    bool (*add_header)(const struct FileStorer *storer, Buffer *out, Context *context);
    bool (*add_trailer)(const struct FileStorer *storer, Buffer *out, Context *context);
    const char *part_suffix; /* Optional, such as ".avro". */
    bool is_binary;

    /* There is no part file: `encode` puts all that it appends in sections, which name theirs.
     * Each of those files gets the header, and there is no trailer. */
    bool has_sections;

    SideFile *side_files;
    size_t side_file_count;
    bool overwrites;

    /* Optional, for a target that keeps its folder, as a table does. Files are staged inside that,
     * and this is called to put them in place once they are all on disk. */
    bool (*publish)(const struct FileStorer *storer, struct StagedFolder *folder, Context *context);
} FileStorer;

/* Sets `storer->storer`. The format sets the rest. */
void file_storer_init(FileStorer *storer, const StorageSpec *spec);

/* The format of a storer that writes one run of bytes. NULL for any other. */
const FileStorer *file_storer_of(const Storer *storer);

/* What is appended between these two goes to the file at `path`, which is relative to the output
 * and must stay inside it. Its folders are made, and its own extension says how to compress it.
 * Its name should hold "0000", where a task of a cluster puts its own number. */
size_t file_section_begin(Buffer *out, Text path);
void file_section_end(Buffer *out, size_t section);
