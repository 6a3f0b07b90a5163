/* sort.h: the one sorting kernel, behind ORDER, GROUP, RANK and their nested forms. */
#pragma once

#include "data/key.h"

/* A key made by key.h, followed by whatever its owner wants to carry. */
typedef struct __attribute__((packed)) Record {
    uint32_t key_length;
    char bytes[];
} Record;

/* Most comparisons are settled by eight bytes of the key, kept here to save a cache miss. */
typedef struct SortEntry {
    union {
        uint64_t prefix;
        bool starts_run; /* After sorting: whether the key differs from the one before. */
    };
    const Record *record;
} SortEntry;

static inline Text record_key(const Record *record) {
    return (Text){record->bytes, record->key_length};
}

static inline const char *record_payload(const Record *record) {
    return record->bytes + record->key_length;
}

static inline uint64_t record_prefix(const Record *record, size_t depth) {
    return key_prefix(text_from(record_key(record), depth));
}

/* Copies `bytes`, of which the first `key_length` are the key, into a new record. */
static inline SortEntry sort_entry(Text bytes, size_t key_length, Arena *arena) {
    Record *record = arena_alloc(arena, sizeof *record + bytes.length);
    record->key_length = (uint32_t)key_length;
    memcpy(record->bytes, bytes.bytes, bytes.length);
    return (SortEntry){.prefix = record_prefix(record, 0), .record = record};
}

/* A stable sort, after which each entry has `starts_run` in place of `prefix`. `scratch` has room
 * for as many entries. No key is longer than `longest_key`; if that is 0, each `prefix` may be any
 * number to sort on. */
void sort_bounded_entries(SortEntry *entries, SortEntry *scratch, size_t count, size_t longest_key);

static inline void sort_entries(SortEntry *entries, SortEntry *scratch, size_t count) {
    sort_bounded_entries(entries, scratch, count, SIZE_MAX);
}
