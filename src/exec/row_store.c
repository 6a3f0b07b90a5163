/* Sorting deals the entries into buckets by sampled keys, then sorts the buckets, all in parallel.
 * Equal keys share a bucket and dealing keeps their order, so the sort is stable. */
#include "exec/row_store.h"

#include "data/key.h"
#include "data/packed.h"

#include <stdlib.h>

enum { BUCKET_ROWS = 16384, BUCKETS_MAX = 1024, SAMPLES_PER_BUCKET = 8, PARTS_PER_WORKER = 4 };

typedef struct Chunk {
    uint64_t split, number; /* `number` orders the chunks of one split. */
    Entries entries;
    size_t start; /* Among all entries in input order. */
} Chunk;

typedef struct Lane {
    Arena records, entries;
    Chunk *chunks;
    size_t chunk_count;
    char padding[64]; /* Keeps two workers off one cache line. */
} Lane;

struct RowStore {
    Pool *pool;
    Entries all;
    Lane lanes[];
};

typedef struct Deal {
    Entries all;
    Chunk *chunks;
    size_t chunk_count, part_count;
    SortEntry *splitters; /* The least key of each bucket but the first. */
    size_t bucket_count;  /* A power of two. */
    uint16_t *buckets;    /* Of each entry. */
    size_t *cursors; /* For each part and bucket: how many entries, then where the next goes. */
    size_t *bucket_starts;
    Arena arena;
} Deal;

RowStore *row_store_new(Pool *pool) {
    RowStore *store = memory_zeroed(1, sizeof *store + pool_size(pool) * sizeof(Lane));
    store->pool = pool;
    return store;
}

void row_store_free(RowStore *store) {
    if (!store)
        return;
    for (size_t i = 0; i < pool_size(store->pool); i++) {
        arena_free(&store->lanes[i].records);
        arena_free(&store->lanes[i].entries);
    }
    free(store->all.at);
    free(store);
}

Arena *row_store_arena(RowStore *store, size_t worker) {
    return &store->lanes[worker].records;
}

SortEntry *row_store_reserve(RowStore *store, size_t worker, uint64_t split, size_t count) {
    Lane *lane = &store->lanes[worker];
    Chunk chunk = {
        split, lane->chunk_count, {arena_alloc(&lane->entries, count * sizeof(SortEntry)), count}};
    ARENA_APPEND(&lane->entries, lane->chunks, lane->chunk_count, chunk);
    return chunk.entries.at;
}

