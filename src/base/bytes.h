/* bytes.h: numbers at unaligned addresses, and short runs of bytes handled a word at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "BSON and packed rows are read in place");

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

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

/* Whether `size` bytes may be read where there is at least one. Reading on within a page cannot
 * fault, but the sanitizers would object. */
static inline bool may_read_on(const char *bytes, size_t size) {
#ifdef MPIG_SANITIZED
    return false;
#else
    enum { PAGE_SIZE_MIN = 4096 };
    return __builtin_expect((uintptr_t)bytes % PAGE_SIZE_MIN <= PAGE_SIZE_MIN - size, true);
#endif
}

/* A run of 1 to 8 bytes, and anything at all after it. */
static inline uint64_t load_short(const char *bytes, size_t length) {
    if (may_read_on(bytes, sizeof(uint64_t)))
        return load_u64(bytes);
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

/* A run of at most 16 bytes, with zeros after it. It is read without a branch on its length. */
typedef struct ShortBytes {
    uint64_t low, high;
} ShortBytes;

enum { SHORT_BYTES_MAX = sizeof(ShortBytes) };

/* With all bits set in that many bytes. */
static inline ShortBytes short_mask(size_t length) {
    static const uint64_t ones_then_zeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const char *at = (const char *)ones_then_zeros + (SHORT_BYTES_MAX - length);
    return (ShortBytes){load_u64(at), load_u64(at + 8)};
}

__attribute__((cold)) ShortBytes short_bytes_exactly(const char *bytes, size_t length);

static inline ShortBytes short_bytes(const char *bytes, size_t length) {
    ShortBytes mask = short_mask(length);
    static const ShortBytes none;
    bytes = length ? bytes : (const char *)&none; /* An empty run need not be anywhere. */
    __asm__("" : "+r"(bytes)); /* The compiler must not reason from the size of its object. */
    if (!may_read_on(bytes, SHORT_BYTES_MAX))
        return short_bytes_exactly(bytes, length);
    return (ShortBytes){load_u64(bytes) & mask.low, load_u64(bytes + 8) & mask.high};
}

static inline void store_short(char *to, ShortBytes bytes) {
    store_u64(to, bytes.low);
    store_u64(to + 8, bytes.high);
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
    return ((seen | rest.low | rest.high) & EACH_BYTE(0x80)) == 0;
}
