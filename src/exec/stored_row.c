#include "exec/stored_row.h"

void row_list_clear(RowList *list) {
    list->count = list->longest_key = 0;
}

/* The second half of the array is for sorting. */
static void grow(RowList *list) {
    list->capacity = size_max(2 * list->capacity, BATCH_ROWS);
    SortEntry *larger = budget_alloc(list->budget, 2 * list->capacity * sizeof(SortEntry));
    if (list->count)
        memcpy(larger, list->at, list->count * sizeof(SortEntry));
    budget_release(list->budget, list->at);
    list->at = larger;
}

void row_list_add(RowList *list, Text rows) {
    for (const char *at = rows.bytes; at < text_end(rows); at += ((const StoredRow *)at)->size) {
        const Record *record = &((const StoredRow *)at)->record;
        prefetch(at + 8 * (size_t)CACHE_LINE);
        if (list->count == list->capacity)
            grow(list);
        list->at[list->count++] = (SortEntry){.prefix = record_prefix(record, 0), .record = record};
        list->longest_key = size_max(list->longest_key, record->key_length);
    }
}

void row_list_sort(RowList *list) {
    if (list->count)
        sort_bounded_entries(list->at, list->at + list->count, list->count, list->longest_key);
}

void row_list_order_ties(RowList *list) {
    SortEntry *entries = list->at;
    for (size_t start = 0, end; start < list->count; start = end) {
        for (end = start + 1; end < list->count && !entries[end].starts_run;)
            end++;
        if (end - start == 1)
            continue;
        for (size_t i = start; i < end; i++)
            entries[i].prefix = stored_row_of(entries[i])->split;
        sort_bounded_entries(entries + start, entries + list->count, end - start, 0);
        for (size_t i = start; i < end; i++)
            entries[i].starts_run = i == start;
    }
}

void row_list_free(RowList *list) {
    budget_release(list->budget, list->at);
    *list = (RowList){.budget = list->budget};
}

KeptColumns kept_columns(const BatchStore *output, size_t first, size_t width, Arena *arena) {
    KeptColumns kept = {ARENA_ARRAY(arena, size_t, width), ARENA_ARRAY(arena, Value *, width)};
    for (size_t i = 0; i < width; i++) {
        if (output->columns[first + i]) {
            kept.sources[kept.count] = i;
            kept.targets[kept.count++] = output->columns[first + i];
        }
    }
    return kept;
}

const char *kept_columns_unpack_all(KeptColumns kept, const char *packed, size_t count,
                                    Arena *arena) {
    for (size_t row = 0; row < count; row++)
        for (size_t i = 0; i < kept.count; i++)
            kept.targets[i][row] = packed_read(&packed, arena);
    return packed;
}

bool tuple_has_null(Value tuple, Arena *arena) {
    Items parts = value_items(tuple, arena);
    for (size_t i = 0; i < parts.count; i++)
        if (value_is_null(parts.at[i]))
            return true;
    return false;
}
