#include "exec/backlog.h"

#include <stdlib.h>

/* A chunk is a share of those before it, so that little is left empty. */
enum { CHUNK_SIZE_MIN = 256, CHUNK_SIZE_MAX = 128 << 10, CHUNK_SHARE = 3 };

void backlog_init(Backlog *backlog, size_t kind_count, Budget *budget) {
    *backlog = (Backlog){NEW_ARRAY(Pile *, kind_count), kind_count, .budget = budget};
}

void backlog_free(Backlog *backlog) {
    for (size_t kind = 0; kind < backlog->kind_count; kind++) {
        for (size_t part = 0; backlog->piles[kind] && part < BACKLOG_PARTS; part++)
            backlog_clear(backlog, kind, part);
        free(backlog->piles[kind]);
    }
    free(backlog->piles);
}

Pile *backlog_piles(Backlog *backlog, size_t kind) {
    if (!backlog->piles[kind]) {
        backlog->piles[kind] = NEW_ARRAY(Pile, BACKLOG_PARTS);
        for (size_t part = 0; part < BACKLOG_PARTS; part++)
            backlog->piles[kind][part].open.budget = backlog->budget;
    }
    return backlog->piles[kind];
}

static void close_chunk(Backlog *backlog, Pile *pile) {
    _Static_assert(sizeof(PileChunk) >= PACKED_PADDING, "a chunk pads its rows");
    Buffer *open = &pile->open;
    if (!open->length) {
        buffer_free(open);
        return;
    }
    size_t gap = -open->length % _Alignof(PileChunk);
    PileChunk *chunk = (PileChunk *)(buffer_reserve(open, gap + sizeof *chunk) + gap);
    *chunk = (PileChunk){buffer_text(open)};
    *(pile->last ? &pile->last->next : &pile->first) = chunk;
    pile->last = chunk;
    pile->size += open->capacity;
    backlog->size += open->capacity;
    *open = (Buffer){.budget = open->budget};
}

void backlog_extend(Backlog *backlog, Pile *pile, size_t row_size) {
    close_chunk(backlog, pile);
    buffer_grow(&pile->open,
                size_min(CHUNK_SIZE_MIN + pile->size / CHUNK_SHARE + 4 * row_size, CHUNK_SIZE_MAX));
}

size_t backlog_part_size(const Backlog *backlog, size_t part) {
    size_t size = 0;
    for (size_t kind = 0; kind < backlog->kind_count; kind++)
        size += backlog->piles[kind] ? backlog->piles[kind][part].size : 0;
    return size;
}

const PileChunk *backlog_chunks(Backlog *backlog, size_t kind, size_t part) {
    if (!backlog->piles[kind])
        return NULL;
    close_chunk(backlog, &backlog->piles[kind][part]);
    return backlog->piles[kind][part].first;
}

void backlog_clear(Backlog *backlog, size_t kind, size_t part) {
    Pile *pile = &backlog->piles[kind][part];
    buffer_free(&pile->open);
    for (PileChunk *chunk = pile->first, *next; chunk; chunk = next) {
        next = chunk->next;
        budget_release(backlog->budget, (char *)chunk->rows.bytes);
    }
    if (pile->size)
        backlog->size -= pile->size;
    *pile = (Pile){pile->open};
}
