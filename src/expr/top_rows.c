/* The state holds the best rows so far, in order, each after its key. Once there are enough it also
 * holds the start of the last key, which turns most rows away without a look at the others. */
#include "expr/top_rows.h"

#include "base/prefetch.h"

enum { STATE_CUTOFF, STATE_MOST, STATE_BEST, STATE_WIDTH };

typedef struct Candidate {
    Value key, row;
} Candidate;

static bool may_be_kept(const Value *state, Value key) {
    return value_is_null(state[STATE_CUTOFF]) ||
           key_prefix(value_text(key)) <= (uint64_t)state[STATE_CUTOFF].integer;
}

static void offer(Value *state, Value most, Candidate offered, Arena *arena) {
    Text key = value_text(offered.key);

    Candidate *best = (Candidate *)state[STATE_BEST].items_;
    size_t count = state[STATE_BEST].length / 2, at = count;
    while (at > 0 && key_compare(key, value_text(best[at - 1].key)) < 0)
        at--;
    if (at == (size_t)most.integer)
        return;
    if (count < (size_t)most.integer)
        ARENA_APPEND(arena, best, count, (Candidate){0});
    Candidate kept = best[count - 1];
    for (size_t i = count - 1; i > at; i--)
        best[i] = best[i - 1];
    best[at] = (Candidate){value_copy_over(kept.key, offered.key, arena),
                           value_copy_over(kept.row, offered.row, arena)};
    state[STATE_MOST] = most;
    state[STATE_BEST] = value_tuple(&best->key, 2 * count);
    if (count == (size_t)most.integer)
        state[STATE_CUTOFF] = value_long((int64_t)key_prefix(value_text(best[count - 1].key)));
}

/* Each pass asks for the memory that the next one needs. */
static void add(const AggregateInput *input) {
    RowIndex rows[BATCH_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < input->count; row++) {
        const Value *state = &input->states[row][input->slot];
        if (!value_is_null(input->values[row]) &&
            may_be_kept(state, input->values[row].items_[TOP_KEY])) {
            rows[count++] = (RowIndex)row;
            prefetch(state[STATE_BEST].items_);
        }
    }
    for (size_t i = 0; i < count; i++) {
        Value best = input->states[rows[i]][input->slot + STATE_BEST];
        for (size_t item = best.length - size_min(best.length, 2); item < best.length; item++)
            prefetch(best.items_[item].bytes);
    }
    for (size_t i = 0; i < count; i++) {
        const Value *parts = input->values[rows[i]].items_;
        offer(&input->states[rows[i]][input->slot], parts[TOP_COUNT],
              (Candidate){parts[TOP_KEY], parts[TOP_ROW]}, input->arena);
    }
}

static void merge(Value *into, const Value *from, Arena *arena) {
    const Candidate *best = (const Candidate *)from[STATE_BEST].items_;
    for (size_t i = 0; i < from[STATE_BEST].length / 2; i++)
        offer(into, from[STATE_MOST], best[i], arena);
}

static Value finish(const Value *state, Arena *arena) {
    const Candidate *best = (const Candidate *)state[STATE_BEST].items_;
    size_t count = state[STATE_BEST].length / 2;
    Value *rows = values_alloc(arena, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = best[i].row;
    return value_bag(rows, count);
}

const Aggregate top_rows = {STATE_WIDTH, false, add, merge, finish};
