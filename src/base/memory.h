/* memory.h: heap allocation that does not return NULL.
 * No caller could go on without its memory, so exhaustion goes to one handler, which the front end
 * sets and which must not return. Output is staged, so ending there loses nothing. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The struct of which `pointer` is that member. */
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Suits the allocator to a process that should stay within `limit` bytes. */
void memory_tune(size_t limit);

void memory_on_exhaustion(void (*handler)(const char *reason));
_Noreturn void memory_give_up(const char *reason);

/* For what a library allocates, so that its failure is not taken for bad data. */
_Noreturn void memory_ran_out(void);
void *memory_check(void *memory);

/* Uninitialised. Release with free(). */
void *memory_alloc(size_t size);
void *memory_zeroed(size_t count, size_t size);
void *memory_resize(void *memory, size_t size);

/* Faulting in small pages costs more than filling them. Very large blocks get this unasked. */
void memory_prefer_huge_pages(void *memory, size_t size);

/* The opposite, for a large block of which little may be touched. */
void memory_prefer_small_pages(void *memory, size_t size);

#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)memory_zeroed(count, sizeof(type)))

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}
