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

static void keep_earliest_keys(Folding *folding, const Batch *rows, const Value *splits) {
    GroupTable *table = &folding->table;
    for (size_t row = 0; row < rows->count; row++) {
        GroupEntry *entry = group_entry_of(folding->groups[row]);
        uint64_t split = (uint64_t)splits[row].integer, first_split = entry->first_split;
        entry->first_split = size_min(split, first_split);
        for (size_t k = 0; k < table->key_count; k++)
            if (!is_same(entry->values[k], rows->columns[k][row]) && split < first_split &&
                first_split != UINT64_MAX)
                entry->values[k] = value_copy(rows->columns[k][row], &table->arena);
    }
}

static Value *unpack_column(Folding *folding, const char **rows, size_t count) {
    Value *column = values_alloc(&folding->arena, count);
    packed_read_column(rows, count, column, 1, &folding->arena);
    return column;
}

void folding_add_packed(Folding *folding, size_t kind, const char **rows, size_t count) {
    const PlanNode *node = folding->node;
    const GroupTable *table = &folding->table;
    Batch batch = {count, table->key_count};
    if (kind != KIND_STATES)
        batch.width += node->inputs[kind - 1].exprs.count - node->key_count;
    const Value *splits = unpack_column(folding, rows, count);
    batch.columns = arena_alloc(&folding->arena, batch.width * sizeof(Value *));
    for (size_t i = 0; i < batch.width; i++)
        batch.columns[i] = unpack_column(folding, rows, count);
    find_groups(folding, &batch, UINT64_MAX);
    keep_earliest_keys(folding, &batch, splits);
    if (kind == KIND_STATES) {
        size_t width = table->width - table->key_count;
        Value *states = values_alloc(&folding->arena, count * width);
        for (size_t i = 0; i < width; i++)
            packed_read_column(rows, count, states + i, width, &folding->arena);
        add_states(folding, states, count);
    } else {
        add_values(folding, kind - 1, &batch);
    }
    arena_reset(&folding->arena);
}

void folding_take_part(Folding *folding, Backlog *backlog, size_t part) {
    const char *packed[BATCH_ROWS];
    for (size_t kind = 0; kind < backlog->kind_count; kind++)
        for (BacklogRows rows = backlog_take(backlog, kind, part); rows.chunk;)
            folding_add_packed(folding, kind, packed, backlog_read(&rows, packed));
}

void folding_read(Folding *folding, size_t first, BatchStore *out) {
    const PlanNode *node = folding->node;
    const GroupTable *table = &folding->table;
    GroupEntry *const *entries = table->entries + first;
    size_t count = out->batch.count = size_min(out->capacity, table->count - first);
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
