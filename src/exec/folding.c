#include "exec/folding.h"

#include "data/compare.h"

#include <stdlib.h>

Folding *folding_new(const PlanNode *node, size_t key_count, Budget *budget) {
    Folding *folding = NEW(Folding);
    size_t *slots = folding->slots = NEW_ARRAY(size_t, node->fold_count + 1);
    slots[0] = key_count;
    for (size_t i = 0; i < node->fold_count; i++)
        slots[i + 1] = slots[i] + node->folds[i].aggregate->state_width;
    folding->node = node;
    folding->table = group_table_new(key_count, slots[node->fold_count] - key_count, budget);
    folding->arena.budget = budget;
    return folding;
}

void folding_free(Folding *folding) {
    if (!folding)
        return;
    group_table_free(&folding->table);
    arena_free(&folding->arena);
    free(folding->slots);
    free(folding);
}

static void add_values(Folding *folding, size_t input, const Batch *rows) {
    const PlanNode *node = folding->node;
    for (size_t i = 0; i < node->fold_count; i++) {
        const Fold *fold = &node->folds[i];
        if (fold->input == input)
            fold->aggregate->add(
                &(AggregateInput){folding->groups, folding->slots[i],
                                  rows->columns[folding->table.key_count + fold->value],
                                  rows->count, &folding->table.arena});
    }
}

/* `states` has one for each row, back to back. */
static void add_states(Folding *folding, const Value *states, size_t count) {
    GroupTable *table = &folding->table;
    for (size_t i = 0; i < folding->node->fold_count; i++) {
        const Aggregate *aggregate = folding->node->folds[i].aggregate;
        size_t slot = folding->slots[i], width = table->width - table->key_count;
        const Value *from = states + (slot - table->key_count);
        for (size_t row = 0; row < count; row++, from += width)
            aggregate->merge(folding->groups[row] + slot, from, &table->arena);
    }
}

static void find_groups(Folding *folding, const Batch *rows, uint64_t split) {
    batch_hash(rows, folding->table.key_count, folding->hashes);
    group_table_find(&folding->table, rows, folding->hashes, split, folding->groups);
}

void folding_add(Folding *folding, size_t kind, const Batch *rows, uint64_t split) {
    find_groups(folding, rows, split);
    if (kind != KIND_STATES) {
        add_values(folding, kind - 1, rows);
        return;
    }
    size_t first = folding->table.key_count, width = rows->width - first;
    Value *states = values_alloc(&folding->arena, rows->count * width);
    for (size_t row = 0; row < rows->count; row++)
        for (size_t i = 0; i < width; i++)
            states[row * width + i] = rows->columns[first + i][row];
    add_states(folding, states, rows->count);
    arena_reset(&folding->arena);
}

/* Of equal values, whether they are sure to be alike in every way. */
static inline bool is_same(Value a, Value b) {
    return a.tag_ == b.tag_ && a.length == b.length &&
           (type_is_word(a.type) || type_is_text(a.type));
}

static void keep_earliest_keys(Folding *folding, const Batch *rows) {
    GroupTable *table = &folding->table;
    for (size_t row = 0; row < rows->count; row++) {
        GroupEntry *entry = group_entry_of(folding->groups[row]);
        uint64_t split = folding->splits[row], first_split = entry->first_split;
        entry->first_split = size_min(split, first_split);
        for (size_t k = 0; k < table->key_count; k++)
            if (!is_same(entry->values[k], rows->columns[k][row]) && split < first_split &&
                first_split != UINT64_MAX)
                entry->values[k] = value_copy(rows->columns[k][row], &table->arena);
    }
}

static size_t column_count(const Folding *folding) {
    return folding->kind == KIND_STATES ? folding->table.key_count : folding->width;
}

void folding_settle(Folding *folding) {
    if (!folding->count)
        return;
    Batch rows = {folding->count, column_count(folding)};
    rows.columns = arena_alloc(&folding->arena, rows.width * sizeof(Value *));
    for (size_t i = 0; i < rows.width; i++)
        rows.columns[i] = folding->unpacked + i * BATCH_ROWS;
    find_groups(folding, &rows, UINT64_MAX);
    keep_earliest_keys(folding, &rows);
    if (folding->kind == KIND_STATES)
        add_states(folding, folding->unpacked + rows.width * BATCH_ROWS, rows.count);
    else
        add_values(folding, folding->kind - 1, &rows);
    folding->count = 0;
    arena_reset(&folding->arena);
}

static void begin_batch(Folding *folding, size_t kind) {
    const PlanNode *node = folding->node;
    folding->kind = kind;
    folding->width = kind == KIND_STATES ? folding->table.width
                                         : folding->table.key_count +
                                               node->inputs[kind - 1].exprs.count - node->key_count;
    folding->unpacked = values_alloc(&folding->arena, folding->width * BATCH_ROWS);
}

inline const char *folding_take(Folding *folding, size_t kind, const char *packed, uint64_t split) {
    if (!folding->count)
        begin_batch(folding, kind);
    size_t row = folding->count++, columns = column_count(folding);
    size_t rest = folding->width - columns;
    Value *unpacked = folding->unpacked, *state = unpacked + columns * BATCH_ROWS + row * rest;
    folding->splits[row] = split;
    for (size_t i = 0; i < columns; i++)
        unpacked[i * BATCH_ROWS + row] = packed_read(&packed, &folding->arena);
    for (size_t i = 0; i < rest; i++)
        state[i] = packed_read(&packed, &folding->arena);
    if (folding->count == BATCH_ROWS)
        folding_settle(folding);
    return packed;
}

void folding_take_part(Folding *folding, Backlog *backlog, size_t part) {
    for (size_t kind = 0; kind < backlog->kind_count; kind++) {
        const PileChunk *chunk = backlog_chunks(backlog, kind, part);
        if (!chunk)
            continue;
        for (uint64_t split = 0; chunk; chunk = chunk->next) {
            for (const char *at = chunk->rows.bytes; at < text_end(chunk->rows);) {
                prefetch(at + 8 * (size_t)CACHE_LINE);
                at = pile_row_values(at, &split);
                at = folding_take(folding, kind, at, split);
            }
        }
        folding_settle(folding);
        backlog_clear(backlog, kind, part);
    }
}

void folding_read(Folding *folding, size_t first, BatchStore *out) {
    const PlanNode *node = folding->node;
    const GroupTable *table = &folding->table;
    GroupEntry *const *entries = table->entries + first;
    size_t count = out->batch.count = size_min(BATCH_ROWS, table->count - first);
    arena_reset(&folding->arena);
    for (size_t i = 0; i < out->used_count; i++) {
        size_t column = out->used[i], fold = column - table->key_count;
        Value *values = out->columns[column];
        if (column < table->key_count || node->gives_states)
            for (size_t row = 0; row < count; row++)
                values[row] = entries[row]->values[column];
        else
            for (size_t row = 0; row < count; row++)
                values[row] = node->folds[fold].aggregate->finish(
                    entries[row]->values + folding->slots[fold], &folding->arena);
    }
}
