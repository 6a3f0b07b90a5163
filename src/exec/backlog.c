/* A row starts with its size: one byte, or LONG_ROW and then eight. */
#include "exec/backlog.h"

#include <stdlib.h>

enum { PART_SHIFT = 39 /* Below a slot's tag, and above its number. */ };
enum { LONG_ROW = 255, HEADER_MAX = 1 + sizeof(uint64_t) };

/* Rows are copied this many bytes at a time, so as many after a row may be read and written. */
enum { COPY_STEP = 32 };
_Static_assert((int)COPY_STEP >= PACKED_PADDING, "which pads them too");

/* A chunk is a share of its shelf's rows so far, so that little is left empty. */
enum { CHUNK_SIZE_MAX = 64 << 10, CHUNK_SHARE = 8 * SHELF_PARTS };

typedef struct PileChunk {
    struct PileChunk *next;
    const char *end; /* Of its rows, once it is no longer the last. */
    char rows[];
} PileChunk;

/* The rows of one kind in one part. */
typedef struct Pile {
    char *at;
    size_t room;
    PileChunk *first, *last;
} Pile;

Backlog *backlog_new(size_t kind_count, Budget *budget) {
    Backlog *backlog = NEW(Backlog);
    backlog->piles = NEW_ARRAY(Pile *, kind_count);
    backlog->kind_count = kind_count;
    backlog->batch.budget = budget;
    for (size_t i = 0; i < BACKLOG_SHELVES; i++)
        backlog->shelves[i].arena.budget = budget;
    return backlog;
}

void backlog_free(Backlog *backlog) {
    if (!backlog)
        return;
    for (size_t i = 0; i < BACKLOG_SHELVES; i++)
        arena_free(&backlog->shelves[i].arena);
    for (size_t kind = 0; kind < backlog->kind_count; kind++)
        free(backlog->piles[kind]);
    free(backlog->piles);
    buffer_free(&backlog->batch);
    free(backlog);
}

static void add_chunk(Backlog *backlog, Pile *pile, Arena *arena, size_t least_room) {
    size_t used = arena_used(arena);
    size_t room =
        size_max(size_min(used / CHUNK_SHARE + 2 * least_room, CHUNK_SIZE_MAX), least_room);
    PileChunk *chunk = arena_alloc(arena, sizeof *chunk + room + COPY_STEP);
    chunk->next = NULL;
    if (pile->last)
        *pile->last = (PileChunk){chunk, pile->at};
    *pile = (Pile){chunk->rows, room, pile->first ? pile->first : chunk, chunk};
    backlog->size += arena_used(arena) - used;
}

void backlog_end_batch(Backlog *backlog, size_t kind, const uint64_t *hashes) {
    if (!backlog->piles[kind])
        backlog->piles[kind] = NEW_ARRAY(Pile, BACKLOG_PARTS);
    buffer_reserve(&backlog->batch, COPY_STEP);
    Pile *piles = backlog->piles[kind];
    const char *from = backlog->batch.bytes;
    for (size_t row = 0, start = 0, count = backlog->count; row < count; row++) {
        size_t part = (hashes[row] >> PART_SHIFT) % BACKLOG_PARTS,
               size = backlog->ends[row] - start;
        Pile *pile = &piles[part];
        if (pile->room < HEADER_MAX + size)
            add_chunk(backlog, pile, &backlog->shelves[part / SHELF_PARTS].arena,
                      HEADER_MAX + size);
        char *to = pile->at;
        size_t header_size = size < LONG_ROW ? 1 : HEADER_MAX;
        pile->at += header_size + size;
        pile->room -= header_size + size;
        prefetch(to + size + CACHE_LINE);
        *to = (char)size_min(size, LONG_ROW);
        store_u64(to + 1, size);
        for (size_t done = 0; done < size; done += COPY_STEP)
            memcpy(to + header_size + done, from + start + done, COPY_STEP);
        start += size;
    }
    backlog->count = backlog->batch.length = 0;
}

BacklogRows backlog_take(Backlog *backlog, size_t kind, size_t part) {
    Pile *pile = backlog->piles[kind] ? &backlog->piles[kind][part] : NULL;
    if (!pile || !pile->first)
        return (BacklogRows){0};
    pile->last->end = pile->at;
    BacklogRows rows = {pile->first, pile->first->rows};
    *pile = (Pile){0};
    return rows;
}

size_t backlog_read(BacklogRows *rows, const char **packed) {
    size_t count = 0;
    const char *at = rows->at;
    while (rows->chunk && count < BATCH_ROWS) {
        const char *end = rows->chunk->end;
        const char *next = rows->chunk->next ? (const char *)rows->chunk->next : end;
        for (; at < end && count < BATCH_ROWS; count++) {
            const char *ahead = at + 16 * (size_t)CACHE_LINE;
            prefetch(ahead < end ? ahead : next + (ahead - end));
            size_t size = (uint8_t)*at++;
            if (size == LONG_ROW) {
                size = load_u64(at);
                at += sizeof(uint64_t);
            }
            packed[count] = at;
            at += size;
        }
        if (at == end && (rows->chunk = rows->chunk->next))
            at = rows->chunk->rows;
    }
    rows->at = at;
    return count;
}

void backlog_release(Backlog *backlog, size_t part) {
    Shelf *shelf = &backlog->shelves[part / SHELF_PARTS];
    if (++shelf->taken_count == SHELF_PARTS)
        arena_free(&shelf->arena);
}

Arena backlog_renew(Backlog *backlog, size_t shelf) {
    Arena *arena = &backlog->shelves[shelf].arena, old = *arena;
    backlog->size -= arena_used(&old);
    *arena = (Arena){.budget = old.budget};
    return old;
}
