/* batch.h: the unit of work, which is up to BATCH_ROWS rows stored by column.
 * Every row of a batch is live: a filter copies the rows that it keeps, so no other operator needs
 * to know about selections. A column that nothing downstream reads is `null_column`.
 * A batch and all that it points to last only until its producer makes the next one. */
#pragma once

#include "base/buffer.h"
#include "data/usage.h"
#include "data/value.h"

enum { BATCH_ROWS = 1024 };

typedef uint16_t RowIndex;

/* How many rows a batch should have if each takes `width` values: fewer, once it would pass 4 MB.
 */
static inline size_t batch_rows_for_width(size_t width) {
    enum { VALUES_MAX = 256 * BATCH_ROWS, ROWS_MIN = 16 };
    return size_min(size_max(VALUES_MAX / size_max(width, 1), ROWS_MIN), BATCH_ROWS);
}

/* Where in the input a row came from. Finding a line number is costly, so it waits for `format`. */
typedef struct Place {
    void (*format)(Buffer *out, const struct Place *place); /* NULL if the place is unknown. */
    char name[512];
    char id[64];
    uint64_t offset;
} Place;

typedef struct RowOrigin {
    void (*locate)(const struct RowOrigin *origin, size_t row, Place *place);
} RowOrigin;

typedef struct Batch {
    size_t count, width;
    const Value **columns;
    const RowOrigin *origin;     /* NULL once rows have been regrouped. */
    const RowIndex *origin_rows; /* Each row's number there, or NULL if that is its own. */
} Batch;

extern const Value null_column[BATCH_ROWS];

static inline RowIndex batch_origin_row(const Batch *batch, size_t row) {
    return batch->origin_rows ? batch->origin_rows[row] : (RowIndex)row;
}

/* `count` of its rows, from `first` on. */
Batch batch_slice(const Batch *batch, size_t first, size_t count, Arena *arena);

/* A batch with storage of its own for the columns that are used. */
typedef struct BatchStore {
    Batch batch;
    Value **columns; /* NULL for one that is not used. */
    size_t *used;    /* The indexes of the others. */
    size_t used_count;
    size_t capacity; /* In rows. */
    RowIndex *origin_rows;
} BatchStore;

/* With room for BATCH_ROWS rows. */
void batch_store_init(BatchStore *store, size_t width, const Usage *usage, Arena *arena);

/* With less room if its rows are wide, for an owner that keeps to its `capacity`. */
void batch_store_init_fitted(BatchStore *store, size_t width, const Usage *usage, Arena *arena);

/* Makes the store's batch `count` rows long, and fills its columns from `first` on with the given
 * rows of `from`. */
void batch_store_gather(BatchStore *store, size_t first, const Batch *from, const RowIndex *rows,
                        size_t count);
