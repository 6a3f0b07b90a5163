/* backlog.h: packed rows that one worker has put by, dealt into parts by their hash.
 * A part of a large input is small enough to be grouped in the cache, and packed rows take a
 * fraction of the memory that a hash table would. Rows of different kinds are kept apart.
 * Threads: one adds. After that, several may take parts at once, each different ones. */
#pragma once

#include "base/prefetch.h"
#include "data/packed.h"

enum { BACKLOG_PARTS = 512, BACKLOG_SHIFT = 39 /* Below a slot's tag, and above its number. */ };

/* It lies after its rows. Each starts with a byte that says whether a new split's number follows.
 */
typedef struct PileChunk {
    Text rows;
    struct PileChunk *next;
} PileChunk;

/* The rows of one kind in one part, oldest first. */
typedef struct Pile {
    Buffer open; /* The chunk that is being filled. */
    PileChunk *first, *last;
    size_t size;    /* Of the others. */
    uint64_t split; /* Of the last row. */
} Pile;

typedef struct Backlog {
    Pile **piles; /* By kind, and then by part. NULL for a kind that has had no rows. */
    size_t kind_count;
    _Atomic size_t size;
    Budget *budget;
} Backlog;

void backlog_init(Backlog *backlog, size_t kind_count, Budget *budget);
void backlog_free(Backlog *backlog);

Pile *backlog_piles(Backlog *backlog, size_t kind);

static inline Pile *pile_for(Pile *piles, uint64_t hash) {
    return &piles[(hash >> BACKLOG_SHIFT) % BACKLOG_PARTS];
}

/* Pack a row's values into the pile's open chunk between these two. */
static inline size_t pile_begin_row(Pile *pile, uint64_t split) {
    Buffer *out = &pile->open;
    size_t start = out->length;
    buffer_add_char(out, (char)(split != pile->split));
    if (split != pile->split)
        packed_add(out, value_long((int64_t)split));
    pile->split = split;
    prefetch(out->bytes + start + 2 * (size_t)CACHE_LINE);
    return start;
}

void backlog_extend(Backlog *backlog, Pile *pile, size_t row_size);

static inline void pile_end_row(Pile *pile, size_t start, Backlog *backlog) {
    size_t row_size = pile->open.length - start;
    if (pile->open.capacity - pile->open.length < 2 * row_size + CACHE_LINE)
        backlog_extend(backlog, pile, row_size);
}

size_t backlog_part_size(const Backlog *backlog, size_t part);

/* The chunks of a pile, or NULL. They last until it is cleared. */
const PileChunk *backlog_chunks(Backlog *backlog, size_t kind, size_t part);
void backlog_clear(Backlog *backlog, size_t kind, size_t part);

/* Where the values of the row at `at` start. `*split` is that of the row before, or 0. */
static inline const char *pile_row_values(const char *at, uint64_t *split) {
    if (*at++)
        *split = (uint64_t)packed_read(&at, NULL).integer;
    return at;
}
