/* How many different tuples a bag has, and how evenly they occur. */
#include "stdlib/collections.h"

#define DATAFU_ENTROPY DATAFU_STATS ".entropy"

typedef struct Estimator {
    bool is_chao_shen;
    double log_of_base;
} Estimator;

/* Chao and Shen scale each share by how much of the population the sample is thought to cover, and
 * weight it by its chance of having been seen. */
static double estimate(const Estimator *estimator, const double *counts, size_t count) {
    double total = 0, seen_once = 0, entropy = 0;
    for (size_t i = 0; i < count; i++) {
        total += counts[i];
        seen_once += counts[i] == 1;
    }
    double coverage = estimator->is_chao_shen ? 1 - fmin(seen_once, total - 1) / total : 1;
    for (size_t i = 0; i < count; i++) {
        double share = coverage * counts[i] / total;
        if (counts[i] > 0)
            entropy -=
                share * log(share) / (estimator->is_chao_shen ? 1 - pow(1 - share, total) : 1);
    }
    return entropy / estimator->log_of_base;
}

static double entropy_of(Call *call, Items values) {
    const uint32_t *firsts = find_first_equals(call, values);
    double *counts = ARENA_ARRAY(call->arena, double, values.count);
    for (size_t i = 0; i < values.count; i++)
        counts[firsts[i]]++;
    return estimate(call->data, counts, values.count);
}

static Value entropy(Call *call, const Value *args) {
    return value_double(entropy_of(call, value_items(args[0], call->arena)));
}

static Value conditional_entropy(Call *call, const Value *args) {
    Items pairs = value_items(args[0], call->arena);
    return value_double(entropy_of(call, pairs) -
                        entropy_of(call, items_column(pairs, 0, call->arena)));
}

static Value entropy_of_counts(Call *call, const Value *args) {
    Items given = items_column(value_items(args[0], call->arena), 0, call->arena);
    double *counts = ARENA_ARRAY(call->arena, double, given.count);
    for (size_t i = 0; i < given.count; i++)
        counts[i] = fmax((double)call_cast(call, given.at[i], TYPE_LONG).integer, 0);
    return value_double(estimate(call->data, counts, given.count));
}

/* The variant is 1 if DEFINE names the estimator before the logarithm. */
static bool bind_estimator(Binding *binding) {
    size_t base_at = (size_t)binding->function->variant;
    Text kind = binding_option(binding, base_at ? 0 : SIZE_MAX, "empirical");
    Text base = binding_option(binding, base_at, "log");
    Estimator estimator = {text_is_word(kind, "chaosh"), text_is_word(base, "log2")    ? M_LN2
                                                         : text_is_word(base, "log10") ? M_LN10
                                                                                       : 1};
    if (!estimator.is_chao_shen && !text_is_word(kind, "empirical"))
        return binding_fail(binding, "the estimator is 'empirical' or 'chaosh'");
    if (estimator.log_of_base == 1 && !text_is_word(base, "log"))
        return binding_fail(binding, "the logarithm is 'log', 'log2' or 'log10'");
    binding->data = arena_copy(binding->arena, &estimator, sizeof estimator);
    return binding_expect_options(binding, 0, base_at + 1);
}

static Value count_given(Call *call, const Value *args) {
    return args[0];
}

/* As DISTINCT and then COUNT_STAR, which the planner can do without building the bag. */
static bool bind_distinct_count(Binding *binding) {
    const Expr *bag = binding->args[0];
    const Expr *distinct = expr_unary(binding->arena, EXPR_BAG_DISTINCT, bag, bag->field);
    binding->args[0] = expr_call(library_find("COUNT_STAR"), EXPRS(distinct), bag, binding->arena);
    return binding_expect_options(binding, 0, 1);
}

static const Function functions[] = {
    {.name = "HyperLogLogPlusPlus",
     .package = DATAFU_STATS,
     .overloads = OVERLOADS({"({}) -> long", count_given}),
     .bind = bind_distinct_count,
     .doc = "The exact number of different tuples. A precision in DEFINE is ignored.",
     .example = "HyperLogLogPlusPlus({(1), (2), (1)})",
     .result = "2"},
    {.name = "Entropy",
     .package = DATAFU_ENTROPY,
     .overloads = OVERLOADS({"({}) -> double", entropy}),
     .variant = 1,
     .bind = bind_estimator,
     .doc = "The entropy of a bag's tuples, in any order. DEFINE may give 'empirical' or "
            "'chaosh', and then 'log', 'log2' or 'log10'.",
     .define = "'empirical', 'log2'",
     .example = "Entropy({('a'), ('b'), ('a'), ('b')})",
     .result = "1.0"},
    {.name = "CondEntropy",
     .package = DATAFU_ENTROPY,
     .overloads = OVERLOADS({"(pairs:{}) -> double", conditional_entropy}),
     .variant = 1,
     .bind = bind_estimator,
     .doc = "The entropy of the second field once the first is known, defined as Entropy is.",
     .example = "CondEntropy({('a', 1), ('b', 2)})",
     .result = "0.0"},
    {.name = "EmpiricalCountEntropy",
     .package = DATAFU_ENTROPY,
     .overloads = OVERLOADS({"(counts:{}) -> double", entropy_of_counts}),
     .bind = bind_estimator,
     .doc = "The entropy of values that occur so many times each. DEFINE may give the logarithm.",
     .define = "'log2'",
     .example = "EmpiricalCountEntropy({(2), (1), (1)})",
     .result = "1.5"},
};

const Family entropy_family = FAMILY("Variety", functions);
