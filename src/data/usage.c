#include "data/usage.h"

const Usage usage_whole = {.is_whole = true};

const Usage *usage_of_position(const Usage *usage, size_t position) {
    if (!usage || usage->is_whole)
        return usage;
    return position < usage->position_count ? usage->positions[position] : NULL;
}

size_t usage_tuple_width(const Usage *row) {
    const Usage *tuple = usage_of_position(row, 0);
    return !tuple ? 0 : tuple->is_whole ? SIZE_MAX : tuple->position_count;
}

Usage *usage_add_position(Usage *usage, size_t position, Arena *arena) {
    while (usage->position_count <= position)
        ARENA_APPEND(arena, usage->positions, usage->position_count, NULL);
    if (!usage->positions[position])
        usage->positions[position] = ARENA_NEW(arena, Usage);
    return usage->positions[position];
}

Usage *usage_add_key(Usage *usage, Text key, Arena *arena) {
    Usage *part = map_get(&usage->keys, key);
    if (!part) {
        part = ARENA_NEW(arena, Usage);
        map_put(&usage->keys, key, part, arena);
    }
    return part;
}

void usage_merge(Usage *into, const Usage *from, Arena *arena) {
    if (!from)
        return;
    if (from->is_whole)
        into->is_only_double = from->is_only_double && (into->is_only_double || !into->is_whole);
    into->is_whole |= from->is_whole;
    if (into->is_whole)
        return;
    for (size_t i = 0; i < from->position_count; i++)
        if (from->positions[i])
            usage_merge(usage_add_position(into, i, arena), from->positions[i], arena);
    for (const MapEntry *key = from->keys.entries; key < from->keys.entries + from->keys.count;
         key++)
        usage_merge(usage_add_key(into, key->key, arena), key->value, arena);
}
