#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

static void (*exhaustion_handler)(const char *reason);

void memory_on_exhaustion(void (*handler)(const char *reason)) {
    exhaustion_handler = handler;
}

void memory_give_up(const char *reason) {
    if (exhaustion_handler)
        exhaustion_handler(reason);
    abort();
}

static void *checked(void *memory, size_t size) {
    if (!memory)
        memory_give_up("out of memory");
    /* Faulting in small pages costs more than filling them. */
    if (size >= 2 * (size_t)HUGE_PAGE) {
        size_t lead = (uintptr_t)memory % (size_t)getpagesize();
        madvise((char *)memory - lead, size + lead, MADV_HUGEPAGE);
    }
    return memory;
}

void *memory_alloc(size_t size) {
    return checked(malloc(size_max(size, 1)), size);
}

void *memory_zeroed(size_t count, size_t size) {
    return checked(calloc(size_max(count, 1), size_max(size, 1)), count * size);
}

void *memory_resize(void *memory, size_t size) {
    return checked(realloc(memory, size_max(size, 1)), size);
}
