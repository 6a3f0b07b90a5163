#include "base/map.h"

#include "base/hash.h"

static uint32_t *find_slot(const Map *map, Text key) {
    for (size_t at = hash_bytes(key.bytes, key.length);; at++) {
        uint32_t *slot = &map->slots[at & (map->slot_count - 1)];
        if (*slot == 0 || text_equal(map->entries[*slot - 1].key, key))
            return slot;
    }
}

void *map_get(const Map *map, Text key) {
    uint32_t slot = map->count ? *find_slot(map, key) : 0;
    return slot ? map->entries[slot - 1].value : NULL;
}

static void grow(Map *map, Arena *arena) {
    map->slot_count = size_max(8, 2 * map->slot_count);
    map->slots = ARENA_ARRAY(arena, uint32_t, map->slot_count);
    for (size_t i = 0; i < map->count; i++)
        *find_slot(map, map->entries[i].key) = (uint32_t)i + 1;
}

void map_put(Map *map, Text key, const void *value, Arena *arena) {
    if (2 * map->count >= map->slot_count)
        grow(map, arena);
    uint32_t *slot = find_slot(map, key);
    if (*slot == 0) {
        MapEntry entry = {.key = {arena_string(arena, key), key.length}};
        ARENA_APPEND(arena, map->entries, map->count, entry);
        *slot = (uint32_t)map->count;
    }
    map->entries[*slot - 1].value = (void *)value;
}

Map map_copy(const Map *map, Arena *arena) {
    Map copy = {0};
    for (size_t i = 0; i < map->count; i++)
        map_put(&copy, map->entries[i].key, map->entries[i].value, arena);
    return copy;
}
