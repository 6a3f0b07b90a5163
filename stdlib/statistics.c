/* Statistics of the first fields of bags. Nulls are left out. */
#include "data/number.h"
#include "stdlib/collections.h"

/* A variance is a small difference of large sums, so each sum is followed by its rounding error. */
enum { COUNT, SUM, SUM_ERROR, SQUARES, SQUARES_ERROR, VARIANCE_WIDTH };

static inline void add_exactly(Value sum[2], double addend, double error) {
    double total = sum[0].real + addend, taken = total - sum[0].real;
    error += (sum[0].real - (total - taken)) + (addend - taken);
    sum[0] = value_double(total);
    sum[1] = value_double(sum[1].real + error);
}

static void variance_add(const AggregateInput *input) {
    for (size_t i = 0; i < input->count; i++) {
        if (value_is_null(input->values[i]))
            continue;
        Value *state = &input->states[i][input->slot];
        double x = input->values[i].real;
        state[COUNT] = value_long(state[COUNT].integer + 1);
        add_exactly(&state[SUM], x, 0);
        add_exactly(&state[SQUARES], x * x, fma(x, x, -(x * x)));
    }
}

static void variance_merge(Value *into, const Value *from, Arena *arena) {
    into[COUNT] = value_long(into[COUNT].integer + from[COUNT].integer);
    add_exactly(&into[SUM], from[SUM].real, from[SUM_ERROR].real);
    add_exactly(&into[SQUARES], from[SQUARES].real, from[SQUARES_ERROR].real);
}

/* The squared deviations add up to squares - sum * sum / n, where sum is n * mean + rest. */
static Value variance_finish(const Value *state, Arena *arena) {
    if (state[COUNT].integer == 0)
        return value_null();
    double n = (double)state[COUNT].integer, mean = state[SUM].real / n;
    double rest = fma(-n, mean, state[SUM].real) + state[SUM_ERROR].real;
    double small_terms =
        state[SQUARES_ERROR].real - mean * state[SUM_ERROR].real - rest * (mean + rest / n);
    double deviations = fma(-mean, state[SUM].real, state[SQUARES].real) + small_terms;
    return value_double(deviations < 0 ? 0 : deviations / n);
}

static const Aggregate variance = {VARIANCE_WIDTH, false, variance_add, variance_merge,
                                   variance_finish};

static Value *first_fields_as_doubles(Call *call, Value bag) {
    Items tuples = value_items(bag, call->arena);
    Value *numbers = values_alloc(call->arena, tuples.count);
    for (size_t i = 0; i < tuples.count; i++)
        numbers[i] = call_cast(call, tuple_field(tuples.at[i], 0, call->arena), TYPE_DOUBLE);
    return numbers;
}

static double covariance(const Value *x, const Value *y, size_t count, bool is_normalised) {
    double n = 0, sum_x = 0, sum_y = 0, xy = 0, xx = 0, yy = 0, first_x = 0, first_y = 0;
    for (size_t i = 0; i < count; i++) {
        if (value_is_null(x[i]) || value_is_null(y[i]))
            continue;
        if (n++ == 0) { /* Measuring from the first pair keeps large values from cancelling. */
            first_x = x[i].real;
            first_y = y[i].real;
        }
        double dx = x[i].real - first_x, dy = y[i].real - first_y;
        sum_x += dx;
        sum_y += dy;
        xy += dx * dy;
        xx += dx * dx;
        yy += dy * dy;
    }
    double scale =
        is_normalised ? sqrt((n * xx - sum_x * sum_x) * (n * yy - sum_y * sum_y)) : n * n;
    return (n * xy - sum_x * sum_y) / scale;
}

/* The variant is whether to give correlations. */
static Value covariances(Call *call, const Value *args) {
    const Value *names = call->data;
    const Value **columns = ARENA_ARRAY(call->arena, const Value *, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++) {
        if (args[i].length != args[0].length)
            return call_fail(call, "the bags differ in size");
        columns[i] = first_fields_as_doubles(call, args[i]);
    }
    ValueList pairs = {0};
    for (size_t i = 0; i < call->arg_count; i++) {
        for (size_t j = i + 1; j < call->arg_count; j++) {
            Value result = value_double(
                covariance(columns[i], columns[j], args[0].length, call->function->variant));
            value_list_add(&pairs, TUPLE_OF(call->arena, names[i], names[j], result), call->arena);
        }
    }
    return value_bag(pairs.at, pairs.count);
}

