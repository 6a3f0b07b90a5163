#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static void (*exhaustion_handler)(const char *reason);

/* Blocks and batches come and go quickly, and handing each back to the kernel would cost more. A
 * huge page needs the heap to reach past it already. Both leave memory idle, so there is a limit.
 */
void memory_tune(size_t limit) {
    size_t slack = size_min(size_max(limit / 64, 1 << 20), 64 << 20);
    mallopt(M_MMAP_THRESHOLD, (int)size_min(slack / 2, 2 * (size_t)HUGE_PAGE));
    mallopt(M_TRIM_THRESHOLD, (int)slack);
    mallopt(M_TOP_PAD, (int)slack);
}

void memory_on_exhaustion(void (*handler)(const char *reason)) {
    exhaustion_handler = handler;
}

void memory_give_up(const char *reason) {
    if (exhaustion_handler)
        exhaustion_handler(reason);
    abort();
}

/* This reaches past the block, since malloc touches the next before we could ask. The call fails
 * for what is not mapped, and does the rest. */
void memory_prefer_huge_pages(void *memory, size_t size) {
    size_t lead = (uintptr_t)memory % HUGE_PAGE;
    madvise((char *)memory - lead, ((lead + size) / HUGE_PAGE + 2) * HUGE_PAGE, MADV_HUGEPAGE);
}

void memory_prefer_small_pages(void *memory, size_t size) {
    size_t lead = (uintptr_t)memory % HUGE_PAGE;
    madvise((char *)memory + (HUGE_PAGE - lead),
            (size - size_min(size, HUGE_PAGE)) / HUGE_PAGE * HUGE_PAGE, MADV_NOHUGEPAGE);
}

void memory_ran_out(void) {
    memory_give_up("out of memory");
}

void *memory_check(void *memory) {
    if (!memory)
        memory_ran_out();
    return memory;
}

static void *checked(void *memory, size_t size) {
    memory_check(memory);
    if (size >= 2 * (size_t)HUGE_PAGE)
        memory_prefer_huge_pages(memory, size);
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
