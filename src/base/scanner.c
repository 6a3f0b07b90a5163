#include "base/scanner.h"

#include "base/bytes.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

enum { STRIDE = 64 };

/* One bit for each of 64 bytes. This alone differs between processors. */
typedef uint64_t (*MatchStride)(const char *bytes, const char *needles);

typedef signed char Bytes16 __attribute__((vector_size(16)));

static inline uint64_t match_portably(const char *bytes, const char *needles) {
    uint64_t bits = 0;
    for (size_t at = 0; at < STRIDE; at += sizeof(Bytes16)) {
        Bytes16 part;
        memcpy(&part, bytes + at, sizeof part);
        Bytes16 hits = (part == (signed char)needles[0]) | (part == (signed char)needles[1]) |
                       (part == (signed char)needles[2]);
        /* The product gathers the top bit of each byte into the top byte. */
        for (size_t half = 0; half < sizeof hits; half += 8) {
            uint64_t tops = load_u64((const char *)&hits + half) & 0x8080808080808080U;
            bits |= (tops * 0x0002040810204081U >> 56) << (at + half);
        }
    }
    return bits;
}

/* Writes eight offsets at a time whether or not there are that many, which saves a mispredicted
 * branch for each. */
static inline uint32_t *add_offsets(uint32_t *out, uint32_t base, uint64_t bits) {
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
#pragma GCC unroll 8
        for (int i = 0; i < SCANNER_SLACK; i++) {
            *out++ = base + (uint32_t)__builtin_ctzll(bits | 1ULL << 63);
            bits &= bits - 1;
        }
    } while (bits);
    return end;
}

__attribute__((always_inline)) static inline size_t find_all(Text text, const char *given,
                                                             uint32_t *offsets, MatchStride match) {
    const char needles[SCANNER_NEEDLES] = {given[0], given[1], given[2]};
    uint32_t *out = offsets;
    size_t at = 0;
    for (; at + STRIDE <= text.length; at += STRIDE)
        out = add_offsets(out, (uint32_t)at, match(text.bytes + at, needles));
    char tail[STRIDE] = {0};
    memcpy(tail, text.bytes + at, text.length - at);
    out = add_offsets(out, (uint32_t)at, match(tail, needles) & ((1ULL << (text.length - at)) - 1));
    return (size_t)(out - offsets);
}

#if defined(__x86_64__)
#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

AVX2 static inline uint64_t match_avx2(const char *bytes, const char *needles) {
    uint64_t bits = 0;
    for (size_t at = 0; at < STRIDE; at += sizeof(__m256i)) {
        __m256i part = _mm256_loadu_si256((const __m256i *)(bytes + at));
        __m256i hits = _mm256_setzero_si256();
        for (int i = 0; i < SCANNER_NEEDLES; i++)
            hits |= _mm256_cmpeq_epi8(part, _mm256_set1_epi8(needles[i]));
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(hits) << at;
    }
    return bits;
}

AVX2 static size_t find_all_avx2(Text text, const char *needles, uint32_t *offsets) {
    return find_all(text, needles, offsets, match_avx2);
}
#endif

size_t scanner_find_all(Text text, const char needles[SCANNER_NEEDLES], uint32_t *offsets) {
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        return find_all_avx2(text, needles, offsets);
#endif
    return find_all(text, needles, offsets, match_portably);
}
