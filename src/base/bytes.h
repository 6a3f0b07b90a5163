/* bytes.h: numbers at unaligned addresses, and short runs of bytes handled a word at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "BSON and packed rows are read in place");

static inline uint32_t load_u32(const void *at) {
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline uint64_t load_u64(const void *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* A run of 1 to 8 bytes, and anything at all after it. Reading on within a page cannot fault, but
 * the sanitizers would object. */
static inline uint64_t load_short(const char *bytes, size_t length) {
#ifndef MPIG_SANITIZED
    enum { PAGE_SIZE_MIN = 4096 };
    if (__builtin_expect((uintptr_t)bytes % PAGE_SIZE_MIN <= PAGE_SIZE_MIN - 8, true))
        return load_u64(bytes);
#endif
    uint64_t word = UINT64_C(0x2E2D312E2D312E2D); /* Would show up a caller that looks. */
    while (length--)
        word = word << 8 | (unsigned char)bytes[length];
    return word;
}

static inline void store_u32(void *at, uint32_t word) {
    memcpy(at, &word, sizeof word);
}

static inline void store_u64(void *at, uint64_t word) {
    memcpy(at, &word, sizeof word);
}

/* Every byte of a run of at most 16, in two words. Two runs of one length are equal exactly when
 * these are. Overlapping loads cover 4 to 16 bytes without a branch on the length. */
typedef struct ShortBytes {
    uint64_t low, high;
} ShortBytes;

enum { SHORT_BYTES_MAX = 16 };

static inline ShortBytes short_bytes(const char *bytes, size_t length) {
    if (length >= 4) {
        size_t step = length >> 3 << 2;
        const char *last = bytes + length - 4;
        step -= (length >> 4) << 2;
        return (ShortBytes){(uint64_t)load_u32(bytes) << 32 | load_u32(bytes + step),
                            (uint64_t)load_u32(last) << 32 | load_u32(last - step)};
    }
    if (length == 0)
        return (ShortBytes){0, 0};
    const unsigned char *at = (const unsigned char *)bytes;
    return (ShortBytes){(uint64_t)at[0] << 16 | (uint64_t)at[length / 2] << 8 | at[length - 1], 0};
}

static inline bool bytes_equal(const char *a, const char *b, size_t length) {
    if (length > SHORT_BYTES_MAX)
        return memcmp(a, b, length) == 0;
    ShortBytes x = short_bytes(a, length), y = short_bytes(b, length);
    return ((x.low ^ y.low) | (x.high ^ y.high)) == 0;
}

/* As memcpy, without a call for a short run. */
static inline void bytes_copy(char *to, const char *from, size_t length) {
    if (length > SHORT_BYTES_MAX) {
        memcpy(to, from, length);
    } else if (length >= 4) {
        size_t step = (length >> 3 << 2) - (length >> 4 << 2), last = length - 4;
        store_u32(to, load_u32(from));
        store_u32(to + step, load_u32(from + step));
        store_u32(to + last - step, load_u32(from + last - step));
        store_u32(to + last, load_u32(from + last));
    } else if (length) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
}

static inline bool bytes_are_ascii(const char *bytes, size_t length) {
    uint64_t seen = 0;
    for (; length > SHORT_BYTES_MAX; bytes += 8, length -= 8)
        seen |= load_u64(bytes);
    ShortBytes rest = short_bytes(bytes, length);
    return ((seen | rest.low | rest.high) & 0x8080808080808080U) == 0;
}
