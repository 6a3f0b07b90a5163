/* The state is a bag of the best inputs so far, in order, and once that is full, the start of the
 * last one's key, which turns most rows away without a look at the bag. */
#include "expr/top_rows.h"

enum { STATE_BEST, STATE_CUTOFF, STATE_WIDTH };

static Text key_of(Value input) {
    return value_text(input.items_[TOP_KEY]);
}

static void offer(Value *state, Value input, Arena *arena) {
    if (!value_is_null(state[STATE_CUTOFF]) &&
        key_prefix(key_of(input)) > (uint64_t)state[STATE_CUTOFF].integer)
        return;
    size_t most = (size_t)input.items_[TOP_COUNT].integer, count = state[STATE_BEST].length,
           at = count;
    Value *best = (Value *)state[STATE_BEST].items_;
    while (at > 0 && key_compare(key_of(input), key_of(best[at - 1])) < 0)
        at--;
    if (at == most)
        return;
    if (count < most)
        ARENA_APPEND(arena, best, count, value_null());
    memmove(&best[at + 1], &best[at], (count - 1 - at) * sizeof(Value));
    best[at] = value_copy(input, arena);
    state[STATE_BEST] = value_bag(best, count);
    if (count == most)
        state[STATE_CUTOFF] = value_long((int64_t)key_prefix(key_of(best[count - 1])));
}

static void add(const AggregateInput *input) {
    for (size_t i = 0; i < input->count; i++)
        if (!value_is_null(input->values[i]))
            offer(&input->states[i][input->slot], input->values[i], input->arena);
}

static void merge(Value *into, const Value *from, Arena *arena) {
    for (size_t i = 0; i < from[STATE_BEST].length; i++)
        offer(into, from[STATE_BEST].items_[i], arena);
}

static Value finish(const Value *state, Arena *arena) {
    Items best = value_items(state[STATE_BEST], arena);
    Value *rows = values_alloc(arena, best.count);
    for (size_t i = 0; i < best.count; i++)
        rows[i] = best.at[i].items_[TOP_ROW];
    return value_bag(rows, best.count);
}

const Aggregate top_rows = {STATE_WIDTH, false, add, merge, finish};
