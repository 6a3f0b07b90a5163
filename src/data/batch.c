#include "data/batch.h"

enum { WIDE = 512 };

const Value null_column[BATCH_ROWS];

Batch batch_slice(const Batch *batch, size_t first, size_t count, Arena *arena) {
    const Value **columns = ARENA_ARRAY(arena, const Value *, batch->width);
    RowIndex *origin_rows = ARENA_ARRAY(arena, RowIndex, count);
    for (size_t i = 0; i < batch->width; i++)
        columns[i] = batch->columns[i] + first;
    for (size_t row = 0; batch->origin && row < count; row++)
        origin_rows[row] = batch_origin_row(batch, first + row);
    return (Batch){count, batch->width, columns, batch->origin, origin_rows};
}

static void find_used_columns(BatchStore *store, size_t width, const Usage *usage, Arena *arena) {
    *store = (BatchStore){
        .batch = {.width = width, .columns = ARENA_ARRAY(arena, const Value *, width)},
        .columns = ARENA_ARRAY(arena, Value *, width),
        .used = ARENA_ARRAY(arena, size_t, width),
        .origin_rows = arena_alloc(arena, BATCH_ROWS * sizeof(RowIndex)),
    };
    for (size_t i = 0; i < width; i++) {
        store->batch.columns[i] = null_column;
        if (usage_of_position(usage, i))
            store->used[store->used_count++] = i;
    }
}

static void make_columns(BatchStore *store, size_t capacity, Arena *arena) {
    store->capacity = capacity;
    /* Wide rows come a few at a time, so most of each long column stays untouched. */
    size_t wide_count = store->used_count > WIDE ? store->used_count * capacity : 0;
    Value *wide = wide_count ? values_alloc(arena, wide_count) : NULL;
    if (wide)
        memory_prefer_small_pages(wide, wide_count * sizeof(Value));
    for (size_t i = 0; i < store->used_count; i++)
        store->batch.columns[store->used[i]] = store->columns[store->used[i]] =
            wide ? wide + i * capacity : values_alloc(arena, capacity);
}

void batch_store_init(BatchStore *store, size_t width, const Usage *usage, Arena *arena) {
    find_used_columns(store, width, usage, arena);
    make_columns(store, BATCH_ROWS, arena);
}

void batch_store_init_fitted(BatchStore *store, size_t width, const Usage *usage, Arena *arena) {
    find_used_columns(store, width, usage, arena);
    make_columns(store, batch_rows_for_width(store->used_count), arena);
}

void batch_store_gather(BatchStore *store, size_t first, const Batch *from, const RowIndex *rows,
                        size_t count) {
    for (size_t column = 0; column < from->width; column++) {
        const Value *in = from->columns[column];
        Value *out = store->columns[first + column];
        for (size_t i = 0; out && i < count; i++)
            out[i] = in[rows[i]];
    }
    for (size_t i = 0; from->origin && i < count; i++)
        store->origin_rows[i] = batch_origin_row(from, rows[i]);
    store->batch.count = count;
    store->batch.origin = from->origin;
    store->batch.origin_rows = store->origin_rows;
}
