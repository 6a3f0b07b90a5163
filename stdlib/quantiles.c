/* Quantiles of the first fields of bags. Nulls are left out. */
#include "stdlib/quantiles.h"

#include "base/hash.h"
#include "data/number.h"
#include "stdlib/collections.h"

enum { QUANTILE_COUNT_MAX = 100001, SELECTED_MAX = 16, RUN_MAX = 1 << 20, SHORT_RUN_BYTES = 32 };

/* The variant is whether the result is always a member. Its margin keeps a product such as
 * 100 * 0.07 from being rounded up past a whole number. */
static Ranks ranks_for(const Call *call, size_t count, size_t quantile) {
    double fraction = ((const double *)call->data)[quantile];
    if (call->function->variant) {
        size_t rank = size_max((size_t)ceil((double)count * fraction * (1 - 0x1p-50)), 1) - 1;
        return (Ranks){rank, rank};
    }
    double place = (double)count * fraction + 0.5;
    return (Ranks){size_min(size_max((size_t)ceil(place - 0.5), 1), count) - 1,
                   size_min(size_max((size_t)floor(place + 0.5), 1), count) - 1};
}

typedef struct Selection {
    int64_t *numbers;
    Ranks wanted[SELECTED_MAX];
    size_t wanted_count; /* 0 for every rank. */
} Selection;

static bool wants_any(const Selection *selection, size_t start, size_t end) {
    for (size_t i = 0; i < selection->wanted_count; i++)
        if (selection->wanted[i].upper >= start && selection->wanted[i].lower < end)
            return true;
    return !selection->wanted_count;
}

/* Moves the numbers below `limit` to the front, with no branch to mispredict. */
static size_t partition(int64_t *numbers, size_t start, size_t end, int64_t limit) {
    for (size_t i = start; i < end; i++) {
        int64_t number = numbers[i];
        numbers[i] = numbers[start];
        numbers[start] = number;
        start += number < limit;
    }
    return start;
}

/* The middle of three scattered numbers. */
static int64_t pick_pivot(const int64_t *numbers, size_t count) {
    int64_t three[3];
    for (size_t i = 0; i < 3; i++)
        three[i] =
            numbers[(size_t)((__uint128_t)hash_pair(count, i + (uint64_t)*numbers) * count >> 64)];
    int64_t low = three[three[1] < three[0]], high = three[three[1] >= three[0]];
    return three[2] < low ? low : three[2] > high ? high : three[2];
}

/* A quicksort that leaves alone the parts in which no rank is wanted. */
static void select_ranks(const Selection *selection, size_t start, size_t end) {
    while (end - start > 1 && wants_any(selection, start, end)) {
        int64_t pivot = pick_pivot(selection->numbers + start, end - start);
        size_t middle = partition(selection->numbers, start, end, pivot);
        if (middle == start) { /* The pivot is the least, and its equals are in place once moved. */
            start = partition(selection->numbers, start, end, pivot + 1);
        } else if (middle - start < end - middle) {
            select_ranks(selection, start, middle);
            start = middle;
        } else {
            select_ranks(selection, middle, end);
            end = middle;
        }
    }
}

void numbers_select(Numbers numbers, Ranks ranks) {
    select_ranks(&(Selection){numbers.at, {ranks}, 1}, 0, numbers.count);
}

static Value quantiles(Call *call, Numbers numbers, bool is_sorted) {
    if (numbers.count == 0)
        return value_null();
    size_t count = call->expr->field.inner->count;
    if (!is_sorted) {
        Selection selection;
        selection.numbers = numbers.at;
        selection.wanted_count = count <= SELECTED_MAX ? count : 0;
        for (size_t i = 0; i < selection.wanted_count; i++)
            selection.wanted[i] = ranks_for(call, numbers.count, i);
        select_ranks(&selection, 0, numbers.count);
    }
    Value *results = values_alloc(call->arena, count);
    for (size_t i = 0; i < count; i++) {
        Ranks ranks = ranks_for(call, numbers.count, i);
        double lower = number_at(numbers, ranks.lower), upper = number_at(numbers, ranks.upper);
        results[i] = value_double(ranks.lower == ranks.upper ? lower : (lower + upper) / 2);
    }
    return value_tuple(results, count);
}

