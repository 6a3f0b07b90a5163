/* bson_picks.h: which elements of a document a plan wants, at any depth, and as what.
 * Picks also remember what they last saw, so each thread has its own. */
#pragma once

#include "base/bytes.h"
#include "data/schema.h"
#include "data/usage.h"
#include "data/value.h"

/* How the value of one key, or each element of an array, is read. */
typedef struct Pick {
    Field field;
    Text key;
    size_t slot;       /* Where the value goes, among the items of what holds it. */
    struct Pick *twin; /* Another field that reads the same key. */
    uint64_t seen;     /* The serial of the last document that had the key. */

    struct Picks *members; /* If a document is taken apart, for a tuple or a map's used keys. */

    /* For each tuple of a bag, each element of an untyped array, or each value of a whole map.
     * In the pick of a bag's tuples: for their only field. */
    struct Pick *element;
} Pick;

typedef struct Picks {
    Pick *at;
    size_t count;
    Map by_key;
    uint64_t key_lengths; /* A bit for the length, modulo 64, of each key. */

    Value blank; /* The tuple or map that a document with none of the keys gives. */
    uint64_t serial;
    struct Slot *slots; /* The picker's. */
} Picks;

/* `keys` has one for each field, or is NULL for those that the fields' names stand for. */
Picks *picks_of_fields(const Schema *schema, const Text *keys, const Usage *usage, Arena *arena);

/* For a usage that is not whole. Each value is read as `value`. */
Picks *picks_of_keys(const Field *value, const Usage *usage, Arena *arena);

/* NULL if the key is not wanted. */
static inline Pick *picks_find(const Picks *picks, Text key) {
    enum { FEW = 8 }; /* Comparing this many is quicker than hashing. */
    if (!(picks->key_lengths >> key.length % 64 & 1))
        return NULL;
    if (picks->count > FEW)
        return map_get(&picks->by_key, key);
    for (Pick *pick = picks->at; pick < picks->at + picks->count; pick++)
        if (pick->key.length == key.length && bytes_equal(pick->key.bytes, key.bytes, key.length))
            return pick;
    return NULL;
}

/* Whether the pick, given an array, makes a bag by reading each element with its `element`. */
static inline bool pick_takes_elements(const Pick *pick) {
    return pick->element && (pick->field.type == TYPE_BAG || pick->field.type == TYPE_BYTEARRAY);
}
