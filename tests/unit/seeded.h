/* seeded.h: cmocka, and a stream of numbers that is the same in every run. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"

static inline uint64_t next_bits(void) {
    static uint64_t count;
    return hash_pair(hash_pair(++count, 1), 2);
}

static inline size_t next_below(size_t limit) {
    return (size_t)((__uint128_t)next_bits() * limit >> 64);
}
