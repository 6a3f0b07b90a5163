/* The state holds the best rows so far, in order, each after its key and the first bytes of that.
 * Once there are enough, those bytes of the last turn most rows away without a look at the others.
 */
#include "expr/top_rows.h"

enum { STATE_CUTOFF, STATE_MOST, STATE_BEST, STATE_WIDTH };

typedef struct Candidate {
    Value prefix, key, row;
} Candidate;

enum { CANDIDATE_WIDTH = sizeof(Candidate) / sizeof(Value) };

static Candidate candidate_of(Value input) {
    Value key = input.items_[TOP_KEY];
    return (Candidate){value_long((int64_t)key_prefix(value_text(key))), key,
                       input.items_[TOP_ROW]};
}

static bool comes_before(const Candidate *a, const Candidate *b) {
    if (a->prefix.integer != b->prefix.integer)
        return (uint64_t)a->prefix.integer < (uint64_t)b->prefix.integer;
    return key_compare(value_text(a->key), value_text(b->key)) < 0;
}

static bool may_be_kept(const Value *state, Value prefix) {
    return value_is_null(state[STATE_CUTOFF]) ||
           (uint64_t)prefix.integer <= (uint64_t)state[STATE_CUTOFF].integer;
}

static void offer(Value *state, Value most, const Candidate *offered, Arena *arena) {
    Candidate *best = (Candidate *)state[STATE_BEST].items_;
    size_t count = state[STATE_BEST].length / CANDIDATE_WIDTH, at = count;
    while (at > 0 && comes_before(offered, &best[at - 1]))
        at--;
    if (at == (size_t)most.integer)
        return;
    if (count < (size_t)most.integer)
        ARENA_APPEND(arena, best, count, (Candidate){0});
    Candidate last = best[count - 1];
    if (at + 1 < count)
        memmove(best + at + 1, best + at, (count - 1 - at) * sizeof *best);
    best[at] = (Candidate){offered->prefix, value_copy_over(last.key, offered->key, arena),
                           value_copy_over(last.row, offered->row, arena)};
    state[STATE_MOST] = most;
    state[STATE_BEST] = value_tuple(&best->prefix, CANDIDATE_WIDTH * count);
    if (count == (size_t)most.integer)
        state[STATE_CUTOFF] = best[count - 1].prefix;
}

/* Each pass asks for the memory that the next one needs. */
static void add(const AggregateInput *input) {
    RowIndex rows[BATCH_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < input->count; row++) {
        const Value *state = &input->states[row][input->slot];
        if (!value_is_null(input->values[row]) &&
            may_be_kept(state, candidate_of(input->values[row]).prefix)) {
            rows[count++] = (RowIndex)row;
            value_prefetch(state[STATE_BEST]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        Value best = input->states[rows[i]][input->slot + STATE_BEST];
        if (best.length)
            value_prefetch(best.items_[best.length - 1]);
    }
    for (size_t i = 0; i < count; i++) {
        Value value = input->values[rows[i]];
        Candidate offered = candidate_of(value);
        offer(&input->states[rows[i]][input->slot], value.items_[TOP_COUNT], &offered,
              input->arena);
    }
}

static void merge(Value *into, const Value *from, Arena *arena) {
    const Candidate *best = (const Candidate *)from[STATE_BEST].items_;
    for (size_t i = 0;
         i < from[STATE_BEST].length / CANDIDATE_WIDTH && may_be_kept(into, best[i].prefix); i++)
        offer(into, from[STATE_MOST], &best[i], arena);
}

static Value finish(const Value *state, Arena *arena) {
    const Candidate *best = (const Candidate *)state[STATE_BEST].items_;
    size_t count = state[STATE_BEST].length / CANDIDATE_WIDTH;
    Value *rows = values_alloc(arena, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = best[i].row;
    return value_bag(rows, count);
}

const Aggregate top_rows = {STATE_WIDTH, false, add, merge, finish};
