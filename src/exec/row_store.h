/* row_store.h: the rows that an operator holds, each a Record of a key and a packed row.
 * Threads: each worker adds on its own; the rest is for one thread, once they have all finished. */
#pragma once

#include "base/pool.h"
#include "data/batch.h"
#include "data/sort.h"

typedef struct RowStore RowStore;

typedef struct Entries {
    SortEntry *at;
    size_t count;
} Entries;

RowStore *row_store_new(Pool *pool);
void row_store_free(RowStore *store);

/* Where a worker's records go. */
Arena *row_store_arena(RowStore *store, size_t worker);

/* Room for `count` entries, which follow those that the worker has already added to `split`. */
SortEntry *row_store_reserve(RowStore *store, size_t worker, uint64_t split, size_t count);

/* One of these ends the adding. The first gives the entries in input order, as they were added. The
 * second sorts them by key and then input order, as sort_entries does. */
Entries row_store_list(RowStore *store);
Entries row_store_sort(RowStore *store);

/* Packs those columns of `row` that `store` keeps, where `batch` is its columns from `first` on. */
void row_pack(Buffer *out, const Batch *batch, size_t row, const BatchStore *store, size_t first);

/* Unpacks them into `row` of `store`. `width` is the packed batch's. */
void row_unpack(const char *packed, BatchStore *store, size_t row, size_t first, size_t width,
                Arena *arena);

/* Whether a key matches nothing in a JOIN or COGROUP: it has a null part. */
bool key_has_null(const Batch *keys, size_t key_count, size_t row, Arena *arena);

/* Records are scattered, so a loop over entries should ask for them ahead of time. */
static inline void entries_prefetch(Entries entries, size_t index) {
    enum { AHEAD = 12 };
    if (index + AHEAD < entries.count)
        __builtin_prefetch(entries.at[index + AHEAD].record);
}
