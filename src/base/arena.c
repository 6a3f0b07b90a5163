#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CHUNK = 4 << 10, LARGEST_CHUNK = 16 << 20, BUDGET_SHARE = 64 };

/* With the allocators' headers a chunk is a power of two long, so that it fills huge pages. */
enum { BOOKKEEPING = 128 };

typedef struct ArenaChunk {
    struct ArenaChunk *older;
    size_t size;
    char bytes[];
} ArenaChunk;

static void start_chunk(Arena *arena, ArenaChunk *chunk) {
    ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
    chunk->older = arena->chunks;
    *arena = (Arena){chunk->bytes, chunk->size, chunk, arena->size + chunk->size, arena->budget};
}

void arena_grow(Arena *arena, size_t size) {
    size_t largest = arena->budget ? budget_limit(arena->budget) / BUDGET_SHARE : SIZE_MAX;
    largest = size_max(size_min(largest, LARGEST_CHUNK), arena->size / 8);
    size_t doubled = (size_t)1 << (63 - __builtin_clzll(size_max(size_min(2 * arena->size, largest),
                                                                 FIRST_CHUNK)));
    size_t chunk_size = size_max(doubled - BOOKKEEPING, size + 8);
    ArenaChunk *chunk = budget_alloc(arena->budget, sizeof *chunk + chunk_size);
    chunk->size = chunk_size;
    start_chunk(arena, chunk);
}

void *arena_zeroed(Arena *arena, size_t size) {
    return memset(arena_alloc(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *memory, size_t size) {
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, memory, size) : copy;
}

char *arena_string(Arena *arena, Text text) {
    char *string = arena_alloc(arena, text.length + 1);
    if (text.length)
        memcpy(string, text.bytes, text.length);
    string[text.length] = '\0';
    return string;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *string = arena_alloc(arena, size);
    va_start(args, format);
    vsnprintf(string, size, format, args);
    va_end(args);
    return string;
}

void arena_reset(Arena *arena) {
    ArenaChunk *largest = arena->chunks;
    if (!largest)
        return;
    for (ArenaChunk *chunk = largest->older, *older; chunk; chunk = older) {
        older = chunk->older;
        if (chunk->size > largest->size) {
            budget_release(arena->budget, largest);
            largest = chunk;
        } else {
            budget_release(arena->budget, chunk);
        }
    }
    *arena = (Arena){.budget = arena->budget};
    start_chunk(arena, largest);
}

void arena_free(Arena *arena) {
    for (ArenaChunk *chunk = arena->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        budget_release(arena->budget, chunk);
    }
    *arena = (Arena){.budget = arena->budget};
}

void *arena_make_room(Arena *arena, const void *array, size_t count, size_t item_size) {
    bool is_full = (count & (count - 1)) == 0;
    if (!is_full)
        return (void *)array;
    void *larger = arena_alloc(arena, size_max(2 * count, 1) * item_size);
    return count ? memcpy(larger, array, count * item_size) : larger;
}
