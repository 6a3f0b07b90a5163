/* The state is a bag of the best inputs so far, in order. */
#include "expr/top_rows.h"

enum { PART_COUNT, PART_KEY, PART_ROW };

static Text key_of(Value input) {
    return value_text(input.items_[PART_KEY]);
}

static void offer(Value *state, Value input, Arena *arena) {
    size_t most = (size_t)input.items_[PART_COUNT].integer, count = state->length, at = count;
    Value *best = (Value *)state->items_;
    while (at > 0 && key_compare(key_of(input), key_of(best[at - 1])) < 0)
        at--;
    if (at == most)
        return;
    if (count < most)
        ARENA_APPEND(arena, best, count, value_null());
    memmove(&best[at + 1], &best[at], (count - 1 - at) * sizeof(Value));
    best[at] = value_copy(input, arena);
    *state = value_bag(best, count);
}

static void add(const AggregateInput *input) {
    for (size_t i = 0; i < input->count; i++)
        if (!value_is_null(input->values[i]))
            offer(&input->states[i][input->slot], input->values[i], input->arena);
}

static void merge(Value *into, const Value *from, Arena *arena) {
    for (size_t i = 0; i < from->length; i++)
        offer(into, from->items_[i], arena);
}

static Value finish(const Value *state, Arena *arena) {
    Value *rows = values_alloc(arena, state->length);
    for (size_t i = 0; i < state->length; i++)
        rows[i] = state->items_[i].items_[PART_ROW];
    return value_bag(rows, state->length);
}

const Aggregate top_rows = {1, false, add, merge, finish};
