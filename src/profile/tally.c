#include "profile/tally.h"

#include "data/compare.h"
#include "data/number.h"

/* The first holds the bytes of a Counts, which are not aligned once they have been spilled. */
enum {
    STATE_COUNTS,
    STATE_MIN,
    STATE_MAX,
    STATE_COMMONEST,
    STATE_WIDTH = STATE_COMMONEST + COMMONEST_MAX
};

double value_measure(Value value) {
    double number = NAN;
    if (type_is_big(value.type))
        number_parse_double(value_text(value), &number);
    return type_is_text(value.type)   ? value.length
           : type_is_real(value.type) ? value.real
           : type_is_big(value.type)  ? number
                                      : (double)value.integer;
}

static Counts *counts_of(Value *state, Arena *arena) {
    if (value_is_null(state[STATE_COUNTS]))
        state[STATE_COUNTS] =
            value_bytearray((Text){arena_zeroed(arena, sizeof(Counts)), sizeof(Counts)});
    return (Counts *)state[STATE_COUNTS].bytes;
}

static void widen_range(Value *state, Value value, Arena *arena) {
    if (value_is_null(value) || (type_is_real(value.type) && isnan(value.real)))
        return;
    bool is_first = value_is_null(state[STATE_MIN]);
    if (is_first || value_compare(value, state[STATE_MIN]) < 0)
        state[STATE_MIN] = value_copy_over(state[STATE_MIN], value, arena);
    if (is_first || value_compare(value, state[STATE_MAX]) > 0)
        state[STATE_MAX] = value_copy_over(state[STATE_MAX], value, arena);
}

static void offer_as_common(Value *state, Counts *counts, Value value, uint64_t count,
                            Arena *arena) {
    Value *values = &state[STATE_COMMONEST];
    size_t at = COMMONEST_MAX;
    while (at && (count > counts->commonest[at - 1] ||
                  (count == counts->commonest[at - 1] && value_compare(value, values[at - 1]) < 0)))
        at--;
    if (at == COMMONEST_MAX)
        return;
    Value dropped = values[COMMONEST_MAX - 1];
    for (size_t i = COMMONEST_MAX - 1; i > at; i--) {
        values[i] = values[i - 1];
        counts->commonest[i] = counts->commonest[i - 1];
    }
    values[at] = value_copy_over(dropped, value, arena);
    counts->commonest[at] = count;
}

static void add(const AggregateInput *input) {
    for (size_t row = 0; row < input->count; row++) {
        Value *state = &input->states[row][input->slot];
        Items pair = value_items(input->values[row], NULL);
        Value value = pair.at[0];
        uint64_t count = (uint64_t)pair.at[1].integer;
        Counts *counts = counts_of(state, input->arena);
        counts->total += count;
        counts->distinct++;
        histogram_add(&counts->histogram, value_measure(value),
                      !type_is_real(value.type) && value.type != TYPE_BIGDECIMAL, count);
        widen_range(state, value, input->arena);
        offer_as_common(state, counts, value, count, input->arena);
    }
}

static void merge(Value *into, const Value *from, Arena *arena) {
    Counts *counts = counts_of(into, arena), other;
    memcpy(&other, from[STATE_COUNTS].bytes, sizeof other);
    counts->total += other.total;
    counts->distinct += other.distinct;
    histogram_merge(&counts->histogram, &other.histogram);
    widen_range(into, from[STATE_MIN], arena);
    widen_range(into, from[STATE_MAX], arena);
    for (size_t i = 0; i < COMMONEST_MAX && other.commonest[i]; i++)
        offer_as_common(into, counts, from[STATE_COMMONEST + i], other.commonest[i], arena);
}

static Value finish(const Value *state, Arena *arena) {
    return value_tuple(state, STATE_WIDTH);
}

const Aggregate tally_aggregate = {STATE_WIDTH, false, add, merge, finish};

Tally *tally_of(Value folded, Arena *arena) {
    const Value *state = value_items(folded, arena).at;
    Tally *tally = ARENA_NEW(arena, Tally);
    memcpy(&tally->counts, state[STATE_COUNTS].bytes, sizeof tally->counts);
    tally->min = value_copy(state[STATE_MIN], arena);
    tally->max = value_copy(state[STATE_MAX], arena);
    for (size_t i = 0; i < COMMONEST_MAX; i++)
        tally->commonest[i] = value_copy(state[STATE_COMMONEST + i], arena);
    return tally;
}