static Value quantiles_of_bag(Call *call, const Value *args) {
    Items tuples = value_items(args[0], call->arena);
    Numbers numbers = {arena_alloc(call->arena, tuples.count * sizeof(int64_t))};
    for (size_t i = 0; i < tuples.count; i++) {
        Value number = call_cast(call, tuple_field(tuples.at[i], 0, call->arena), TYPE_DOUBLE);
        if (!value_is_null(number))
            numbers.at[numbers.count++] = key_real_bits(number);
    }
    return quantiles(call, numbers, !call->function->variant);
}

/* After GROUP the numbers are gathered by an aggregate, as runs of bytes: one that grows, and a
 * tuple of those that are complete. */
enum { GROWING_RUN, COMPLETE_RUNS, GATHER_WIDTH };

static void add_run(Value *state, Value run, Arena *arena) {
    Value *runs = (Value *)state[COMPLETE_RUNS].items_;
    size_t count = state[COMPLETE_RUNS].length;
    ARENA_APPEND(arena, runs, count, run);
    state[COMPLETE_RUNS] = value_tuple(runs, count);
}

static inline void add_number(Value *state, int64_t number, Arena *arena) {
    Numbers run = {(int64_t *)state[GROWING_RUN].bytes, state[GROWING_RUN].length / sizeof number};
    if (run.count == RUN_MAX) {
        add_run(state, state[GROWING_RUN], arena);
        run = (Numbers){0};
    }
    ARENA_APPEND(arena, run.at, run.count, number);
    state[GROWING_RUN] = value_bytearray((Text){(const char *)run.at, run.count * sizeof number});
}

static void gather_add(const AggregateInput *input) {
    for (size_t i = 0; i < input->count; i++)
        if (!value_is_null(input->values[i]))
            add_number(&input->states[i][input->slot], key_real_bits(input->values[i]),
                       input->arena);
}

/* A short run by itself would cost a cache miss for a few numbers. */
static void merge_run(Value *into, Value run, Arena *arena) {
    if (run.length > SHORT_RUN_BYTES)
        add_run(into, value_copy(run, arena), arena);
    else
        for (size_t at = 0; at < run.length; at += sizeof(int64_t))
            add_number(into, (int64_t)load_u64(run.bytes + at), arena);
}

static void gather_merge(Value *into, const Value *from, Arena *arena) {
    merge_run(into, from[GROWING_RUN], arena);
    Items runs = value_items(from[COMPLETE_RUNS], arena);
    for (size_t i = 0; i < runs.count; i++)
        merge_run(into, runs.at[i], arena);
}

static Value gather_finish(const Value *state, Arena *arena) {
    return tuple_extended(state[COMPLETE_RUNS], NULL, state[GROWING_RUN], arena);
}

static const Aggregate gathering = {GATHER_WIDTH, false, gather_add, gather_merge, gather_finish};
const Function gather_numbers = {
    "NUMBERS", .overloads = OVERLOADS({"({(double)}) -> ()", .aggregate = &gathering})};

Numbers numbers_gathered(Call *call, Value gathered) {
    Items runs = value_items(gathered, call->arena);
    Buffer *all = call_text(call);
    for (size_t i = 0; i < runs.count; i++)
        buffer_add_text(all, value_text(runs.at[i]));
    return (Numbers){(int64_t *)all->bytes, all->length / sizeof(int64_t)};
}

static Value quantiles_of_runs(Call *call, const Value *args) {
    return quantiles(call, numbers_gathered(call, args[0]), false);
}

/* Whether a nested ORDER has put the first fields in ascending order, as numbers. */
static bool is_in_order(const Expr *bag, Arena *arena) {
    const Expr *number = expr_field(arena, expr_bag_element(arena, bag), 0);
    for (; bag->kind == EXPR_BAG_MAP && bag->arg_count == 1 && bag->body->field.type == TYPE_TUPLE;
         bag = bag->args[0])
        number = expr_substitute(number, &bag->body, arena);
    return bag->kind == EXPR_BAG_SORT && bag->body->orders[0] == KEY_ASCENDING &&
           type_is_number(number->field.type) && expr_equal(bag->body->args[0], number);
}

