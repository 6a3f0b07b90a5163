/* stored_row.h: a row as operators keep it: a key made by key.h, then packed values.
 * Rows lie back to back, in memory and in spill files alike. */
#pragma once

#include "base/prefetch.h"
#include "data/batch.h"
#include "data/packed.h"
#include "data/sort.h"

typedef struct __attribute__((packed)) StoredRow {
    uint32_t size;  /* Of all of it. */
    uint32_t split; /* Orders rows with equal keys. */
    Record record;
} StoredRow;

/* Append the key between the first two of these, and the values between the last two. */
static inline size_t stored_row_begin(Buffer *out) {
    buffer_reserve(out, sizeof(StoredRow));
    out->length += sizeof(StoredRow);
    return out->length - sizeof(StoredRow);
}

static inline Text stored_row_end_key(Buffer *out, size_t start) {
    StoredRow *row = (StoredRow *)(out->bytes + start);
    row->record.key_length = (uint32_t)(out->length - start - sizeof *row);
    return record_key(&row->record);
}

/* Adds a part of the key. Returns where its text is, for `packed_add_again`. */
static inline size_t stored_row_add_key(Buffer *out, Value value, KeyOrder order) {
    size_t after_code = out->length + 1;
    key_add(out, value, order);
    return after_code;
}

static inline uint32_t stored_size(const Buffer *out, size_t start) {
    if (out->length - start > UINT32_MAX)
        memory_give_up("a row that is sorted, grouped or joined takes more than 4 GB");
    return (uint32_t)(out->length - start);
}

static inline void stored_row_end(Buffer *out, size_t start, uint64_t split) {
    StoredRow *row = (StoredRow *)(out->bytes + start);
    row->size = stored_size(out, start);
    row->split = (uint32_t)split;
}

/* For rows that need only be brought together: the key is a part of their hash. */
static inline size_t stored_row_begin_hashed(Buffer *out, uint64_t hash) {
    size_t start = stored_row_begin(out);
    buffer_add_bytes(out, &(uint32_t){(uint32_t)(hash >> 24)}, sizeof(uint32_t));
    stored_row_end_key(out, start);
    return start;
}

static inline const StoredRow *stored_row_of(SortEntry entry) {
    return (const StoredRow *)((const char *)entry.record - offsetof(StoredRow, record));
}

static inline Text stored_row_bytes(const StoredRow *row) {
    return (Text){(const char *)row, row->size};
}

/* An entry for each of some rows. A zeroed list is empty. */
typedef struct RowList {
    SortEntry *at;
    size_t count, capacity;
    size_t longest_key;
    Budget *budget;
} RowList;

void row_list_clear(RowList *list);
void row_list_add(RowList *list, Text rows);

/* By key, and then as they were listed. Sets `starts_run`. */
void row_list_sort(RowList *list);

/* Puts each run of equal keys in the order of its splits. */
void row_list_order_ties(RowList *list);

void row_list_free(RowList *list);

static inline void row_list_prefetch(const RowList *list, size_t index) {
    if (index + PREFETCH_AHEAD < list->count) {
        const char *row = (const char *)stored_row_of(list->at[index + PREFETCH_AHEAD]);
        prefetch(row);
        prefetch(row + CACHE_LINE - 1);
    }
}

/* The columns of one input that an operator's output needs. */
typedef struct KeptColumns {
    size_t *sources; /* Their numbers in the input. */
    Value **targets;
    size_t count;
} KeptColumns;

/* For an input of `width` columns, which are those of `output` from `first` on. */
KeptColumns kept_columns(const BatchStore *output, size_t first, size_t width, Arena *arena);

static inline void kept_columns_pack(KeptColumns kept, const Batch *input, size_t row,
                                     Buffer *out) {
    for (size_t i = 0; i < kept.count; i++)
        packed_add(out, input->columns[kept.sources[i]][row]);
}

/* From where each row's values start. This uses up the pointers. */
static inline void kept_columns_unpack(KeptColumns kept, const char **rows, size_t count,
                                       Arena *arena) {
    for (size_t i = 0; i < kept.count; i++)
        packed_read_column(rows, count, kept.targets[i], 1, arena);
}

/* The same for rows that lie back to back. Returns where they end. */
const char *kept_columns_unpack_all(KeptColumns kept, const char *packed, size_t count,
                                    Arena *arena);

bool tuple_has_null(Value tuple, Arena *arena);

/* Whether a key matches nothing in a JOIN or COGROUP: it has a null part. */
static inline bool key_has_null(const Batch *keys, size_t key_count, size_t row, Arena *arena) {
    bool has_null = false;
    for (size_t i = 0; i < key_count; i++)
        has_null |= value_is_null(keys->columns[i][row]);
    return has_null || (key_count == 1 && keys->columns[0][row].type == TYPE_TUPLE &&
                        tuple_has_null(keys->columns[0][row], arena));
}
