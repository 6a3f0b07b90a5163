#include "exec/join_table.h"

/* A small table is kept sparse, since there a mispredicted branch costs more than a lookup. */
enum { SPARSE_HEADS_MAX = 1 << 15 };

void held_rows_add(HeldRows *rows, Buffer *chunk, size_t row_count) {
    if (!row_count)
        return;
    char *bytes = arena_alloc(&rows->arena, chunk->length + PACKED_PADDING);
    memcpy(bytes, chunk->bytes, chunk->length);
    ARENA_APPEND(&rows->arena, rows->chunks, rows->chunk_count,
                 (HeldChunk){(HeldRow *)bytes, (HeldRow *)(bytes + chunk->length)});
    rows->row_count += row_count;
    chunk->length = 0;
}

void held_rows_free(HeldRows *rows) {
    arena_free(&rows->arena);
    *rows = (HeldRows){rows->arena};
}

JoinTable join_table_new(size_t row_count, Budget *budget) {
    size_t wanted = size_max(row_count, size_min(8 * row_count, SPARSE_HEADS_MAX));
    size_t count = (size_t)1 << (64 - __builtin_clzll(wanted | 1));
    return (JoinTable){budget_zeroed(budget, count * sizeof(Tagged)), count - 1};
}

/* Backwards, so that a chain lists a chunk's rows in input order. */
void join_table_link(JoinTable table, HeldChunk chunk) {
    HeldRow *rows[BATCH_ROWS];
    size_t count = 0;
    for (HeldRow *row = chunk.first; row < chunk.end; row = held_row_after(row)) {
        prefetch(&table.heads[row->link & table.mask]);
        rows[count++] = row;
    }
    while (count--) {
        HeldRow *row = rows[count];
        uint64_t hash = row->link;
        Tagged head = join_table_head(table, hash), own = (uintptr_t)row | join_table_bit(hash);
        while (!atomic_compare_exchange_weak_explicit(&table.heads[hash & table.mask], &head,
                                                      own | tagged_tag(head), memory_order_relaxed,
                                                      memory_order_relaxed))
            continue;
        row->link = head;
    }
}
