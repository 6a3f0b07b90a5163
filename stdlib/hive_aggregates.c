/* Those of HiveQL's aggregates that differ from Pig's, and the steps before and after them. */
#include "data/compare.h"
#include "data/fixed.h"
#include "stdlib/hive.h"
#include "stdlib/quantiles.h"

/* Decimals are added up as their digits, which are a long, or 16 bytes where that is too short.
 * The sum may pass 128 bits on its way, so the state counts how often that has wrapped. */
enum { SUM_LOW, SUM_HIGH, SUM_WRAPS, SUM_WIDTH };

/* A decimal and its scale. */
static Value digits_of(Call *call, const Value *args) {
    Fixed number;
    int scale = (int)args[1].integer;
    if (!fixed_of(args[0], scale, &number) || !fixed_rescale(&number, scale, FIXED_DOWN))
        return call_warn(call, "got a value too large for its decimal type", args[0]);
    if (number.digits == (int64_t)number.digits)
        return value_long((int64_t)number.digits);
    size_t size = sizeof number.digits;
    return value_bytearray((Text){arena_copy(call->arena, &number.digits, size), size});
}

static __int128_t sum_of(const Value *state) {
    return (__int128_t)((__uint128_t)state[SUM_HIGH].integer << 64 |
                        (uint64_t)state[SUM_LOW].integer);
}

static void add_digits(Value *state, __int128_t addend, int64_t wraps) {
    __int128_t sum;
    if (__builtin_add_overflow(sum_of(state), addend, &sum))
        wraps += addend < 0 ? -1 : 1;
    state[SUM_LOW] = value_long((int64_t)sum);
    state[SUM_HIGH] = value_long((int64_t)(sum >> 64));
    state[SUM_WRAPS] = value_long(state[SUM_WRAPS].integer + wraps);
}

static void sum_add(const AggregateInput *input) {
    for (size_t i = 0; i < input->count; i++) {
        Value value = input->values[i];
        __int128_t addend = value.integer;
        if (value.type == TYPE_BYTEARRAY)
            memcpy(&addend, value.bytes, sizeof addend);
        if (!value_is_null(value))
            add_digits(&input->states[i][input->slot], addend, 0);
    }
}

static void sum_merge(Value *into, const Value *from, Arena *arena) {
    if (!value_is_null(from[SUM_LOW]))
        add_digits(into, sum_of(from), from[SUM_WRAPS].integer);
}

/* A sum of more than 38 digits stays too large for whatever uses it, which then warns. */
static Value sum_finish(const Value *state, Arena *arena) {
    if (value_is_null(state[SUM_LOW]))
        return value_null();
    Value sum = fixed_value((Fixed){sum_of(state)}, FIXED_DIGITS_MAX, 0, arena);
    return state[SUM_WRAPS].integer || value_is_null(sum)
               ? value_of_text(TYPE_BIGDECIMAL, text_of("1E+38"))
               : sum;
}

/* Here NaN is the greatest real, where Pig's MIN takes it for the least. */
static void least_merge(Value *least, const Value *value, Arena *arena) {
    if (!value_is_null(*value) && (value_is_null(*least) || value_compare(*value, *least) < 0))
        *least = *value;
}

static void least_add(const AggregateInput *input) {
    for (size_t i = 0; i < input->count; i++)
        least_merge(&input->states[i][input->slot], &input->values[i], input->arena);
}

static Value least_finish(const Value *state, Arena *arena) {
    return *state;
}

/* Of pairs of doubles: their means, and the sums of the products of their deviations. */
enum { PAIRS, MEAN_X, MEAN_Y, MOMENT_XY, MOMENT_XX, MOMENT_YY, MOMENTS_WIDTH };

static void moments_merge(Value *into, const Value *from, Arena *arena) {
    if (from[PAIRS].real == 0)
        return;
    double count = into[PAIRS].real + from[PAIRS].real, share = from[PAIRS].real / count;
    double dx = from[MEAN_X].real - into[MEAN_X].real, dy = from[MEAN_Y].real - into[MEAN_Y].real;
    double weight = into[PAIRS].real * share;
    const double changes[MOMENTS_WIDTH] = {
        [PAIRS] = from[PAIRS].real,
        [MEAN_X] = dx * share,
        [MEAN_Y] = dy * share,
        [MOMENT_XY] = from[MOMENT_XY].real + weight * dx * dy,
        [MOMENT_XX] = from[MOMENT_XX].real + weight * dx * dx,
        [MOMENT_YY] = from[MOMENT_YY].real + weight * dy * dy,
    };
    for (size_t i = 0; i < MOMENTS_WIDTH; i++)
        into[i] = value_double(into[i].real + changes[i]);
}

