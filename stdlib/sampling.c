/* Random samples of bags. */
#include "stdlib/collections.h"
#include "stdlib/hashes.h"
#include "stdlib/java_hashes.h"
#include "stdlib/random.h"

#define DATAFU_SAMPLING "datafu.pig.sampling"

typedef struct Sampling {
    int64_t size, weight_column; /* The column is -1 for equal weights. */
    double share;
    int32_t salt;
    const uint64_t *seed;
} Sampling;

/* Each tuple gets a random waiting time, shorter for a greater weight, and the first are taken.
 * That is the same as drawing one at a time (Efraimidis and Spirakis). */
static Value draw_tuples(Call *call, Value bag, int64_t size, int64_t weight_column) {
    const Sampling *sampling = call->data;
    Items tuples = value_items(bag, call->arena);
    Value *times = values_alloc(call->arena, tuples.count);
    for (size_t i = 0; i < tuples.count; i++) {
        Value weight = value_double(1);
        if (weight_column >= 0)
            weight = call_cast(call, tuple_field(tuples.at[i], (size_t)weight_column, call->arena),
                               TYPE_DOUBLE);
        double time = -log1p(-random_fraction(call, sampling->seed));
        times[i] = value_double(weight.real > 0 ? time / weight.real : INFINITY);
    }
    return first_by_key(call, tuples, (Items){times, tuples.count}, KEY_ASCENDING, size);
}

static Value sample_share(Call *call, const Value *args) {
    double share = call->arg_count > 1 ? args[1].real : ((const Sampling *)call->data)->share;
    if (!(share >= 0 && share <= 1))
        return call_fail(call, "the share %g is not from 0 to 1", share);
    return draw_tuples(call, args[0], (int64_t)ceil(share * args[0].length), -1);
}

static Value sample_size(Call *call, const Value *args) {
    const Sampling *sampling = call->data;
    return draw_tuples(call, args[0], sampling->size, sampling->weight_column);
}

static Value sample_by_weight(Call *call, const Value *args) {
    if (args[1].integer < 0)
        return call_fail(call, "the tuples have no field $%d", (int)args[1].integer);
    return draw_tuples(call, args[0], call->arg_count > 2 ? args[2].integer : args[0].length,
                       args[1].integer);
}

static Sampling *start_binding(Binding *binding) {
    Sampling *sampling = ARENA_NEW(binding->arena, Sampling);
    sampling->weight_column = -1;
    binding->data = sampling;
    binding->result.inner = binding->args[0]->field.inner;
    return sampling;
}

static bool bind_share(Binding *binding) {
    Sampling *sampling = start_binding(binding);
    if (binding->arg_count == 1 && !binding->option_count)
        return binding_fail(binding, "it needs a share, as its second argument or in DEFINE");
    return binding_expect_options(binding, 0, 1) &&
           (!binding->option_count || binding_fraction_option(binding, 0, &sampling->share));
}

/* The variant is the number of arguments in DEFINE. */
static bool bind_size(Binding *binding) {
    Sampling *sampling = start_binding(binding);
    size_t count = (size_t)binding->function->variant;
    return binding_expect_options(binding, count, count) &&
           binding_integer_option(binding, 0, 0, &sampling->size) &&
           (count == 1 || binding_integer_option(binding, 1, 0, &sampling->weight_column));
}

static bool bind_by_weight(Binding *binding) {
    return binding_seed_option(binding, &start_binding(binding)->seed);
}

static Value is_key_drawn(Call *call, const Value *args) {
    const Sampling *sampling = call->data;
    uint32_t hash = 0;
    for (size_t i = 0; i < call->arg_count; i++) {
        int32_t code = 0;
        if (!value_is_null(args[i]) && !java_hash_code(args[i], &code))
            java_hash_code(call_cast(call, args[i], TYPE_CHARARRAY), &code);
        hash = 31 * hash + (uint32_t)code;
    }
    const uint32_t words[] = {__builtin_bswap32((uint32_t)sampling->salt), __builtin_bswap32(hash)};
    Text digest = call_digest(call, "SHA1", (Text){(const char *)words, sizeof words});
    double place = digest.length ? (int32_t)__builtin_bswap32(load_u32(digest.bytes)) : 0;
    return value_boolean((place / INT32_MAX + 1) / 2 <= sampling->share);
}

static bool bind_by_key(Binding *binding) {
    Sampling *sampling = ARENA_NEW(binding->arena, Sampling);
    binding->data = sampling;
    java_hash_code(value_chararray(binding_option(binding, 1, "")), &sampling->salt);
    return binding_expect_options(binding, 1, 2) &&
           binding_fraction_option(binding, 0, &sampling->share);
}

/* Each tuple has a random score for each position, and the lowest wins it. Scores so high that they
 * would almost never win are not drawn at all: the gaps between the others are geometric. */
