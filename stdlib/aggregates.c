/* The aggregates. After GROUP they run as the rows go by, and no bag is built. */
#include "data/compare.h"
#include "expr/arithmetic.h"
#include "stdlib/big_sums.h"
#include "stdlib/library.h"

static void count_add(const AggregateInput *input) {
    Value *const *states = input->states;
    for (size_t i = 0, slot = input->slot; i < input->count; i++) {
        states[i][slot].type = TYPE_LONG;
        states[i][slot].integer += !value_is_null(input->values[i]);
    }
}

static Value count_finish(const Value *state, Arena *arena) {
    return value_long(state->integer);
}

static inline void add_to_sum(Value *sum, Value addend) {
    if (type_is_integer(addend.type))
        *sum = integer_arithmetic('+', TYPE_LONG, sum->integer, addend.integer);
    else if (type_is_real(addend.type))
        *sum = real_arithmetic('+', TYPE_DOUBLE, sum->real, addend.real);
}

static void sum_add(const AggregateInput *input) {
    for (size_t i = 0; i < input->count; i++)
        add_to_sum(&input->states[i][input->slot], input->values[i]);
}

static void sum_merge(Value *into, const Value *from, Arena *arena) {
    add_to_sum(into, *from);
}

static Value state_itself(const Value *state, Arena *arena) {
    return *state;
}

/* The state is a sum, then a count. */
static void average_add(const AggregateInput *input) {
    AggregateInput counting = *input;
    counting.slot++;
    sum_add(input);
    count_add(&counting);
}

static void average_merge(Value *into, const Value *from, Arena *arena) {
    add_to_sum(&into[0], from[0]);
    add_to_sum(&into[1], from[1]);
}

static Value average_finish(const Value *state, Arena *arena) {
    Value sum = state[0], count = state[1];
    if (value_is_null(sum))
        return sum;

    return value_double((sum.type == TYPE_LONG ? (double)sum.integer : sum.real) /
                        (double)count.integer);
}

static bool is_nan(Value value) {
    return type_is_real(value.type) && isnan(value.real);
}

/* `sign` is 1 for the greatest and -1 for the least. NaN wins either way, as in Java. */
static inline void keep_extreme(Value *best, Value value, int sign, Arena *arena) {
    if (value_is_null(value) || is_nan(*best))
        return;
    if (value_is_null(*best) || sign * value_compare(value, *best) > 0 || is_nan(value))
        *best = type_is_word(value.type) ? value : value_copy_over(*best, value, arena);
}

static void min_add(const AggregateInput *input) {
    for (size_t i = 0; i < input->count; i++)
        keep_extreme(&input->states[i][input->slot], input->values[i], -1, input->arena);
}

static void max_add(const AggregateInput *input) {
    for (size_t i = 0; i < input->count; i++)
        keep_extreme(&input->states[i][input->slot], input->values[i], 1, input->arena);
}

static void min_merge(Value *into, const Value *from, Arena *arena) {
    keep_extreme(into, *from, -1, arena);
}

static void max_merge(Value *into, const Value *from, Arena *arena) {
    keep_extreme(into, *from, 1, arena);
}

static const Aggregate count = {1, false, count_add, sum_merge, count_finish};
static const Aggregate count_star = {1, true, count_add, sum_merge, count_finish};
static const Aggregate sum = {1, false, sum_add, sum_merge, state_itself};
static const Aggregate average = {2, false, average_add, average_merge, average_finish};
static const Aggregate least = {1, false, min_add, min_merge, state_itself};
static const Aggregate greatest = {1, false, max_add, max_merge, state_itself};

/* Double comes first, since that is what an untyped field is taken for. */
#define EXTREME_OVERLOADS(extreme)                                                                 \
    OVERLOADS({"({(double)}) -> double", .aggregate = (extreme)},                                  \
              {"({(int)}) -> int", .aggregate = (extreme)},                                        \
              {"({(long)}) -> long", .aggregate = (extreme)},                                      \
              {"({(float)}) -> float", .aggregate = (extreme)},                                    \
              {"({(biginteger)}) -> biginteger", .aggregate = (extreme)},                          \
              {"({(bigdecimal)}) -> bigdecimal", .aggregate = (extreme)},                          \
              {"({(datetime)}) -> datetime", .aggregate = (extreme)},                              \
              {"({(chararray)}) -> chararray", .aggregate = (extreme)})

/* The classes that Pig chooses among for an aggregate, which a script may also name. */
#define TYPED(function_name, general_name, kind, from, to, argument, example_result)               \
    {                                                                                              \
        .name = function_name,                                                                     \
        .overloads = OVERLOADS({"({(" from ")}) -> " to, .aggregate = &(kind)}),                   \
        .doc = general_name ", for " from " values.",                                              \
        .example = function_name "({(" argument ")})", .result = (example_result)                  \
    }