static int compare_chunks(const void *left, const void *right) {
    const Chunk *a = left, *b = right;
    if (a->split != b->split)
        return a->split < b->split ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static Deal start_deal(RowStore *store) {
    Deal deal = {.bucket_count = 1};
    for (const Lane *lane = store->lanes; lane < store->lanes + pool_size(store->pool); lane++)
        for (size_t i = 0; i < lane->chunk_count; i++)
            ARENA_APPEND(&deal.arena, deal.chunks, deal.chunk_count, lane->chunks[i]);
    if (deal.chunk_count)
        qsort(deal.chunks, deal.chunk_count, sizeof(Chunk), compare_chunks);
    for (size_t i = 0; i < deal.chunk_count; i++) {
        deal.chunks[i].start = deal.all.count;
        deal.all.count += deal.chunks[i].entries.count;
    }
    deal.all.at = memory_alloc(deal.all.count * sizeof(SortEntry));
    deal.part_count =
        size_min(deal.all.count / BUCKET_ROWS + 1, PARTS_PER_WORKER * pool_size(store->pool));
    return deal;
}

static Entries end_deal(RowStore *store, Deal *deal) {
    for (size_t i = 0; i < pool_size(store->pool); i++)
        arena_free(&store->lanes[i].entries);
    arena_free(&deal->arena);
    return store->all = deal->all;
}

static const Chunk *first_chunk(const Deal *deal, size_t part) {
    return deal->chunks + part * deal->chunk_count / deal->part_count;
}

static void copy_part(void *argument, size_t part) {
    Deal *deal = argument;
    for (const Chunk *chunk = first_chunk(deal, part); chunk < first_chunk(deal, part + 1); chunk++)
        memcpy(deal->all.at + chunk->start, chunk->entries.at,
               chunk->entries.count * sizeof(SortEntry));
}

Entries row_store_list(RowStore *store) {
    Deal deal = start_deal(store);
    pool_for_each(store->pool, deal.part_count, copy_part, &deal);
    return end_deal(store, &deal);
}

static void choose_splitters(Deal *deal) {
    while (deal->bucket_count < BUCKETS_MAX && deal->bucket_count * BUCKET_ROWS < deal->all.count)
        deal->bucket_count *= 2;
    size_t count = deal->bucket_count > 1 ? deal->bucket_count * SAMPLES_PER_BUCKET : 0;
    SortEntry *samples = ARENA_ARRAY(&deal->arena, SortEntry, 2 * count);
    const Chunk *chunk = deal->chunks;
    for (size_t i = 0; i < count; i++) {
        size_t index = i * deal->all.count / count;
        while (index >= chunk->start + chunk->entries.count)
            chunk++;
        samples[i] = chunk->entries.at[index - chunk->start];
    }
    sort_entries(samples, samples + count, count);
    deal->splitters = samples;
    for (size_t i = 1; i < deal->bucket_count; i++) {
        const Record *record = samples[i * SAMPLES_PER_BUCKET].record;
        deal->splitters[i] = (SortEntry){.prefix = record_prefix(record, 0), .record = record};
    }
}

static size_t bucket_of(const Deal *deal, SortEntry entry) {
    size_t bucket = 0;
    for (size_t step = deal->bucket_count / 2; step; step /= 2) {
        const SortEntry *splitter = &deal->splitters[bucket + step];
        bool is_after = entry.prefix >= splitter->prefix;
        if (splitter->record->key_length > 8 && entry.prefix == splitter->prefix)
            is_after = key_compare(record_key(entry.record), record_key(splitter->record)) >= 0;
        bucket += step & -(size_t)is_after;
    }
    return bucket;
}

static void count_part(void *argument, size_t part) {
    Deal *deal = argument;
    size_t *counts = deal->cursors + part * deal->bucket_count;
    for (const Chunk *chunk = first_chunk(deal, part); chunk < first_chunk(deal, part + 1); chunk++)
        for (size_t i = 0; i < chunk->entries.count; i++)
            counts[deal->buckets[chunk->start + i] =
                       (uint16_t)bucket_of(deal, chunk->entries.at[i])]++;
}

static void deal_part(void *argument, size_t part) {
    Deal *deal = argument;
    size_t *cursors = deal->cursors + part * deal->bucket_count;
    for (const Chunk *chunk = first_chunk(deal, part); chunk < first_chunk(deal, part + 1); chunk++)
        for (size_t i = 0; i < chunk->entries.count; i++)
            deal->all.at[cursors[deal->buckets[chunk->start + i]]++] = chunk->entries.at[i];
}

static void sort_bucket(void *argument, size_t bucket) {
    Deal *deal = argument;
    size_t start = deal->bucket_starts[bucket], count = deal->bucket_starts[bucket + 1] - start;
    SortEntry *scratch = memory_alloc(count * sizeof *scratch);
    sort_entries(deal->all.at + start, scratch, count);
    free(scratch);
}

Entries row_store_sort(RowStore *store) {
    Deal deal = start_deal(store);
    choose_splitters(&deal);
    deal.buckets = arena_alloc(&deal.arena, deal.all.count * sizeof(uint16_t));
    deal.cursors = ARENA_ARRAY(&deal.arena, size_t, deal.part_count * deal.bucket_count);
    deal.bucket_starts = ARENA_ARRAY(&deal.arena, size_t, deal.bucket_count + 1);
    pool_for_each(store->pool, deal.part_count, count_part, &deal);
    for (size_t bucket = 0, start = 0; bucket < deal.bucket_count;
         deal.bucket_starts[++bucket] = start) {
        for (size_t part = 0; part < deal.part_count; part++) {
            size_t *cursor = &deal.cursors[part * deal.bucket_count + bucket], count = *cursor;
            *cursor = start;
            start += count;
        }
    }
    pool_for_each(store->pool, deal.part_count, deal_part, &deal);
    pool_for_each(store->pool, deal.bucket_count, sort_bucket, &deal);
    return end_deal(store, &deal);
}

void row_pack(Buffer *out, const Batch *batch, size_t row, const BatchStore *store, size_t first) {
    for (size_t i = 0; i < store->used_count; i++)
        if (store->used[i] - first < batch->width)
            packed_add(out, batch->columns[store->used[i] - first][row]);
}

void row_unpack(const char *packed, BatchStore *store, size_t row, size_t first, size_t width,
                Arena *arena) {
    for (size_t i = 0; i < store->used_count; i++)
        if (store->used[i] - first < width)
            store->columns[store->used[i]][row] = packed_read(&packed, arena);
}

bool key_has_null(const Batch *keys, size_t key_count, size_t row, Arena *arena) {
    for (size_t i = 0; i < key_count; i++)
        if (value_is_null(keys->columns[i][row]))
            return true;
    if (key_count != 1 || keys->columns[0][row].type != TYPE_TUPLE)
        return false;
    Items parts = value_items(keys->columns[0][row], arena);
    for (size_t i = 0; i < parts.count; i++)
        if (value_is_null(parts.at[i]))
            return true;
    return false;
}
