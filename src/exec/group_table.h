/* group_table.h: the hash table behind aggregation, from keys to each group's state.
 * Threads: one at a time.
 * Memory:  keys are copied in when first seen, and live as long as the table does.
 * Nulls:   are keys like any other. */
#pragma once

#include "data/batch.h"

typedef struct GroupEntry {
    uint64_t hash;
    uint64_t first_split; /* Equal keys can differ, as in their zone: the earliest one is kept. */
    Value values[];       /* The keys, then the state, which starts as nulls. */
} GroupEntry;

typedef struct GroupTable {
    size_t key_count, entry_size;
    char *entries;
    size_t count, capacity;
    uint64_t *slots; /* Half of a hash, above an entry's number plus one; 0 if empty. */
    size_t slot_count;
    Arena arena; /* For what keys and states point to. */
} GroupTable;

GroupTable group_table_new(size_t key_count, size_t state_width);

static inline GroupEntry *group_table_entry(const GroupTable *table, size_t index) {
    return (GroupEntry *)(table->entries + index * table->entry_size);
}

static inline GroupEntry *group_entry_of(Value *values) {
    return (GroupEntry *)((char *)values - offsetof(GroupEntry, values));
}

/* Hashes the first `key_count` columns of each row. */
void group_table_hash(const Batch *keys, size_t key_count, uint64_t *hashes);

/* Finds or adds the group of each row, and gives its `values`, which stay put until the next call.
 */
void group_table_find(GroupTable *table, const Batch *keys, const uint64_t *hashes, uint64_t split,
                      Value **groups);

/* Forgets the groups, but keeps the memory. */
void group_table_clear(GroupTable *table);
void group_table_free(GroupTable *table);
