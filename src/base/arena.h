/* arena.h: memory that is released all at once.
 * A zeroed Arena is ready to use. One thread owns it at a time. */
#pragma once

#include "base/budget.h"
#include "base/memory.h"
#include "base/text.h"

#include <sanitizer/asan_interface.h>
#include <stdarg.h>

typedef struct Arena {
    char *next;
    size_t room;
    struct ArenaChunk *chunks;
    size_t size;    /* Of all chunks together. */
    Budget *budget; /* Optional. Set it while the arena is empty. */
} Arena;

void arena_grow(Arena *arena, size_t size);

/* Uninitialised, and aligned for anything up to 8 bytes. */
static inline void *arena_alloc(Arena *arena, size_t size) {
    size_t padded = (size + 7) & ~(size_t)7;
    if (padded >= arena->room)
        arena_grow(arena, padded);
    void *memory = arena->next;
    arena->next += padded;
    arena->room -= padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

static inline size_t arena_used(const Arena *arena) {
    return arena->size - arena->room;
}

void *arena_zeroed(Arena *arena, size_t size);
void *arena_copy(Arena *arena, const void *memory, size_t size);

/* These give NUL-terminated strings. */
char *arena_string(Arena *arena, Text text);
char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Forgets every allocation, but keeps the largest chunk for the next use. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, type) ((type *)arena_zeroed(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_zeroed(arena, (count) * sizeof(type)))

/* Appends to an array that only this macro has ever grown: its capacity is implied by its count. */
#define ARENA_APPEND(arena, array, count, ...)                                                     \
    do {                                                                                           \
        (array) = arena_make_room(arena, array, count, sizeof(__typeof__(*(array))));              \
        (array)[count] = (__VA_ARGS__);                                                            \
        (count)++;                                                                                 \
    } while (0)

void *arena_make_room(Arena *arena, const void *array, size_t count, size_t item_size);
