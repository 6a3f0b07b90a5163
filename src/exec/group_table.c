#include "exec/group_table.h"

#include "data/compare.h"

#include <stdlib.h>

/* A small table is kept sparse, since there a mispredicted collision costs more than a lookup. */
enum { SPARSE_SLOTS_MAX = 1 << 15, PREFETCH_AHEAD = 16 };

GroupTable group_table_new(size_t key_count, size_t state_width) {
    return (GroupTable){key_count, sizeof(GroupEntry) + (key_count + state_width) * sizeof(Value)};
}

void group_table_hash(const Batch *keys, size_t key_count, uint64_t *hashes) {
    size_t count = keys->count;
    memset(hashes, 0, count * sizeof *hashes);
    for (size_t k = 0; k < key_count; k++) {
        const Value *column = keys->columns[k];
        for (size_t row = 0; row < count; row++)
            hashes[row] = value_hash(column[row], hashes[row]);
    }
}

static uint64_t slot_for(uint64_t hash, size_t index) {
    return (hash & ~(uint64_t)UINT32_MAX) | (index + 1);
}

static void make_room(GroupTable *table, size_t extra) {
    size_t needed = table->count + extra;
    if (needed > table->capacity) {
        table->capacity = size_max(needed, 2 * table->capacity);
        table->entries = memory_resize(table->entries, table->capacity * table->entry_size);
    }
    size_t wanted = size_max(2 * needed, size_min(8 * needed, SPARSE_SLOTS_MAX));
    if (wanted <= table->slot_count)
        return;
    free(table->slots);
    table->slot_count = (size_t)1 << (64 - __builtin_clzll(wanted - 1));
    table->slots = NEW_ARRAY(uint64_t, table->slot_count);
    size_t mask = table->slot_count - 1;
    for (size_t i = 0; i < table->count; i++) {
        if (i + PREFETCH_AHEAD < table->count)
            __builtin_prefetch(
                &table->slots[group_table_entry(table, i + PREFETCH_AHEAD)->hash & mask]);
        uint64_t hash = group_table_entry(table, i)->hash, at = hash;
        while (table->slots[at & mask])
            at++;
        table->slots[at & mask] = slot_for(hash, i);
    }
}

static GroupEntry *add_entry(GroupTable *table, const Value *const *keys, size_t row, uint64_t hash,
                             uint64_t split) {
    GroupEntry *entry = group_table_entry(table, table->count++);
    entry->hash = hash;
    entry->first_split = split;
    size_t width = (table->entry_size - sizeof *entry) / sizeof(Value);
    for (size_t i = 0; i < width; i++)
        entry->values[i] =
            i < table->key_count ? value_copy(keys[i][row], &table->arena) : value_null();
    return entry;
}

__attribute__((always_inline)) static inline void find_all(GroupTable *table, const Batch *batch,
                                                           size_t key_count, const uint64_t *hashes,
                                                           uint64_t split, Value **groups) {
    const Value *const *keys = batch->columns;
    uint64_t *slots = table->slots;
    char *entries = table->entries;
    size_t mask = table->slot_count - 1, entry_size = table->entry_size;
    for (size_t row = 0, count = batch->count; row < count; row++) {
        uint64_t hash = hashes[row];
        GroupEntry *entry = NULL;
        for (uint64_t at = hash; !entry; at++) {
            uint64_t slot = slots[at & mask];
            if (!slot) {
                slots[at & mask] = slot_for(hash, table->count);
                entry = add_entry(table, keys, row, hash, split);
            } else if ((slot ^ hash) >> 32 == 0) {
                entry = (GroupEntry *)(entries + ((uint32_t)slot - 1) * entry_size);
                for (size_t k = 0; entry && k < key_count; k++)
                    entry = value_equal(entry->values[k], keys[k][row]) ? entry : NULL;
            }
        }
        groups[row] = entry->values;
    }
}

/* Two passes ahead of the lookups, so that their cache misses overlap. */
static void prefetch(const GroupTable *table, const uint64_t *hashes, size_t count) {
    size_t mask = table->slot_count - 1;
    for (size_t row = 0; row < count; row++)
        __builtin_prefetch(&table->slots[hashes[row] & mask]);
    for (size_t row = 0; row < count; row++) {
        uint32_t number = (uint32_t)table->slots[hashes[row] & mask];
        __builtin_prefetch(group_table_entry(table, number - (number > 0))->values);
    }
}

void group_table_find(GroupTable *table, const Batch *keys, const uint64_t *hashes, uint64_t split,
                      Value **groups) {
    make_room(table, keys->count);
    if (table->slot_count > SPARSE_SLOTS_MAX)
        prefetch(table, hashes, keys->count);
    if (table->key_count == 1)
        find_all(table, keys, 1, hashes, split, groups);
    else if (table->key_count == 2)
        find_all(table, keys, 2, hashes, split, groups);
    else
        find_all(table, keys, table->key_count, hashes, split, groups);
}

void group_table_clear(GroupTable *table) {
    if (table->count)
        memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    table->count = 0;
    arena_reset(&table->arena);
}

void group_table_free(GroupTable *table) {
    free(table->entries);
    free(table->slots);
    arena_free(&table->arena);
}
