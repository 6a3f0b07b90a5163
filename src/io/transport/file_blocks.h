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

enum {
    FILE_HEAD_SIZE = 250 << 10,
    RECORD_MAX = 1 << 30, /* Lengths in a block then fit in 32 bits. */
};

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

    /* Optional. `bytes` come from anywhere in a file that starts with `head`. Returns the first
     * place after their start at which a record is sure to begin, or 0 if there is none. */
    size_t (*find_start)(const struct Framing *framing, Text head, Text bytes);
} Framing;

/* Reads the head of a file that can be cut into `head`, which has only its arena, and gives the
 * file's own framing and the offset of its first record. NULL on failure. */
const Framing *framing_for_file(const Framing *framing, const Extent *file, FileHead *head,
                                uint64_t *first_record, Context *context);

/* No file is opened before the first read. The listing is copied, but `framing` is not. */
BlockSource *file_blocks_open(const Listing *listing, const Framing *framing);

/* Lists a LOAD's location and opens it, and heeds what the request says of splits. NULL if that
 * fails. */
BlockSource *file_blocks_open_location(const StorageSpec *spec, const Framing *framing,
                                       const ScanRequest *request, Context *context);

/* A Loader's `size`, for one whose location names files. */
int64_t file_blocks_size(const Loader *loader, const Environment *env);
