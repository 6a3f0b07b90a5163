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