static const Expr *gather_in_place_of_bag(const Expr *call, Arena *arena) {
    static const Overload of_runs = {"(()) -> ()", quantiles_of_runs};
    const Expr *bag = call->args[0];
    const Expr *number = expr_field(arena, expr_bag_element(arena, bag), 0);
    Type type = number->field.type;
    if (!(type_is_integer(type) || type_is_real(type) || type == TYPE_BYTEARRAY) ||
        !(call->callee->function->variant || is_in_order(bag, arena)))
        return NULL;
    Callee *callee = ARENA_NEW(arena, Callee);
    *callee = (Callee){call->callee->function, &of_runs, call->callee->data};
    bag = expr_bag_map(arena, bag->span, EXPRS(bag), expr_tuple(arena, bag->span, EXPRS(number)));
    const Expr *runs = expr_call(&gather_numbers, EXPRS(bag), call, arena);
    return expr_new(arena, (Expr){EXPR_CALL, call->span, call->field, &runs, 1, .callee = callee});
}

static const char *fraction_name(double fraction, Arena *arena) {
    Buffer name = {0};
    buffer_add(&name, "quantile_");
    number_add_double(&name, fraction);
    *(char *)memchr(name.bytes, '.', name.length) = '_';
    return buffer_finish(&name, arena);
}

static bool bind_quantiles(Binding *binding) {
    if (!binding_expect_options(binding, 1, SIZE_MAX))
        return false;
    int64_t steps = 0;
    bool is_even = binding->option_count == 1 &&
                   number_parse_integer(text_of(binding->options[0]), &steps) && steps > 1 &&
                   steps <= QUANTILE_COUNT_MAX;
    Schema *schema = schema_new(is_even ? (size_t)steps : binding->option_count, binding->arena);
    double *fractions = ARENA_ARRAY(binding->arena, double, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        if (is_even)
            fractions[i] = (double)i / (double)(steps - 1);
        else if (!binding_fraction_option(binding, i, &fractions[i]))
            return false;
        schema->fields[i] = (Field){is_even ? arena_printf(binding->arena, "quantile_%zu", i)
                                            : fraction_name(fractions[i], binding->arena),
                                    TYPE_DOUBLE};
    }
    binding->data = fractions;
    binding->result.inner = schema;
    return true;
}

static bool bind_median(Binding *binding) {
    static const double half = 0.5;
    binding->data = &half;
    return binding_expect_options(binding, 0, 0);
}

static const Overload quantile_overloads[] = {{"({}) -> ()", quantiles_of_bag}, {0}};
static const Overload median_overloads[] = {{"({}) -> (quantile_0_5:double)", quantiles_of_bag},
                                            {0}};

static const Function functions[] = {
    {.name = "Quantile",
     .package = DATAFU_STATS,
     .overloads = quantile_overloads,
     .bind = bind_quantiles,
     .of_group = gather_in_place_of_bag,
     .doc = "Quantiles of a bag that is already in order. DEFINE gives the fractions, or how many "
            "evenly spaced ones there are. On a boundary two members are averaged.",
     .define = "'0.5', '1.0'",
     .example = "Quantile({(1), (2), (3), (9)})",
     .result = "(2.5,9.0)"},
    {.name = "Median",
     .package = DATAFU_STATS,
     .overloads = median_overloads,
     .bind = bind_median,
     .of_group = gather_in_place_of_bag,
     .doc = "The Quantile at 0.5 of a bag that is already in order.",
     .example = "Median({(1), (2), (9)})",
     .result = "(2.0)"},
    {.name = "StreamingQuantile",
     .package = DATAFU_STATS,
     .overloads = quantile_overloads,
     .variant = true,
     .bind = bind_quantiles,
     .of_group = gather_in_place_of_bag,
     .doc = "Exact quantiles of a bag in any order, defined as for Quantile. Each is a member.",
     .define = "'3'",
     .example = "StreamingQuantile({(9), (1), (3), (2)})",
     .result = "(1.0,2.0,9.0)"},
    {.name = "StreamingMedian",
     .package = DATAFU_STATS,
     .overloads = median_overloads,
     .variant = true,
     .bind = bind_median,
     .of_group = gather_in_place_of_bag,
     .doc = "The middle member of a bag in any order, or the lower of two.",
     .example = "StreamingMedian({(9), (1), (2)})",
     .result = "(2.0)"},
};

const Family quantile_family = FAMILY("Quantiles", functions);
