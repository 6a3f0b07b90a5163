/* row_store.h: sorts the rows that an operator holds, however many there are.
 * Each worker sorts its rows into runs, which stay in memory while the budget allows and are
 * spilled after that. At the end the keys are cut into ranges of a few megabytes, and any worker
 * reads any range from all the runs. So no step is serial, and sorting happens in the cache.
 * Threads: each worker adds on its own, one thread seals, and then all may read. */
#pragma once

#include "base/pool.h"
#include "data/context.h"
#include "exec/stored_row.h"

typedef struct RowStore RowStore;

typedef enum Arrangement {
    ARRANGE_SORTED,   /* By key, then in input order. */
    ARRANGE_GROUPED,  /* The same, and only a large group spans ranges. A row's first value says how
                         much of its key is its group's. The byte after that, if any, is below 0xFF.
                       */
    ARRANGE_TOGETHER, /* By key, and equal keys share a range. */
} Arrangement;

RowStore *row_store_new(Arrangement arrangement, Pool *pool, const Context *context);
void row_store_free(RowStore *store);

/* Where a worker appends stored rows. It calls `row_store_settle` after each batch of them. */
Buffer *row_store_lane(RowStore *store, size_t worker);
bool row_store_settle(RowStore *store, size_t worker, Error *err);

/* Ends the adding. */
bool row_store_seal(RowStore *store, Error *err);

size_t row_store_range_count(const RowStore *store);

/* Whether a range goes on with the last group of the one before. Reading it then keeps the rows of
 * that one in memory. */
bool row_store_range_continues(const RowStore *store, size_t number);

/* The rows of one range. It starts zeroed, and is reused. */
typedef struct Range {
    RowList rows;
    Arena bytes;
} Range;

bool row_store_read(const RowStore *store, size_t number, Range *range, Error *err);

/* A range that has a very common key comes in several pieces, whose rows are in no order. `*next`
 * starts at 0, and is 0 again after the last piece. */
bool row_store_read_piece(const RowStore *store, size_t number, size_t *next, Range *range,
                          Error *err);

void range_free(Range *range);
