/* hash.h: hashes for tables in memory. Every bit of a result is usable. */
#pragma once

#include "base/bytes.h"

uint64_t hash_long_bytes(const char *bytes, size_t length);

/* Folds a 128-bit product, which spreads each input bit over the whole result. */
static inline uint64_t hash_pair(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)(a ^ 0x9e3779b97f4a7c15U) * (b ^ 0xd6e8feb86659fd93U);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(const char *bytes, size_t length) {
    if (length > SHORT_BYTES_MAX)
        return hash_long_bytes(bytes, length);
    ShortBytes words = short_bytes(bytes, length);
    return hash_pair(words.low, words.high) + length;
}
