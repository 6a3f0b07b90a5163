/* Each 64 bytes become masks with a bit for each byte. The bytes inside quotes are those after an
 * odd number of them, so a mask for these takes no loop. */
#include "base/scanner.h"

#include "base/lanes.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#define INLINE __attribute__((always_inline)) static inline

enum { STRIDE = 64, CHUNK = 32 << 10 };

/* These alone differ between processors. */
typedef struct Instructions {
    uint64_t (*match)(const char *stride, char byte);
    uint64_t (*running_parity)(uint64_t bits);

    /* These append `base` plus the place of each bit, and may write up to STRIDE entries more. The
     * second counts places among the bits of `among` only. */
    uint32_t *(*add_places)(uint32_t *out, uint32_t base, uint64_t bits);
    uint32_t *(*add_ranks)(uint32_t *out, uint32_t base, uint64_t bits, uint64_t among);
} Instructions;

typedef struct Scan {
    Text text;
    Dialect dialect;
    uint32_t *field_end, *record_end, *oddity; /* Where the next of each goes. */
    uint32_t field_count;

    /* Of the byte before the stride: all ones for the first, and 1 for the others. */
    uint64_t was_inside, was_return, was_closer, may_open;
} Scan;

/* The quotes of a stride, once those that are only text have been taken out. */
typedef struct Quotes {
    uint64_t bits, inside;
    uint64_t indented; /* Those that open a field after spaces. */
    uint64_t unclosed; /* Line breaks that stand in for a closing quote. */
} Quotes;

/* Writing several at a time, whether or not there are that many, saves a mispredicted branch. */
INLINE uint32_t *add_places_singly(uint32_t *out, uint32_t base, uint64_t bits,
                                   uint32_t (*lowest)(uint64_t)) {
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
#pragma GCC unroll 10
        for (int i = 0; i < 10; i++, bits &= bits - 1)
            *out++ = base + lowest(bits);
    } while (bits);
    return end;
}

INLINE uint32_t lowest_portably(uint64_t bits) {
    return (uint32_t)__builtin_ctzll(bits | 1ULL << 63);
}

INLINE uint32_t *add_places_portably(uint32_t *out, uint32_t base, uint64_t bits) {
    return add_places_singly(out, base, bits, lowest_portably);
}

INLINE uint32_t *add_ranks_portably(uint32_t *out, uint32_t base, uint64_t bits, uint64_t among) {
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++, bits &= bits - 1)
            *out++ = base + (uint32_t)__builtin_popcountll(among & ~bits & (bits - 1));
    } while (bits);
    return end;
}

static bool is_field_start(const char *text, const char *at, char delimiter) {
    while (at > text && at[-1] == ' ' && delimiter != ' ')
        at--;
    return at == text || at[-1] == delimiter || at[-1] == '\n' || at[-1] == '\r';
}

/* Quotes are first taken to pair up. Each place where they cannot is then settled in turn. */
INLINE Quotes pair_quotes(const Scan *scan, size_t at, uint64_t bits, uint64_t separators,
                          uint64_t breaks, Instructions use) {
    uint64_t closing_breaks = scan->dialect.quoting == QUOTING_IN_LINE ? breaks : 0;
    for (Quotes quotes = {bits};;) {
        quotes.inside = use.running_parity(quotes.bits) ^ scan->was_inside;
        uint64_t may_open = (separators | quotes.bits) << 1 | scan->may_open | quotes.indented;
        uint64_t doubtful = quotes.inside & ((quotes.bits & ~may_open) | closing_breaks);
        if (__builtin_expect(!doubtful, true))
            return quotes;
        uint64_t first = doubtful & -doubtful;
        const char *byte = scan->text.bytes + at + __builtin_ctzll(first);
        quotes.unclosed |= first & breaks;
        if (!(first & breaks) && is_field_start(scan->text.bytes, byte, scan->dialect.delimiter))
            quotes.indented |= first;
        else
            quotes.bits ^= first;
    }
}

