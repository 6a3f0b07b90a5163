/* file_blocks.h: reads files as blocks of whole records, on all threads at once.
 * A thread claims the next piece of a file and reads it while others read theirs. Then, in the
 * order of the pieces, each puts the unfinished record of the piece before in front of its own
 * bytes, and hands on its own unfinished record. Pipes, remote files and compressed files (known
 * by their extension) are read by one thread at a time. A block never spans two files, and its
 * offset counts bytes after decompression. */
#pragma once

#include "io/loader.h"
#include "io/transport/listing.h"

/* At least this many bytes after a block's last may be read, whatever they hold. */
enum { BLOCK_PADDING = 64 };

enum { FILE_HEAD_SIZE = 250 << 10 };

/* The first FILE_HEAD_SIZE bytes of a file, after its preamble. */
typedef struct FileHead {
    const char *name;
    Text bytes;
    bool is_whole;
    Arena *arena;        /* Lasts as long as the BlockSource. */
    size_t first_record; /* Set this to keep the bytes before it out of the blocks. */
} FileHead;

/* Where the records of a format end. */
typedef struct Framing {
    /* `bytes` starts with a record. Returns how many of its leading bytes are whole records. If
     * what follows those can never become one, it sets `*damage` to a literal that says why. */
    size_t (*frame)(const struct Framing *framing, Text bytes, const char **damage);

    /* What completes a record that the end of its file cut short. If NULL, that is an error. */
    const char *ending;

    const char *preamble; /* Dropped if a file starts with it. May be NULL. */
    const char *encoding; /* If not NULL, files are converted from this to UTF-8. */

    /* Optional, for a format whose files differ. Gives the framing of one, or NULL on failure. */
    const struct Framing *(*fit)(const struct Framing *framing, FileHead *head, Context *context);
    bool fits_empty_files;
} Framing;

/* No file is opened before the first read. The listing is copied, but `framing` is not. */
BlockSource *file_blocks_open(const Listing *listing, const Framing *framing);

/* Lists a LOAD's location and opens it. NULL if that fails. */
BlockSource *file_blocks_open_location(const StorageSpec *spec, const Framing *framing, Error *err);

/* A Loader's `size`, for one whose location names files. */
int64_t file_blocks_size(const Loader *loader, const Environment *env);