#define TYPED_EXTREMES(prefix, type, argument, example_result)                                     \
    TYPED(prefix "Max", "MAX", greatest, type, type, argument, example_result),                    \
        TYPED(prefix "Min", "MIN", least, type, type, argument, example_result)

static const Function typed_functions[] = {
    TYPED("IntAvg", "AVG", average, "int", "double", "2", "2.0"),
    TYPED("IntSum", "SUM", sum, "int", "long", "2", "2"),
    TYPED_EXTREMES("Int", "int", "2", "2"),
    TYPED("LongAvg", "AVG", average, "long", "double", "2L", "2.0"),
    TYPED("LongSum", "SUM", sum, "long", "long", "2L", "2"),
    TYPED_EXTREMES("Long", "long", "2L", "2"),
    TYPED("FloatAvg", "AVG", average, "float", "double", "2.5F", "2.5"),
    TYPED("FloatSum", "SUM", sum, "float", "double", "2.5F", "2.5"),
    TYPED_EXTREMES("Float", "float", "2.5F", "2.5"),
    TYPED("DoubleAvg", "AVG", average, "double", "double", "2.5", "2.5"),
    TYPED("DoubleSum", "SUM", sum, "double", "double", "2.5", "2.5"),
    TYPED_EXTREMES("Double", "double", "2.5", "2.5"),
    TYPED("BigIntegerAvg", "AVG", big_average, "biginteger", "bigdecimal", "2BI", "2"),
    TYPED("BigIntegerSum", "SUM", big_sum, "biginteger", "biginteger", "2BI", "2"),
    TYPED_EXTREMES("BigInteger", "biginteger", "2BI", "2"),
    TYPED("BigDecimalAvg", "AVG", big_average, "bigdecimal", "bigdecimal", "2.5BD", "2.5"),
    TYPED("BigDecimalSum", "SUM", big_sum, "bigdecimal", "bigdecimal", "2.5BD", "2.5"),
    TYPED_EXTREMES("BigDecimal", "bigdecimal", "2.5BD", "2.5"),
    TYPED_EXTREMES("String", "chararray", "'fig'", "fig"),
    TYPED_EXTREMES("DateTime", "datetime", "ToDate(0L)", "1970-01-01T00:00:00.000Z"),
};

static const Function functions[] = {
    {.name = "AVG",
     .overloads = OVERLOADS({"({(double)}) -> double", .aggregate = &average},
                            {"({(int)}) -> double", .aggregate = &average},
                            {"({(long)}) -> double", .aggregate = &average},
                            {"({(biginteger)}) -> bigdecimal", .aggregate = &big_average},
                            {"({(bigdecimal)}) -> bigdecimal", .aggregate = &big_average}),
     .doc = "The mean of the values that are not null, or null if there are none.",
     .example = "AVG({(1), (2)})",
     .result = "1.5"},
    {.name = "COUNT",
     .overloads = OVERLOADS({"({}) -> long", .aggregate = &count}),
     .doc = "The number of tuples whose first field is not null.",
     .example = "COUNT({(1), (null)})",
     .result = "1"},
    {.name = "COUNT_STAR",
     .overloads = OVERLOADS({"({}) -> long", .aggregate = &count_star}),
     .doc = "The number of tuples.",
     .example = "COUNT_STAR({(1), (null)})",
     .result = "2"},
    {.name = "MAX",
     .overloads = EXTREME_OVERLOADS(&greatest),
     .doc = "The greatest value that is not null, or null if there is none.",
     .example = "MAX({('fig'), ('plum')})",
     .result = "plum"},
    {.name = "MIN",
     .overloads = EXTREME_OVERLOADS(&least),
     .doc = "The least value that is not null, or null if there is none.",
     .example = "MIN({(3), (-2)})",
     .result = "-2"},
    {.name = "SUM",
     .overloads = OVERLOADS({"({(double)}) -> double", .aggregate = &sum},
                            {"({(int)}) -> long", .aggregate = &sum},
                            {"({(long)}) -> long", .aggregate = &sum},
                            {"({(biginteger)}) -> biginteger", .aggregate = &big_sum},
                            {"({(bigdecimal)}) -> bigdecimal", .aggregate = &big_sum}),
     .doc = "The sum of the values that are not null, or null if there are none.",
     .example = "SUM({(3), (4)})",
     .result = "7"},
};

const Family aggregate_family = FAMILY("Aggregates", functions);
const Family typed_aggregate_family = FAMILY("Aggregates of one type", typed_functions);