INLINE void split_stride(Scan *scan, const char *stride, size_t at, uint64_t valid, bool is_quoted,
                         Instructions use) {
    uint64_t feeds = use.match(stride, '\n'), returns = use.match(stride, '\r');
    uint64_t breaks = feeds | returns;
    uint64_t ends = (breaks | use.match(stride, scan->dialect.delimiter)) & valid;
    if (is_quoted) {
        Quotes quotes = pair_quotes(scan, at, use.match(stride, '"'), ends, breaks, use);
        uint64_t closers = quotes.bits & ~quotes.inside & ~quotes.unclosed;
        uint64_t oddities = ((closers << 1 | scan->was_closer) & ~ends & valid) |
                            (returns & quotes.inside) | quotes.indented | quotes.unclosed;
        if (__builtin_expect(oddities != 0, false))
            scan->oddity = use.add_places(scan->oddity, (uint32_t)at, oddities);
        scan->may_open = (ends | quotes.bits) >> 63;
        scan->was_closer = closers >> 63;
        scan->was_inside = -(quotes.inside >> 63);
        ends &= ~quotes.inside;
    }
    ends &= ~(feeds & (returns << 1 | scan->was_return));
    scan->was_return = returns >> 63;
    scan->field_end = use.add_places(scan->field_end, (uint32_t)at, ends);
    scan->record_end = use.add_ranks(scan->record_end, scan->field_count, ends & breaks, ends);
    scan->field_count += (uint32_t)__builtin_popcountll(ends);
}

static uint32_t *reserve_marks(Buffer *list) {
    return (uint32_t *)buffer_reserve(list, (CHUNK + 2 * STRIDE) * sizeof(uint32_t));
}

INLINE void split_chunks(Text text, Dialect dialect, Marks *marks, bool is_quoted,
                         Instructions use) {
    Scan scan = {text, dialect, .may_open = 1};
    marks->field_ends.length = marks->record_ends.length = marks->oddities.length = 0;
    for (size_t at = 0; at < text.length;) {
        scan.field_end = reserve_marks(&marks->field_ends);
        scan.record_end = reserve_marks(&marks->record_ends);
        scan.oddity = reserve_marks(&marks->oddities);
        size_t end = size_min(at + CHUNK, text.length);
        for (; at + STRIDE <= end; at += STRIDE)
            split_stride(&scan, text.bytes + at, at, UINT64_MAX, is_quoted, use);
        if (at < end) {
            char tail[STRIDE] = {0};
            memcpy(tail, text.bytes + at, end - at);
            split_stride(&scan, tail, at, (1ULL << (end - at)) - 1, is_quoted, use);
            at = end;
        }
        marks->field_ends.length = (size_t)((char *)scan.field_end - marks->field_ends.bytes);
        marks->record_ends.length = (size_t)((char *)scan.record_end - marks->record_ends.bytes);
        marks->oddities.length = (size_t)((char *)scan.oddity - marks->oddities.bytes);
    }
}

INLINE void split(Text text, Dialect dialect, Marks *marks, Instructions use) {
    if (dialect.quoting == QUOTING_NONE)
        split_chunks(text, dialect, marks, false, use);
    else
        split_chunks(text, dialect, marks, true, use);
}

INLINE size_t count(Text text, char delimiter, uint64_t (*match)(const char *, char)) {
    size_t total = 0;
    const char *at = text.bytes;
    for (; text_end(text) - at >= STRIDE; at += STRIDE)
        total +=
            (size_t)__builtin_popcountll(match(at, '\n') | match(at, '\r') | match(at, delimiter));
    for (; at < text_end(text); at++)
        total += *at == '\n' || *at == '\r' || *at == delimiter;
    return total;
}

#if defined(__x86_64__)
#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))
#define AVX512 __attribute__((target("avx512bw,avx512vbmi2,bmi,bmi2,popcnt,pclmul")))

static Vectors best_vectors(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("pclmul"))
        return VECTORS_PORTABLE;
    return __builtin_cpu_supports("avx512vbmi2") ? VECTORS_AVX512 : VECTORS_AVX2;
}

AVX2 static inline uint64_t match_avx2(const char *stride, char byte) {
    const __m256i *halves = (const __m256i *)stride, wanted = _mm256_set1_epi8(byte);
    uint32_t low =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), wanted));
    uint32_t high =
        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), wanted));
    return (uint64_t)high << 32 | low;
}

AVX2 static inline uint64_t parity_avx2(uint64_t bits) {
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

AVX2 static inline uint32_t lowest_avx2(uint64_t bits) {
    return (uint32_t)_tzcnt_u64(bits);
}

AVX2 static inline uint32_t *add_places_avx2(uint32_t *out, uint32_t base, uint64_t bits) {
    return add_places_singly(out, base, bits, lowest_avx2);
}

AVX2 static void split_avx2(Text text, Dialect dialect, Marks *marks) {
    split(text, dialect, marks,
          (Instructions){match_avx2, parity_avx2, add_places_avx2, add_ranks_portably});
}

AVX2 static size_t count_avx2(Text text, char delimiter) {
    return count(text, delimiter, match_avx2);
}

AVX512 static inline uint64_t match_avx512(const char *stride, char byte) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(stride), _mm512_set1_epi8(byte));
}

