/* group_table.h: the hash table behind aggregation, from keys to each group's state.
 * Threads: one at a time.
 * Memory:  keys are copied in when first seen. A group stays put for as long as the table lives.
 * Nulls:   are keys like any other. */
#pragma once

#include "data/batch.h"
#include "exec/tagged.h"

/* The text of its keys comes right after it, to be fetched with it. */
typedef struct GroupEntry {
    uint64_t hash;
    uint64_t first_split; /* Equal keys can differ, as in their zone: the earliest one is kept. */
    Value values[];       /* The keys, then the state, which starts as nulls. */
} GroupEntry;

typedef struct GroupTable {
    size_t key_count, width;
    size_t count, entry_bytes;
    GroupEntry **entries; /* Oldest first, with room for half as many as slots. */
    Tagged *slots;        /* 0 if empty. */
    size_t slot_count;
    Arena arena; /* For the entries, and what their states point to. */
} GroupTable;

GroupTable group_table_new(size_t key_count, size_t state_width, Budget *budget);

static inline GroupEntry *group_entry_of(Value *values) {
    return (GroupEntry *)((char *)values - offsetof(GroupEntry, values));
}

/* Finds or adds the group of each row, and gives its `values`. */
void group_table_find(GroupTable *table, const Batch *keys, const uint64_t *hashes, uint64_t split,
                      Value **groups);

/* Says of each row whether its group is there. Any threads may do this at once. */
void group_table_look_up(const GroupTable *table, const Batch *keys, const uint64_t *hashes,
                         bool *is_found);

/* Both forget the groups, and leave the table fit for use. The first keeps its memory. */
void group_table_clear(GroupTable *table);
void group_table_free(GroupTable *table);
