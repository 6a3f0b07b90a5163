/* Sorts on the prefixes by radix, then gives each run of equal prefixes the next eight bytes. */
#include "data/sort.h"

#include "base/prefetch.h"

enum { SMALL_SORT = 24, DIGIT_BITS_MAX = 11 };

/* Quick if no entry is far from its place. `to` may be `from`. */
static void insert_all(const SortEntry *from, SortEntry *to, size_t count) {
    for (size_t i = 0; i < count; i++) {
        SortEntry entry = from[i];
        size_t at = i;
        for (; at > 0 && to[at - 1].prefix > entry.prefix; at--)
            to[at] = to[at - 1];
        to[at] = entry;
    }
}

static size_t bit_length(uint64_t number) {
    return 64 - (size_t)__builtin_clzll(number);
}

static void sort_prefixes(SortEntry *entries, SortEntry *scratch, size_t count);

/* On the highest bits that differ, into about as many parts as there are entries. */
static void distribute(SortEntry *entries, SortEntry *scratch, size_t count, uint64_t differing) {
    size_t bits = size_min(bit_length(differing), size_min(bit_length(count), DIGIT_BITS_MAX));
    size_t shift = bit_length(differing) - bits, mask = ((size_t)1 << bits) - 1, largest = 0;
    size_t ends[1 << DIGIT_BITS_MAX];
    memset(ends, 0, (mask + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[entries[i].prefix >> shift & mask]++;
    for (size_t digit = 0, start = 0; digit <= mask; digit++) {
        size_t size = ends[digit];
        largest = size_max(largest, size);
        ends[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        scratch[ends[entries[i].prefix >> shift & mask]++] = entries[i];
    for (size_t digit = 0, start = 0; largest > SMALL_SORT && digit <= mask; start = ends[digit++])
        if (ends[digit] - start > SMALL_SORT)
            sort_prefixes(scratch + start, entries + start, ends[digit] - start);
    insert_all(scratch, entries, count);
}

static void sort_prefixes(SortEntry *entries, SortEntry *scratch, size_t count) {
    if (count <= SMALL_SORT) {
        insert_all(entries, entries, count);
        return;
    }
    uint64_t differing = 0, disorder = 0;
    for (size_t i = 1; i < count; i++) {
        differing |= entries[i].prefix ^ entries[0].prefix;
        disorder |= entries[i].prefix < entries[i - 1].prefix;
    }
    if (disorder)
        distribute(entries, scratch, count, differing);
}

static void load_prefixes(SortEntry *entries, size_t count, size_t depth) {
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count)
            prefetch(entries[i + PREFETCH_AHEAD].record->bytes + depth);
        entries[i].prefix = record_prefix(entries[i].record, depth);
    }
}

static void mark_runs(SortEntry *entries, size_t count) {
    for (size_t i = count; i-- > 0;)
        entries[i].starts_run = i == 0 || entries[i].prefix != entries[i - 1].prefix;
}

/* How far the keys agree, given that they do as far as `depth`. It may say less than they do. */
static size_t shared_length(const SortEntry *entries, size_t count, size_t depth) {
    Text first = record_key(entries->record);
    size_t shared = first.length;
    for (size_t i = 1; i < count && shared > depth; i++) {
        prefetch(entries[size_min(i + PREFETCH_AHEAD, count - 1)].record->bytes + depth);
        Text key = record_key(entries[i].record);
        if (key.length >= shared &&
            bytes_equal(first.bytes + depth, key.bytes + depth, shared - depth))
            continue;
        size_t end = size_min(shared, key.length);
        for (shared = depth;
             shared + 8 <= end && load_u64(first.bytes + shared) == load_u64(key.bytes + shared);)
            shared += 8;
    }
    return shared;
}

/* The keys agree before `depth`, and the prefixes are from there. */
static void sort_from(SortEntry *entries, SortEntry *scratch, size_t count, size_t depth,
                      size_t longest_key) {
    sort_prefixes(entries, scratch, count);
    if (depth + 8 >= longest_key) {
        mark_runs(entries, count);
        return;
    }
    for (SortEntry *run = entries, *end; run < entries + count; run = end) {
        for (end = run + 1; end < entries + count && end->prefix == run->prefix;)
            end++;
        /* No key is a prefix of another, so keys that agree to the end of one are equal. */
        size_t size = (size_t)(end - run),
               shared = size > 1 ? shared_length(run, size, depth + 8) : SIZE_MAX;
        if (size == 1 || shared >= run->record->key_length) {
            mark_runs(run, size);
        } else {
            load_prefixes(run, size, shared);
            sort_from(run, scratch, size, shared, longest_key);
        }
    }
}

void sort_bounded_entries(SortEntry *entries, SortEntry *scratch, size_t count,
                          size_t longest_key) {
    sort_from(entries, scratch, count, 0, longest_key);
}