AVX512 static inline uint32_t *add_places_avx512(uint32_t *out, uint32_t base, uint64_t bits) {
    const int64_t first = 0x0706050403020100, step = 0x0808080808080808;
    __m512i all =
        _mm512_set_epi64(first + 7 * step, first + 6 * step, first + 5 * step, first + 4 * step,
                         first + 3 * step, first + 2 * step, first + step, first);
    /* The form that fills with zeros waits, on AMD, for whatever its register held before. */
    __m512i places = _mm512_mask_compress_epi8(all, bits, all);
    uint32_t *end = out + __builtin_popcountll(bits);
    for (;; out += 16, places = _mm512_alignr_epi32(places, places, 4)) {
        __m512i wide = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(places));
        _mm512_storeu_si512(out, _mm512_add_epi32(wide, _mm512_set1_epi32((int)base)));
        if (__builtin_expect(end - out <= 16, true))
            return end;
    }
}

AVX512 static inline uint32_t *add_ranks_avx512(uint32_t *out, uint32_t base, uint64_t bits,
                                                uint64_t among) {
    return add_places_avx512(out, base, _pext_u64(bits, among));
}

AVX512 static void split_avx512(Text text, Dialect dialect, Marks *marks) {
    split(text, dialect, marks,
          (Instructions){match_avx512, parity_avx2, add_places_avx512, add_ranks_avx512});
}
#endif

void scanner_split_with(Vectors most, Text text, Dialect dialect, Marks *marks) {
#if defined(__x86_64__)
    Vectors vectors = best_vectors() < most ? best_vectors() : most;
    if (vectors != VECTORS_PORTABLE) {
        (vectors == VECTORS_AVX512 ? split_avx512 : split_avx2)(text, dialect, marks);
        return;
    }
#endif
    split(text, dialect, marks,
          (Instructions){lanes_match_stride, bits_running_parity, add_places_portably,
                         add_ranks_portably});
}

void scanner_split(Text text, Dialect dialect, Marks *marks) {
    scanner_split_with(VECTORS_AVX512, text, dialect, marks);
}

void marks_free(Marks *marks) {
    buffer_free(&marks->field_ends);
    buffer_free(&marks->record_ends);
    buffer_free(&marks->oddities);
}

size_t scanner_count(Text text, char delimiter) {
#if defined(__x86_64__)
    if (best_vectors() != VECTORS_PORTABLE)
        return count_avx2(text, delimiter);
#endif
    return count(text, delimiter, lanes_match_stride);
}

static const char *after_last_break(const char *start, const char *end) {
    const char *feed = memrchr(start, '\n', (size_t)(end - start));
    start = feed ? feed + 1 : start;
    const char *lone_return = memrchr(start, '\r', (size_t)(end - start));
    return lone_return ? lone_return + 1 : start;
}

/* Moves `at` back to before the last odd run of quotes. An even run never opens or closes. */
static bool find_odd_run(const char *start, const char **at) {
    for (const char *last; (last = memrchr(start, '"', (size_t)(*at - start)));) {
        for (*at = last; *at > start && (*at)[-1] == '"';)
            --*at;
        if ((last - *at) % 2 == 0)
            return true;
    }
    return false;
}

/* Looks back from `at`. An odd run at the start of a field opens quotes or closes them. Anywhere
 * else it closes them or is text, so what came before it does not matter. */
static bool is_inside_quotes(const char *start, const char *at, char delimiter) {
    bool is_inside = false;
    while (find_odd_run(start, &at) && is_field_start(start, at, delimiter))
        is_inside = !is_inside;
    return is_inside;
}

size_t scanner_whole_records(Text text, Dialect dialect) {
    /* A CR at the very end may be half of a CRLF. */
    const char *end = after_last_break(text.bytes, text_end(text) - text_ends_with(text, "\r"));
    while (dialect.quoting == QUOTING_ACROSS_LINES &&
           is_inside_quotes(text.bytes, end, dialect.delimiter)) {
        find_odd_run(text.bytes, &end);
        end = after_last_break(text.bytes, end);
    }
    return (size_t)(end - text.bytes);
}
