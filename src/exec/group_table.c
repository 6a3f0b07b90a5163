#include "exec/group_table.h"

#include "base/prefetch.h"
#include "data/compare.h"

/* A small table is kept sparse, since there a mispredicted collision costs more than a lookup. */
enum { SPARSE_SLOTS_MAX = 1 << 15, PREFETCHED_BYTES_MAX = 4 * CACHE_LINE };

enum { CACHED_BYTES_MAX = 256 << 10 };

GroupTable group_table_new(size_t key_count, size_t state_width, Budget *budget) {
    return (GroupTable){key_count, key_count + state_width, .arena.budget = budget};
}

static void make_room(GroupTable *table, size_t extra) {
    size_t needed = table->count + extra;
    size_t wanted = size_max(2 * needed, size_min(8 * needed, SPARSE_SLOTS_MAX));
    if (wanted <= table->slot_count)
        return;
    size_t slot_count = (size_t)1 << (64 - __builtin_clzll(wanted - 1)), mask = slot_count - 1;
    Budget *budget = table->arena.budget;
    budget_release(budget, table->slots);
    GroupEntry **entries = table->entries =
        budget_resize(budget, table->entries, slot_count / 2 * sizeof(GroupEntry *));
    Tagged *slots = table->slots = budget_zeroed(budget, slot_count * sizeof *slots);
    for (size_t i = 0; i < table->count; i++) {
        prefetch(entries[size_min(i + 2 * (size_t)PREFETCH_AHEAD, table->count - 1)]);
        uint64_t hash = entries[i]->hash, at = hash;
        while (slots[at & mask])
            at++;
        slots[at & mask] = tagged_tag(hash) | (uintptr_t)entries[i];
    }
    table->slot_count = slot_count;
}

static inline GroupEntry *add_entry(GroupTable *table, const Value *const *keys, size_t row,
                                    uint64_t hash, uint64_t split) {
    size_t size = sizeof(GroupEntry) + table->width * sizeof(Value), text_size = 0;
    for (size_t k = 0; k < table->key_count; k++)
        text_size += type_is_text(keys[k][row].type) ? keys[k][row].length : 0;
    GroupEntry *entry = arena_alloc(&table->arena, size + text_size);
    *entry = (GroupEntry){hash, split};
    char *text = (char *)entry + size;
    for (size_t k = 0; k < table->key_count; k++) {
        Value key = keys[k][row];
        if (type_is_text(key.type)) {
            bytes_copy(text, key.bytes, key.length);
            key.bytes = text;
            text += key.length;
        }
        entry->values[k] = type_is_text(key.type) ? key : value_copy(key, &table->arena);
    }
    for (size_t i = table->key_count; i < table->width; i++)
        entry->values[i] = value_null();
    table->entries[table->count++] = entry;
    table->entry_bytes += size + text_size;
    return entry;
}

__attribute__((always_inline)) static inline bool
has_keys(const GroupEntry *entry, const Value *const *keys, size_t key_count, size_t row) {
    for (size_t k = 0; k < key_count; k++)
        if (!value_equal(entry->values[k], keys[k][row]))
            return false;
    return true;
}

/* That of the row's group, or the empty one where it would go. */
static inline Tagged *find_slot(const GroupTable *table, const Value *const *keys, size_t row,
                                uint64_t hash) {
    for (uint64_t at = hash;; at++) {
        Tagged *slot = &table->slots[at & (table->slot_count - 1)];
        if (!*slot || (!tagged_tag(*slot ^ hash) &&
                       has_keys(tagged_pointer(*slot), keys, table->key_count, row)))
            return slot;
    }
}

static GroupEntry *find_or_add(GroupTable *table, const Value *const *keys, size_t row,
                               uint64_t hash, uint64_t split) {
    Tagged *slot = find_slot(table, keys, row, hash);
    if (!*slot)
        *slot = tagged_tag(hash) | (uintptr_t)add_entry(table, keys, row, hash, split);
    return tagged_pointer(*slot);
}

/* The first entry with the hash's tag, which is nearly always the right one, or NULL. */
static inline GroupEntry *guess_entry(const Tagged *slots, size_t mask, uint64_t hash) {
    Tagged slot;
    for (uint64_t at = hash; (slot = slots[at & mask]) && tagged_tag(slot ^ hash);)
        at++;
    return tagged_pointer(slot);
}

/* Each pass asks for the memory that the next one needs, so that the cache misses overlap. */
static void guess_ahead(const GroupTable *table, const uint64_t *hashes, size_t count,
                        GroupEntry **guesses) {
    const Tagged *slots = table->slots;
    size_t mask = table->slot_count - 1;
    size_t last =
        size_min(table->entry_bytes / size_max(table->count, 1), PREFETCHED_BYTES_MAX) - 1;
    for (size_t row = 0; row < count; row++)
        prefetch(&slots[hashes[row] & mask]);
    for (size_t row = 0; row < count; row++) {
        if (!(guesses[row] = guess_entry(slots, mask, hashes[row])))
            continue;
        for (size_t offset = 0; offset < last; offset += CACHE_LINE)
            prefetch((const char *)guesses[row] + offset);
        prefetch((const char *)guesses[row] + last);
    }
}

__attribute__((always_inline)) static inline void find_all(GroupTable *table, const Batch *batch,
                                                           size_t key_count, const uint64_t *hashes,
                                                           uint64_t split, Value **groups) {
    const Value *const *keys = batch->columns;
    const Tagged *slots = table->slots;
    size_t mask = table->slot_count - 1;
    bool is_cached = table->entry_bytes <= CACHED_BYTES_MAX;
    GroupEntry *guesses[BATCH_ROWS];
    if (!is_cached)
        guess_ahead(table, hashes, batch->count, guesses);
    for (size_t row = 0, count = batch->count; row < count; row++) {
        GroupEntry *entry = is_cached ? guess_entry(slots, mask, hashes[row]) : guesses[row];
        if (!entry || !has_keys(entry, keys, key_count, row))
            entry = find_or_add(table, keys, row, hashes[row], split);
        groups[row] = entry->values;
    }
}

void group_table_find(GroupTable *table, const Batch *keys, const uint64_t *hashes, uint64_t split,
                      Value **groups) {
    make_room(table, keys->count);

    if (table->key_count == 1)
        find_all(table, keys, 1, hashes, split, groups);
    else if (table->key_count == 2)
        find_all(table, keys, 2, hashes, split, groups);
    else
        find_all(table, keys, table->key_count, hashes, split, groups);
}

void group_table_look_up(const GroupTable *table, const Batch *keys, const uint64_t *hashes,
                         bool *is_found) {
    GroupEntry *guesses[BATCH_ROWS] = {0};
    if (table->count)
        guess_ahead(table, hashes, keys->count, guesses);
    for (size_t row = 0; row < keys->count; row++)
        is_found[row] = guesses[row] && *find_slot(table, keys->columns, row, hashes[row]);
}

void group_table_clear(GroupTable *table) {
    if (table->count)
        memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    table->count = table->entry_bytes = 0;
    arena_reset(&table->arena);
}

void group_table_free(GroupTable *table) {
    budget_release(table->arena.budget, table->slots);
    budget_release(table->arena.budget, table->entries);
    arena_free(&table->arena);
    table->slots = NULL;
    table->entries = NULL;
    table->count = table->entry_bytes = table->slot_count = 0;
}
