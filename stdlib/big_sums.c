/* A sum is in two parts. Short addends go to one that is 64 bits of digits and a scale, while they
 * fit. The first addend, which gives the type, and any others go to a big number. */
#include "stdlib/big_sums.h"

#include "data/bignum.h"
#include "data/fixed.h"

enum { SUM_BIG, SUM_DIGITS, SUM_SCALE, SUM_COUNT, SUM_WIDTH };

enum { DECIMAL128_DIGITS = 34 };

static Fixed short_part(const Value *state) {
    return (Fixed){state[SUM_DIGITS].integer, (int)state[SUM_SCALE].integer};
}

static inline bool add_short(Value *state, Fixed addend) {
    Fixed sum = short_part(state);
    if (sum.scale == addend.scale)
        sum.digits += addend.digits;
    else
        fixed_arithmetic('+', &sum, &addend, 0);
    if (sum.digits != (int64_t)sum.digits)
        return false;
    state[SUM_DIGITS] = value_long((int64_t)sum.digits);
    state[SUM_SCALE] = value_int(sum.scale);
    return true;
}

static void add_big(Value *state, Value addend, Arena *arena) {
    Value *sum = &state[SUM_BIG];
    *sum = value_is_null(*sum) ? value_copy(addend, arena)
                               : bignum_arithmetic('+', *sum, addend, arena);
}

static void add_number(Value *state, Value addend, int64_t count, Arena *arena) {
    Fixed number;
    if (value_is_null(state[SUM_BIG]) || !fixed_parse_short(value_text(addend), &number) ||
        !add_short(state, number))
        add_big(state, addend, arena);
    state[SUM_COUNT] = value_long(state[SUM_COUNT].integer + count);
}

static void add(const AggregateInput *input) {
    for (size_t i = 0; i < input->count; i++)
        if (!value_is_null(input->values[i]))
            add_number(&input->states[i][input->slot], input->values[i], 1, input->arena);
}

static Value short_part_as_text(const Value *state, char *text) {
    return value_of_text(state[SUM_BIG].type,
                         text_between(text, fixed_put(text, short_part(state))));
}

static void merge(Value *into, const Value *from, Arena *arena) {
    if (value_is_null(from[SUM_BIG]))
        return;
    add_number(into, from[SUM_BIG], from[SUM_COUNT].integer, arena);
    char text[FIXED_ROOM];
    if (!value_is_null(from[SUM_DIGITS]) && !add_short(into, short_part(from)))
        add_big(into, short_part_as_text(from, text), arena);
}

static Value sum_finish(const Value *state, Arena *arena) {
    char text[FIXED_ROOM];
    return value_is_null(state[SUM_DIGITS])
               ? state[SUM_BIG]
               : bignum_arithmetic('+', state[SUM_BIG], short_part_as_text(state, text), arena);
}

/* Pig divides to 34 digits, with no more zeros at the end than the sum has. */
static Value average_finish(const Value *state, Arena *arena) {
    if (value_is_null(state[SUM_BIG]))
        return value_null();
    Decimal quotient, divisor;
    decimal_of(&quotient, sum_finish(state, arena));
    decimal_of(&divisor, state[SUM_COUNT]);
    int64_t scale = quotient.scale;
    int64_t spare = DECIMAL128_DIGITS + 1 + decimal_precision(&divisor);
    decimal_divide(&quotient, &divisor, scale + spare, ROUND_TOWARD_ZERO);
    mpz_set_ui(divisor.unscaled, 1);
    int64_t excess = decimal_precision(&quotient) - DECIMAL128_DIGITS;
    if (excess > 0)
        decimal_divide(&quotient, &divisor, quotient.scale - excess, ROUND_HALF_UP);
    decimal_strip_zeros(&quotient, scale);
    Value average = decimal_to_value(&quotient, TYPE_BIGDECIMAL, arena);
    decimal_clear(&quotient);
    decimal_clear(&divisor);
    return average;
}

const Aggregate big_sum = {SUM_WIDTH, false, add, merge, sum_finish};
const Aggregate big_average = {SUM_WIDTH, false, add, merge, average_finish};
