/* sort.h: the one sorting kernel, behind ORDER, GROUP, RANK and their nested forms. */
#pragma once

#include "base/arena.h"
#include "base/bytes.h"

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

/* Eight bytes of the key from `depth` on, as a number, with zeros past its end. */
static inline uint64_t record_prefix(const Record *record, size_t depth) {
    size_t length = record->key_length > depth ? record->key_length - depth : 0;
    if (length >= 8)
        return __builtin_bswap64(load_u64(record->bytes + depth));
    if (length >= 4) /* Two loads that overlap. */
        return (uint64_t)__builtin_bswap32(load_u32(record->bytes + depth)) << 32 |
               (uint64_t)__builtin_bswap32(load_u32(record->bytes + depth + length - 4))
                   << (64 - 8 * length);
    uint64_t prefix = 0;
    for (size_t i = 0; i < length; i++)
        prefix |= (uint64_t)(uint8_t)record->bytes[depth + i] << (56 - 8 * i);
    return prefix;
}

/* Copies `bytes`, of which the first `key_length` are the key, into a new record. */
static inline SortEntry sort_entry(Text bytes, size_t key_length, Arena *arena) {
    Record *record = arena_alloc(arena, sizeof *record + bytes.length);
    record->key_length = (uint32_t)key_length;
    memcpy(record->bytes, bytes.bytes, bytes.length);
    return (SortEntry){.prefix = record_prefix(record, 0), .record = record};
}

/* A stable sort, after which each entry has `starts_run` in place of `prefix`. `scratch` has room
 * for as many entries. */
void sort_entries(SortEntry *entries, SortEntry *scratch, size_t count);

/* The same, where each `prefix` is a number of the caller's that is all there is to sort on. */
void sort_entries_by_prefix(SortEntry *entries, SortEntry *scratch, size_t count);
