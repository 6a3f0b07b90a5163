#include "data/member_index.h"

#include "base/hash.h"

/* Hashing a map costs about as much as going through it this often. */
enum { PLAIN_LOOKUPS_MAX = 8 };

static const Value **find_slot(const MemberIndex *index, Text key) {
    for (size_t at = hash_bytes(key.bytes, key.length);; at++) {
        const Value **slot = &index->slots[at & index->mask];
        if (!*slot || text_equal(value_text(**slot), key))
            return slot;
    }
}

static void hash_keys(MemberIndex *index, Arena *arena) {
    Items entries = value_items(index->value, arena);
    index->mask = SIZE_MAX >> __builtin_clzll(entries.count | 1);
    index->slots = ARENA_ARRAY(arena, const Value *, index->mask + 1);
    for (size_t i = 0; i < entries.count; i += 2)
        *find_slot(index, value_text(entries.at[i])) = &entries.at[i];
}

Value member_index_lookup(MemberIndex *index, Text key, Arena *arena) {
    if (!map_is_wide(index->value) || ++index->lookup_count <= PLAIN_LOOKUPS_MAX)
        return map_lookup(index->value, key, arena);
    if (!index->slots)
        hash_keys(index, arena);
    const Value *entry = *find_slot(index, key);
    return entry ? entry[1] : value_null();
}

static MemberIndex *index_of(MemberIndexes *indexes, Value value, Arena *arena) {
    Text identity = {(const char *)&value, sizeof value};
    MemberIndex *index = map_get(&indexes->by_value, identity);
    if (!index) {
        index = arena_copy(arena, &(MemberIndex){value}, sizeof *index);
        map_put(&indexes->by_value, identity, index, arena);
    }
    return index;
}

Value member_indexes_lookup(MemberIndexes *indexes, Value map, Text key, Arena *arena) {
    return map_is_wide(map) ? member_index_lookup(index_of(indexes, map, arena), key, arena)
                            : map_lookup(map, key, arena);
}

Value *member_indexes_decoded(MemberIndexes *indexes, Value value, Arena *arena) {
    return &index_of(indexes, value, arena)->decoded;
}

Value member_indexes_field(MemberIndexes *indexes, Value tuple, size_t position, Arena *arena) {
    if (!tuple.is_encoded || tuple.length <= WIDE_LENGTH)
        return tuple_field(tuple, position, arena);
    Value *decoded = member_indexes_decoded(indexes, tuple, arena);
    if (value_is_null(*decoded)) {
        Items fields = value_items(tuple, arena);
        *decoded = value_tuple(fields.at, fields.count);
    }
    return tuple_field(*decoded, position, arena);
}
