/* backlog.h: packed rows that one worker has put by, dealt into parts by their hash.
 * A part of a large input is small enough to be grouped in the cache, and packed rows take a
 * fraction of the memory that a hash table would. Rows of different kinds are kept apart.
 * Memory:  neighbouring parts share a shelf, which is freed once they have all been taken.
 * Threads: one adds. After that, several may take parts at once, each different ones. */
#pragma once

#include "data/batch.h"
#include "data/packed.h"

#include <stdatomic.h>

enum { BACKLOG_SHELVES = 16, SHELF_PARTS = 32, BACKLOG_PARTS = BACKLOG_SHELVES * SHELF_PARTS };

typedef struct Shelf {
    Arena arena;
    atomic_size_t taken_count;
} Shelf;

typedef struct Backlog {
    struct Pile **piles; /* By kind, and then by part. NULL for a kind that has had no rows. */
    size_t kind_count;
    Shelf shelves[BACKLOG_SHELVES];
    size_t size; /* Of the shelves, while rows are being added. */

    /* The next batch. Pack a row into `batch`, and then call `backlog_end_row`. */
    Buffer batch;
    size_t count, ends[BATCH_ROWS];
} Backlog;

Backlog *backlog_new(size_t kind_count, Budget *budget);
void backlog_free(Backlog *backlog);

static inline void backlog_end_row(Backlog *backlog) {
    backlog->ends[backlog->count++] = backlog->batch.length;
}

void backlog_end_batch(Backlog *backlog, size_t kind, const uint64_t *hashes);

/* What is left to read of the rows of one kind in one part, oldest first. */
typedef struct BacklogRows {
    const struct PileChunk *chunk;
    const char *at;
} BacklogRows;

/* Takes those rows out. They last as long as the memory of their shelf. */
BacklogRows backlog_take(Backlog *backlog, size_t kind, size_t part);

/* Gives up to a batch of them, and how many. */
size_t backlog_read(BacklogRows *rows, const char **packed);

/* Says that a part has been taken for good, and its rows are no longer needed. */
void backlog_release(Backlog *backlog, size_t part);

/* Starts a shelf anew, and gives its old memory, for the caller to free once it has taken each of
 * its parts. A part may be added to as soon as it has been taken. */
Arena backlog_renew(Backlog *backlog, size_t shelf);
