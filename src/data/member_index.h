/* member_index.h: for reading many keys of one wide map, or many fields of one long BSON array.
 * A lookup goes through the whole value, which is quickest for a few. After those the value is
 * decoded and hashed, once, so reading all of it costs no more than its size. */
#pragma once

#include "base/map.h"
#include "data/value.h"

/* Start it as {value}. Its memory is in the arena of the lookups, which is always the same. */
typedef struct MemberIndex {
    Value value;
    size_t lookup_count;
    Value decoded;
    const Value **slots; /* An open hash table of a map's keys. */
    size_t mask;
} MemberIndex;

/* As map_lookup. */
Value member_index_lookup(MemberIndex *index, Text key, Arena *arena);

/* The index of each wide value that has been met, by its address. It starts zeroed, and must be
 * zeroed again when the values or the arena are gone. */
typedef struct MemberIndexes {
    Map by_value;
} MemberIndexes;

/* Of items or bytes. A narrower value is not worth remembering. */
enum { WIDE_LENGTH = 256 };

static inline bool map_is_wide(Value map) {
    return map.length > (map.is_encoded ? 16 * WIDE_LENGTH : WIDE_LENGTH);
}

/* As map_lookup and tuple_field. */
Value member_indexes_lookup(MemberIndexes *indexes, Value map, Text key, Arena *arena);
Value member_indexes_field(MemberIndexes *indexes, Value tuple, size_t position, Arena *arena);

/* A place, null at first, for what an encoded tuple or the text of a map has been read as. */
Value *member_indexes_decoded(MemberIndexes *indexes, Value value, Arena *arena);