static bool bind_covariances(Binding *binding) {
    if (exprs_have_spread(binding->args, binding->arg_count))
        return binding_fail(binding, "it needs to know how many bags there are");
    if (binding->option_count && binding->option_count < binding->arg_count)
        return binding_fail(binding, "DEFINE must give a name for each bag, or none");
    Value *names = values_alloc(binding->arena, binding->arg_count);
    for (size_t i = 0; i < binding->arg_count; i++) {
        Text name = binding_option(binding, i, arena_printf(binding->arena, "var%zu", i));
        names[i] = value_chararray(name);
    }
    binding->data = names;
    return true;
}

/* Wilson's score interval, with Poisson bounds next to either end. `data` is alpha, then z. */
static Value wilson_interval(Call *call, const Value *args) {
    const double *confidence = call->data;
    double x = trunc(args[0].real), n = trunc(args[1].real), z = confidence[1];
    if (!(x >= 0 && x <= n))
        return call_fail(call, "%g successes in %g trials are impossible", x, n);
    if (n == 0)
        return TUPLE_OF(call->arena, value_double(0), value_double(0));
    double share = x / n, centre = share + z * z / 2 / n, scale = 1 + z * z / n;
    double reach = z * sqrt((share * (1 - share) + z * z / 4 / n) / n);
    double edge = -log(1 - confidence[0]) / n;
    return TUPLE_OF(call->arena, value_double(x == 1 ? edge : (centre - reach) / scale),
                    value_double(x == n - 1 ? 1 - edge : (centre + reach) / scale));
}

static bool bind_confidence(Binding *binding) {
    double alpha, low = 0, high = 40;
    if (!binding_expect_options(binding, 1, 1))
        return false;
    if (!number_parse_double(text_of(binding->options[0]), &alpha) || !(alpha > 0 && alpha < 1))
        return binding_fail(binding, "\"%s\" is not between 0 and 1", binding->options[0]);
    for (int i = 0; i < 100; i++) /* Bisects for the z beyond which the two tails hold alpha. */
        *(erfc((low + high) / 2 * M_SQRT1_2) > alpha ? &low : &high) = (low + high) / 2;
    binding->data = arena_copy(binding->arena, (double[]){alpha, low}, 2 * sizeof(double));
    return true;
}

static const Overload covariance_overloads[] = {{"({}, {}...) -> {}", covariances}, {0}};

static const Function functions[] = {
    {.name = "VAR",
     .package = DATAFU_STATS,
     .overloads = OVERLOADS({"({(double)}) -> double", .aggregate = &variance}),
     .doc = "The variance, dividing by n. Like SUM, it needs no bag after GROUP.",
     .example = "VAR({(1), (2), (6), (7)})",
     .result = "6.5"},
    {.name = "COV",
     .overloads = covariance_overloads,
     .bind = bind_covariances,
     .doc = "The covariance of each pair of bags, dividing by n. DEFINE may name the bags.",
     .example = "COV({(1), (3)}, {(2), (8)})",
     .result = "{(var0,var1,3.0)}"},
    {.name = "COR",
     .overloads = covariance_overloads,
     .variant = true,
     .bind = bind_covariances,
     .doc = "Pearson's correlation of each pair of bags. DEFINE may name the bags.",
     .example = "COR({(1), (3)}, {(8), (2)})",
     .result = "{(var0,var1,-1.0)}"},
    {.name = "WilsonBinConf",
     .package = DATAFU_STATS,
     .overloads = OVERLOADS(
         {"(successes:double, trials:double) -> (lower:double, upper:double)", wilson_interval}),
     .bind = bind_confidence,
     .doc = "The confidence interval of a proportion. DEFINE gives alpha, as '0.05' for 95%.",
     .define = "'0.05'",
     .example = "WilsonBinConf(0, 0)",
     .result = "(0.0,0.0)"},
};

const Family statistics_family = FAMILY("Statistics", functions);
