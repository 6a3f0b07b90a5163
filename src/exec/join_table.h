/* join_table.h: the rows that a join holds, chained by the hash of their keys.
 * Threads: each adds to its own HeldRows, and links them once all have finished. Then all may look.
 */
#pragma once

#include "exec/stored_row.h"
#include "exec/tagged.h"

#include <stdatomic.h>

typedef struct __attribute__((packed, aligned(4))) HeldRow {
    uint64_t link; /* Its hash, until it is linked. Then a Tagged for the rest of its chain. */
    uint32_t size; /* Of all of it. The lowest bit is set once it has been matched. */
    char values[]; /* The keys, then the columns. */
} HeldRow;

/* Rows that lie back to back. */
typedef struct HeldChunk {
    HeldRow *first, *end;
} HeldChunk;

typedef struct HeldRows {
    Arena arena;
    HeldChunk *chunks;
    size_t chunk_count, row_count;
    char padding[CACHE_LINE]; /* Keeps two workers apart. */
} HeldRows;

/* A chunk is made in a buffer. Append a row's values between these two. */
static inline size_t held_row_begin(Buffer *chunk, uint64_t hash) {
    ((HeldRow *)buffer_reserve(chunk, sizeof(HeldRow)))->link = hash;
    chunk->length += sizeof(HeldRow);
    return chunk->length - sizeof(HeldRow);
}

static inline void held_row_end(Buffer *chunk, size_t start) {
    buffer_reserve(chunk, _Alignof(HeldRow));
    chunk->length += -chunk->length % _Alignof(HeldRow);
    ((HeldRow *)(chunk->bytes + start))->size = stored_size(chunk, start);
}

/* Moves in a chunk of up to a batch of rows. */
void held_rows_add(HeldRows *rows, Buffer *chunk, size_t row_count);
void held_rows_free(HeldRows *rows);

static inline _Atomic uint32_t *held_row_flags(HeldRow *row) {
    return (_Atomic uint32_t *)((char *)row + offsetof(HeldRow, size));
}

static inline void held_row_match(HeldRow *row) {
    uint32_t size = atomic_load_explicit(held_row_flags(row), memory_order_relaxed);
    if (!(size & 1))
        atomic_store_explicit(held_row_flags(row), size | 1, memory_order_relaxed);
}

static inline bool held_row_is_matched(const HeldRow *row) {
    return row->size & 1;
}

static inline HeldRow *held_row_after(const HeldRow *row) {
    return (HeldRow *)((char *)row + (row->size & ~1U));
}

/* Each link's tag has a bit for every row in its chain, so most misses touch no row. */
typedef struct JoinTable {
    _Atomic Tagged *heads;
    size_t mask;
} JoinTable;

JoinTable join_table_new(size_t row_count, Budget *budget);
void join_table_link(JoinTable table, HeldChunk chunk);

static inline Tagged join_table_head(JoinTable table, uint64_t hash) {
    return atomic_load_explicit(&table.heads[hash & table.mask], memory_order_relaxed);
}

static inline Tagged join_table_bit(uint64_t hash) {
    return (Tagged)1 << (TAG_SHIFT + (hash >> 60));
}

/* The first row of a chain, or NULL if none of its rows can have `hash`. */
static inline HeldRow *join_table_follow(Tagged link, uint64_t hash) {
    return tagged_pointer(link & -(Tagged)((link & join_table_bit(hash)) != 0));
}