static Value vote(Call *call, const Value *args) {
    const double chance_of_a_gap = 1e-6, size = (double)args[1].integer;
    if (args[1].integer < 0 || args[1].integer > INT32_MAX || args[2].integer < 1)
        return call_fail(call, "it cannot draw %.0f from %lld", size, (long long)args[2].integer);
    double log_of_miss = log(chance_of_a_gap / fmax(size, 1)) / (double)args[2].integer;
    Items tuples = value_items(args[0], call->arena);
    ValueList votes = {0};
    for (size_t i = 0; i < tuples.count; i++) {
        double position = -1;
        while ((position += 1 + floor(log1p(-random_fraction(call, NULL)) / log_of_miss)) < size) {
            Value score = value_double(random_fraction(call, NULL));
            value_list_add(&votes,
                           TUPLE_OF(call->arena, value_int((int32_t)position), score, tuples.at[i]),
                           call->arena);
        }
    }
    return value_bag(votes.at, votes.count);
}

static bool bind_vote(Binding *binding) {
    binding->result.inner =
        SCHEMA_OF(binding->arena, {"position", TYPE_INT}, {"score", TYPE_DOUBLE},
                  field_of_tuple("candidate", binding->args[0]->field.inner));
    return binding_expect_options(binding, 0, 0);
}

static Value elect(Call *call, const Value *args) {
    Items votes = value_items(args[0], call->arena);
    Items scores = items_column(votes, 1, call->arena);
    votes = value_items(first_by_key(call, votes, scores, KEY_ASCENDING, INT64_MAX), call->arena);
    return keep_first_by_key(call, items_column(votes, 2, call->arena),
                             items_column(votes, 0, call->arena));
}

static bool bind_elect(Binding *binding) {
    Field candidate = schema_field(binding->args[0]->field.inner, 2);
    if (candidate.type != TYPE_TUPLE)
        return binding_fail(binding, "it takes a bag of (position, score, candidate)");
    binding->result.inner = candidate.inner;
    return binding_expect_options(binding, 0, 0);
}

static const Function functions[] = {
    {.name = "SimpleRandomSample",
     .package = DATAFU_SAMPLING,
     .overloads =
         OVERLOADS({"({}) -> {}", sample_share}, {"({}, share:double) -> {}", sample_share},
                   {"({}, share:double, population:long) -> {}", sample_share}),
     .is_volatile = true,
     .bind = bind_share,
     .doc = "Exactly that share of the tuples, rounded up. The share may be given in DEFINE.",
     .example = "SIZE(SimpleRandomSample({(1), (2), (3)}, 0.5))",
     .result = "2"},
    {.name = "ReservoirSample",
     .package = DATAFU_SAMPLING,
     .overloads = OVERLOADS({"({}) -> {}", sample_size}),
     .is_volatile = true,
     .variant = 1,
     .bind = bind_size,
     .doc = "As many random tuples as DEFINE says, or all of them.",
     .define = "'2'",
     .example = "SIZE(ReservoirSample({(1), (2), (3)}))",
     .result = "2"},
    {.name = "WeightedReservoirSample",
     .package = DATAFU_SAMPLING,
     .overloads = OVERLOADS({"({}) -> {}", sample_size}),
     .is_volatile = true,
     .variant = 2,
     .bind = bind_size,
     .doc = "As ReservoirSample, with each tuple's chance in proportion to a weight. DEFINE also "
            "gives its position, from 0.",
     .define = "'1', '1'",
     .example = "WeightedReservoirSample({('a', 0), ('b', 5)})",
     .result = "{(b,5)}"},
    {.name = "WeightedSample",
     .package = DATAFU_SAMPLING,
     .overloads = OVERLOADS({"({}, column:int) -> {}", sample_by_weight},
                            {"({}, column:int, size:long) -> {}", sample_by_weight}),
     .is_volatile = true,
     .bind = bind_by_weight,
     .doc = "Tuples in the order in which they are drawn, by the weights in a column. DEFINE may "
            "give a seed.",
     .example = "WeightedSample({('a', 0), ('b', 5)}, 1)",
     .result = "{(b,5),(a,0)}"},
    {.name = "SampleByKey",
     .package = DATAFU_SAMPLING,
     .overloads = OVERLOADS({"(any...) -> boolean", is_key_drawn}),
     .takes_nulls = true,
     .bind = bind_by_key,
     .doc = "True for a share of all keys, and always the same for one key. DEFINE gives the "
            "share, and perhaps a salt.",
     .define = "'1.0', 'salt'",
     .example = "SampleByKey('sow')",
     .result = "true"},
    {.name = "SimpleRandomSampleWithReplacementVote",
     .package = DATAFU_SAMPLING,
     .overloads = OVERLOADS({"({}, size:long, population:long) -> {}", vote}),
     .is_volatile = true,
     .bind = bind_vote,
     .doc = "Candidates for each position of a sample in which tuples may repeat, as (position, "
            "score, candidate). The population is the number of tuples in all bags, or less.",
     .example = "SIZE(SimpleRandomSampleWithReplacementVote({(7)}, 3, 1))",
     .result = "3"},
    {.name = "SimpleRandomSampleWithReplacementElect",
     .package = DATAFU_SAMPLING,
     .overloads = OVERLOADS({"({}) -> {}", elect}),
     .bind = bind_elect,
     .doc = "The candidate with the lowest score for each position.",
     .example = "SimpleRandomSampleWithReplacementElect({(0, 0.7, ('a')), (0, 0.2, ('b'))})",
     .result = "{(b)}"},
};

const Family sampling_family = FAMILY("Samples", functions);
