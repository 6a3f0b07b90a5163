/* Sorts on the prefixes by radix, then gives each run of equal prefixes the next eight bytes. */
#include "data/sort.h"

#include "base/prefetch.h"
#include "data/key.h"

enum { SMALL_SORT = 48, RADIX = 256 };

/* No key reaches this deep, so none need be looked at. */
static const size_t beyond_keys = UINT32_MAX;

static bool ends_in_prefix(const SortEntry *entry, size_t depth) {
    return depth == beyond_keys || entry->record->key_length <= depth + 8;
}

/* Of two entries whose keys agree before `depth`. */
static int compare(const SortEntry *a, const SortEntry *b, size_t depth) {
    if (a->prefix != b->prefix)
        return a->prefix < b->prefix ? -1 : 1;
    if (ends_in_prefix(a, depth)) /* No key is a prefix of another. */
        return 0;
    return key_compare(text_from(record_key(a->record), depth),
                       text_from(record_key(b->record), depth));
}

static void sort_small(SortEntry *entries, size_t count, size_t depth) {
    for (size_t i = 1; i < count; i++) {
        SortEntry entry = entries[i];
        size_t at = i;
        for (; at > 0 && compare(&entries[at - 1], &entry, depth) > 0; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
    for (size_t i = count; i-- > 0;)
        entries[i].starts_run = i == 0 || compare(&entries[i - 1], &entries[i], depth) != 0;
}

static uint64_t differing_bits(const SortEntry *entries, size_t count) {
    uint64_t bits = 0;
    for (size_t i = 1; i < count; i++)
        bits |= entries[i].prefix ^ entries[0].prefix;
    return bits;
}

static void load_prefixes(SortEntry *entries, size_t count, size_t depth) {
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count)
            prefetch(entries[i + PREFETCH_AHEAD].record->bytes + depth);
        entries[i].prefix = record_prefix(entries[i].record, depth);
    }
}

static void sort_from(SortEntry *entries, SortEntry *scratch, size_t count, size_t depth) {
    while (count > SMALL_SORT) {
        uint64_t differing = differing_bits(entries, count);
        if (!differing && ends_in_prefix(entries, depth)) {
            for (size_t i = 0; i < count; i++)
                entries[i].starts_run = i == 0;
            return;
        }
        if (!differing) {
            load_prefixes(entries, count, depth += 8);
            continue;
        }

        /* Distribute on the highest eight bits that differ. */
        int shift = 56 - __builtin_clzll(differing);
        shift = shift < 0 ? 0 : shift;
        size_t ends[RADIX + 1] = {0}, largest = 0;
        for (size_t i = 0; i < count; i++)
            ends[(entries[i].prefix >> shift) % RADIX + 1]++;
        for (size_t digit = 0, most = 0; digit < RADIX; digit++) {
            largest = ends[digit + 1] > most ? (most = ends[digit + 1], digit) : largest;
            ends[digit + 1] += ends[digit];
        }
        for (size_t i = 0; i < count; i++)
            scratch[ends[(entries[i].prefix >> shift) % RADIX]++] = entries[i];
        memcpy(entries, scratch, count * sizeof *entries);

        /* Looping on the largest part keeps the recursion shallow. */
        for (size_t digit = 0, start = 0; digit < RADIX; start = ends[digit++])
            if (digit != largest && ends[digit] > start)
                sort_from(entries + start, scratch, ends[digit] - start, depth);
        size_t start = largest ? ends[largest - 1] : 0;
        entries += start;
        count = ends[largest] - start;
    }
    sort_small(entries, count, depth);
}

void sort_entries(SortEntry *entries, SortEntry *scratch, size_t count) {
    sort_from(entries, scratch, count, 0);
}

void sort_entries_by_prefix(SortEntry *entries, SortEntry *scratch, size_t count) {
    sort_from(entries, scratch, count, beyond_keys);
}
