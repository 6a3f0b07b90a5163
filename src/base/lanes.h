/* lanes.h: sixteen bytes at once, which every x86-64 and Arm processor can compare.
 * Fields and keys are short, so wider vectors, and choosing them at run time, do not pay. */
#pragma once

#include "base/bytes.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

typedef signed char Lanes __attribute__((vector_size(16)));
typedef uint32_t WordLanes __attribute__((vector_size(16)));

static inline Lanes lanes_load(const char *at) {
    Lanes lanes;
    memcpy(&lanes, at, sizeof lanes);
    return lanes;
}

/* A bit for each lane of a comparison's result. */
static inline uint32_t lanes_bits(Lanes marks) {
#if defined(__SSE2__)
    return (uint32_t)_mm_movemask_epi8((__m128i)marks);
#else
    /* The product gathers the top bit of each byte into the top byte. */
    const uint64_t tops = 0x8080808080808080U, gather = 0x0002040810204081U;
    uint64_t low = load_u64(&marks) & tops, high = load_u64((const char *)&marks + 8) & tops;
    return (uint32_t)(low * gather >> 56 | high * gather >> 56 << 8);
#endif
}

/* A bit for each of 64 bytes that is `byte`. */
__attribute__((always_inline)) static inline uint64_t lanes_match_stride(const char *stride,
                                                                         char byte) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < 64; at += sizeof(Lanes))
        bits |= (uint64_t)lanes_bits(lanes_load(stride + at) == (signed char)byte) << at;
    return bits;
}

/* Sets each bit that has an odd number up to and including it: of quotes, what they enclose. */
__attribute__((always_inline)) static inline uint64_t bits_running_parity(uint64_t bits) {
#pragma GCC unroll 6
    for (int shift = 1; shift < 64; shift *= 2)
        bits ^= bits << shift;
    return bits;
}

/* These give the bytes that they copied. */
static inline Lanes lanes_copy(char *out, const char *in) {
    Lanes lanes = lanes_load(in);
    memcpy(out, &lanes, sizeof lanes);
    return lanes;
}

/* Of up to 16 bytes, touching no others. The result repeats some, or else `filler`. */
static inline Lanes lanes_copy_short(char *out, const char *in, size_t length, char filler) {
    if (length >= 4) {
        size_t step = (length >> 3 << 2) - (length >> 4 << 2), last = length - 4;
        WordLanes words = {load_u32(in), load_u32(in + step), load_u32(in + last - step),
                           load_u32(in + last)};
        store_u32(out, words[0]);
        store_u32(out + step, words[1]);
        store_u32(out + last - step, words[2]);
        store_u32(out + last, words[3]);
        return (Lanes)words;
    }
    uint32_t word = 0x01010101U * (unsigned char)filler;
    for (size_t i = 0; i < length; i++) {
        out[i] = in[i];
        word = word << 8 | (unsigned char)in[i];
    }
    return (Lanes)(WordLanes){word, word, word, word};
}
