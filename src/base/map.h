/* map.h: a map from bytes to pointers, for names and plan nodes. Rows use exec/group_table.h.
 * A zeroed Map is empty. Entries stay in the order of insertion, and live in the arena given. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef struct MapEntry {
    Text key; /* A NUL-terminated copy. */
    void *value;
} MapEntry;

typedef struct Map {
    MapEntry *entries;
    size_t count;
    uint32_t *slots; /* An index into `entries`, plus one. */
    size_t slot_count;
} Map;

/* NULL if the key is absent. */
void *map_get(const Map *map, Text key);
void map_put(Map *map, Text key, const void *value, Arena *arena);

/* One that can change without changing `map`. */
Map map_copy(const Map *map, Arena *arena);

/* For maps keyed by identity. */
static inline void *map_get_by_address(const Map *map, const void *key) {
    return map_get(map, (Text){(const char *)&key, sizeof key});
}

static inline void map_put_by_address(Map *map, const void *key, const void *value, Arena *arena) {
    map_put(map, (Text){(const char *)&key, sizeof key}, value, arena);
}
