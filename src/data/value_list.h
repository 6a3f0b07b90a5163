/* value_list.h: the items of a bag, map or tuple whose size is known only once it has been read.
 * They are filled in place, so the few that most have are never copied. It starts zeroed. */
#pragma once

#include "data/value.h"

typedef struct ValueList {
    Value *at;
    size_t count, capacity;
} ValueList;

/* Adds an item, uninitialised. The earlier ones may move. */
static inline Value *value_list_next(ValueList *list, Arena *arena) {
    if (list->count == list->capacity) {
        list->capacity = list->count ? 2 * list->count : 8;
        Value *larger = values_alloc(arena, list->capacity);
        list->at = list->count ? memcpy(larger, list->at, list->count * sizeof(Value)) : larger;
    }
    return &list->at[list->count++];
}

static inline void value_list_add(ValueList *list, Value value, Arena *arena) {
    *value_list_next(list, arena) = value;
}

/* For a tuple whose fields are at hand. */
static inline Value tuple_copied(const Value *fields, size_t count, Arena *arena) {
    return value_tuple(arena_copy(arena, fields, count * sizeof *fields), count);
}

#define TUPLE_OF(arena, ...)                                                                       \
    tuple_copied((const Value[]){__VA_ARGS__}, COUNT_OF(((const Value[]){__VA_ARGS__})), arena)
