/* prefetch.h: asks for memory ahead of its use, so that cache misses overlap. */
#pragma once

enum { CACHE_LINE = 64, PREFETCH_AHEAD = 16 };

/* Any address will do. GCC drops calls of a function that only prefetches, unless it holds an asm.
 */
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}
