/* collections.h: what the functions on tuples, bags and maps share.
 * A body's `args` are overwritten by the next row, so a result must not point into that array. */
#pragma once

#include "data/sort.h"
#include "data/value_list.h"
#include "stdlib/hooks.h"
#include "stdlib/packages.h"

/* The items of all the tuples or bags in `parts`, one after another. A null has none. */
Items items_joined(Items parts, Arena *arena);

/* The fields of `tuple`, padded to the width of `schema` if that is known, and then `last`. */
Value tuple_extended(Value tuple, const Schema *schema, Value last, Arena *arena);

/* Field `index` of each tuple. */
Items items_column(Items tuples, size_t index, Arena *arena);

/* A stable sort. Each entry tells whether it starts a run of equal keys, and its `entry_index`. */
SortEntry *sort_keys(Call *call, Items keys, KeyOrder order);

static inline size_t entry_index(SortEntry entry) {
    return load_u32(record_payload(entry.record));
}

/* A bag of the `most` members whose keys come first, in that order. Ties keep theirs. */
Value first_by_key(Call *call, Items members, Items keys, KeyOrder order, int64_t most);

/* For each key, the index of the first one that is equal to it. */
const uint32_t *find_first_equals(Call *call, Items keys);

/* A bag of the members whose key has not come before. */
Value keep_first_by_key(Call *call, Items members, Items keys);

/* Each distinct key, in the order of first appearance, followed by the bag of its members. */
ValueList group_by_key(Call *call, Items members, Items keys);

/* Positions in a bag's tuples. */
typedef struct Columns {
    size_t *at;
    size_t count;
} Columns;

/* For each tuple, a tuple of those fields. */
Items items_projected(Items tuples, const Columns *columns, Arena *arena);

/* Fails the call unless a bag can hold that many tuples. */
bool call_check_bag_size(Call *call, double count);

static inline Field field_of_bag(const char *name, const Schema *inner) {
    return (Field){name, TYPE_BAG, inner};
}

static inline Field field_of_tuple(const char *name, const Schema *inner) {
    return (Field){name, TYPE_TUPLE, inner};
}

#define SCHEMA_OF(arena, ...)                                                                      \
    schema_of((const Field[]){__VA_ARGS__}, COUNT_OF(((const Field[]){__VA_ARGS__})), arena)

/* The fields of both. Unknown if either is. */
const Schema *schema_joined(const Schema *first, const Schema *second, Arena *arena);

/* A type that holds the values of both as they are: untyped wherever they differ. */
Field field_in_common(Field a, Field b, Arena *arena);

/* That type for the arguments from `first` on, taking every `step`th. It has no name. */
Field arguments_in_common(const Binding *binding, size_t first, size_t step);

/* A `bind` hook: the result has the tuples of the first argument. */
bool bind_like_first(Binding *binding);

/* A `bind` hook: the result is a bag that can hold the tuples of any argument that is one. */
bool bind_like_bags(Binding *binding);
