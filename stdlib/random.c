/* Functions that give something new for each row.
 * Each call in the script draws from a stream of its own for each split of the input. So threads
 * share nothing, and what a row gets does not depend on which thread it fell to. */
#include "stdlib/random.h"

#include "base/hash.h"
#include "data/number.h"
#include "stdlib/hooks.h"
#include "stdlib/packages.h"

typedef struct Stream {
    uint64_t split, count, state;
} Stream;

static void *make_stream(Text text, Arena *arena, Error *err) {
    return ARENA_NEW(arena, Stream);
}

/* Counts one more use. When `count` is 1 the stream is new, and its state is yet to be set. */
static Stream *use_stream(Call *call) {
    static const Preparer preparer = {make_stream};
    Value no_text = value_chararray(text_of(""));
    Stream *stream = call_prepare(call, &no_text, 0, &preparer);
    if (stream->split != call->context->split)
        *stream = (Stream){.split = call->context->split};
    stream->count++;
    return stream;
}

/* Two uses of one macro are different places. */
static uint64_t hash_place(Span span, uint64_t hash) {
    for (; span.source; span = span.source->call)
        hash = hash_pair(
            hash_pair(hash, span.offset),
            hash_bytes(span.source->text.bytes, size_min(span.source->text.length, 4096)));
    return hash;
}

static uint64_t draw(Call *call) {
    Stream *stream = use_stream(call);
    if (stream->count == 1)
        stream->state =
            hash_place(call->expr->span, hash_pair(call->context->env->random_seed, stream->split));
    /* SplitMix64, by Steele, Lea and Flood. */
    uint64_t bits = stream->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* The generator that java.util.Random specifies. Split 0 gets the very numbers that Pig gives. */
static uint64_t draw_as_java(Call *call, uint64_t seed) {
    const uint64_t multiplier = 0x5DEECE66D, mask = (UINT64_C(1) << 48) - 1;
    Stream *stream = use_stream(call);
    if (stream->count == 1)
        stream->state = (stream->split ? hash_pair(seed, stream->split) : seed) ^ multiplier;
    uint64_t high = (stream->state * multiplier + 11) & mask;
    stream->state = (high * multiplier + 11) & mask;
    return high >> 22 << 27 | stream->state >> 21;
}

bool binding_seed_option(Binding *binding, const uint64_t **seed) {
    int64_t *number = binding->option_count ? ARENA_NEW(binding->arena, int64_t) : NULL;
    *seed = (const uint64_t *)number;
    if (number && !number_parse_integer(text_of(binding->options[0]), number))
        return binding_fail(binding, "the seed \"%s\" is not a long", binding->options[0]);
    return binding_expect_options(binding, 0, 1);
}

static bool bind_seed(Binding *binding) {
    const uint64_t *seed;
    bool ok = binding_seed_option(binding, &seed);
    binding->data = seed;
    return ok;
}

double random_fraction(Call *call, const uint64_t *seed) {
    return (double)(seed ? draw_as_java(call, *seed) : draw(call) >> 11) * 0x1p-53;
}

static Value random_double(Call *call, const Value *args) {
    return value_double(random_fraction(call, call->data));
}

static Value random_int(Call *call, const Value *args) {
    int64_t least = args[0].integer, most = args[1].integer;
    if (least > most)
        return call_fail(call, "the least, %d, is above the most, %d", (int)least, (int)most);
    return value_int((int32_t)(least + (int64_t)(draw(call) % (uint64_t)(most - least + 1))));
}

Value random_uuid(Call *call, const Value *args) {
    static const size_t group_sizes[] = {4, 2, 2, 2, 6};
    char bytes[16], *next = bytes;
    store_u64(bytes, draw(call));
    store_u64(bytes + 8, draw(call));
    bytes[6] = (char)((bytes[6] & 0x0F) | 0x40); /* The version. */
    bytes[8] = (char)((bytes[8] & 0x3F) | 0x80); /* The variant. */
    Buffer *out = call_text(call);
    for (size_t i = 0; i < COUNT_OF(group_sizes); next += group_sizes[i++]) {
        buffer_add(out, i ? "-" : "");
        buffer_add_hex(out, (Text){next, group_sizes[i]});
    }
    return call_text_result(call);
}

static Value unique_id(Call *call, const Value *args) {
    const Stream *stream = use_stream(call);
    Buffer *out = call_text(call);
    number_add_integer(out, (int64_t)stream->split);
    buffer_add_char(out, '-');
    number_add_integer(out, (int64_t)stream->count - 1);
    return call_text_result(call);
}

static const Function functions[] = {
    {.name = "RANDOM",
     .overloads = OVERLOADS({"() -> double", random_double}),
     .is_volatile = true,
     .bind = bind_seed,
     .doc = "A random number from 0 up to but not including 1. With a seed in DEFINE, the same "
            "script and input give the same numbers.",
     .example = "FLOOR(RANDOM())",
     .result = "0.0"},
    {.name = "UniqueID",
     .overloads = OVERLOADS({"() -> uniqueid:chararray", unique_id}),
     .is_volatile = true,
     .doc = "Two numbers joined by a dash, different for each row of the relation.",
     .example = "ENDSWITH(UniqueID(), '-0')",
     .result = "true"},
    {.name = "RandInt",
     .package = DATAFU_RANDOM,
     .overloads = OVERLOADS({"(least:int, most:int) -> rand:int", random_int}),
     .is_volatile = true,
     .doc = "A random int between two, which are included.",
     .example = "RandInt(10, 19) / 10",
     .result = "1"},
    {.name = "RandomUUID",
     .package = DATAFU_RANDOM,
     .overloads = OVERLOADS({"() -> uuid:chararray", random_uuid}),
     .is_volatile = true,
     .doc = "A random UUID. It is no secret: others can be worked out from it.",
     .example = "SUBSTRING(RandomUUID(), 13, 15)",
     .result = "-4"},
};

const Family random_family = FAMILY("Random values", functions);