static void moments_add(const AggregateInput *input) {
    for (size_t i = 0; i < input->count; i++) {
        Value x = tuple_field(input->values[i], 0, input->arena),
              y = tuple_field(input->values[i], 1, input->arena);
        const Value one[MOMENTS_WIDTH] = {[PAIRS] = value_double(1), [MEAN_X] = x, [MEAN_Y] = y};
        if (!value_is_null(x) && !value_is_null(y))
            moments_merge(&input->states[i][input->slot], one, input->arena);
    }
}

static Value moments_finish(const Value *state, Arena *arena) {
    return value_is_null(state[PAIRS]) ? value_null() : tuple_copied(state, MOMENTS_WIDTH, arena);
}

/* `variant` is how many pairs fewer it divides by. */
static Value covariance(Call *call, const Value *args) {
    const Value *moments = value_items(args[0], call->arena).at;
    double divisor = moments[PAIRS].real - call->function->variant;
    return divisor == 0 ? value_null() : value_double(moments[MOMENT_XY].real / divisor);
}

static Value correlation(Call *call, const Value *args) {
    const Value *moments = value_items(args[0], call->arena).at;
    double divisor = sqrt(moments[MOMENT_XX].real) * sqrt(moments[MOMENT_YY].real);
    return divisor == 0 ? value_null() : value_double(moments[MOMENT_XY].real / divisor);
}

/* On the line between the two members nearest to the place. */
static double exact_percentile(Numbers numbers, double fraction) {
    double place = fraction * (double)(numbers.count - 1);
    Ranks ranks = {(size_t)floor(place), (size_t)ceil(place)};
    numbers_select(numbers, ranks);
    double lower = number_at(numbers, ranks.lower), upper = number_at(numbers, ranks.upper);
    return lower == upper ? lower : (ceil(place) - place) * lower + (place - floor(place)) * upper;
}

/* What Hive's histogram gives if each distinct value has a bin of its own: the members of a bin are
 * spread evenly between its value and that of the bin before. */
static double histogram_percentile(Numbers numbers, double fraction) {
    double count = (double)numbers.count, wanted = fraction * count;
    size_t rank = (size_t)fmax(ceil(wanted), 1) - 1, below = 0, equal = 0, before = 0;
    rank -= rank && (double)rank / count >= fraction; /* The product was rounded up. */
    numbers_select(numbers, (Ranks){rank, rank});
    for (size_t i = 0; i < numbers.count; i++) {
        equal += numbers.at[i] == numbers.at[rank];
        if (numbers.at[i] < numbers.at[rank] && (!below++ || numbers.at[i] > numbers.at[before]))
            before = i;
    }
    double value = number_at(numbers, rank), previous = number_at(numbers, before);
    return below ? previous + (wanted - (double)below) * (value - previous) / (double)equal : value;
}

/* Gathered numbers, and a fraction or an array of them. `variant` is whether by a histogram. */
static Value percentiles(Call *call, const Value *args) {
    Numbers numbers = numbers_gathered(call, args[0]);
    if (!numbers.count)
        return value_null();
    bool is_array = args[1].type == TYPE_BAG;
    Items fractions = is_array ? items_column(value_items(args[1], call->arena), 0, call->arena)
                               : (Items){&args[1], 1};
    Value *results = values_alloc(call->arena, fractions.count);
    for (size_t i = 0; i < fractions.count; i++)
        results[i] =
            value_double((call->function->variant ? histogram_percentile : exact_percentile)(
                numbers, fractions.at[i].real));
    return is_array ? hive_array((Items){results, fractions.count}, call->arena) : results[0];
}

static const Aggregate sum = {SUM_WIDTH, false, sum_add, sum_merge, sum_finish};
static const Aggregate least = {1, false, least_add, least_merge, least_finish};
static const Aggregate moments = {MOMENTS_WIDTH, false, moments_add, moments_merge, moments_finish};

static const Function functions[] = {
    HIVE_BODY("digits", digits_of),
    HIVE_AGGREGATE("sum", &sum),
    HIVE_AGGREGATE("min", &least),
    HIVE_AGGREGATE("moments", &moments),
    HIVE_BODY("covar_pop", covariance),
    HIVE_BODY("covar_samp", covariance, .variant = 1),
    HIVE_BODY("corr", correlation),
    HIVE_BODY("percentile", percentiles),
    HIVE_BODY("percentile_approx", percentiles, .variant = true),
};

const Family hive_aggregate_family = FAMILY(NULL, functions);
