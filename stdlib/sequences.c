/* Functions that follow the order of a bag: they number its tuples, pair them, or find sessions. */
#include "data/duration.h"
#include "data/number.h"
#include "stdlib/collections.h"
#include "stdlib/dates.h"
#include "stdlib/random.h"

static bool bind_extended(Binding *binding, Field last) {
    binding->result.inner = schema_joined(binding->args[0]->field.inner,
                                          SCHEMA_OF(binding->arena, last), binding->arena);
    return true;
}

/* Sets `data` to the number in DEFINE, or to `usual`. */
static bool bind_number(Binding *binding, int64_t least, int64_t usual) {
    int64_t *number = arena_copy(binding->arena, &usual, sizeof usual);
    binding->data = number;
    return binding_expect_options(binding, 0, 1) &&
           (!binding->option_count || binding_integer_option(binding, 0, least, number));
}

/* The variant is whether to count down. */
static Value enumerate(Call *call, const Value *args) {
    const int64_t *start = call->data;
    Items tuples = value_items(args[0], call->arena);
    Value *numbered = values_alloc(call->arena, tuples.count);
    for (size_t i = 0; i < tuples.count; i++) {
        size_t place = call->function->variant ? tuples.count - 1 - i : i;
        numbered[i] = tuple_extended(tuples.at[i], call->expr->args[0]->field.inner,
                                     value_long(*start + (int64_t)place), call->arena);
    }
    return value_bag(numbered, tuples.count);
}

static bool bind_enumerate(Binding *binding) {
    return bind_number(binding, INT32_MIN, 0) && bind_extended(binding, (Field){"i", TYPE_LONG});
}

/* Pairs each tuple with the `reach` tuples after it. */
static Value pair_up(Call *call, const Value *args) {
    const int64_t *limit = call->data;
    Items tuples = value_items(args[0], call->arena);
    size_t reach = size_min(limit ? (size_t)*limit : SIZE_MAX, tuples.count);
    double count = (double)reach * ((double)tuples.count - (double)(reach + 1) / 2);
    if (!call_check_bag_size(call, count))
        return value_null();
    Value *pairs = values_alloc(call->arena, (size_t)count), *out = pairs;
    for (size_t i = 0; i < tuples.count; i++)
        for (size_t j = i + 1; j <= i + reach && j < tuples.count; j++)
            *out++ = TUPLE_OF(call->arena, tuples.at[i], tuples.at[j]);
    return value_bag(pairs, (size_t)count);
}

static bool bind_pairs(Binding *binding) {
    const Schema *tuple = binding->args[0]->field.inner;
    binding->result.inner =
        SCHEMA_OF(binding->arena, field_of_tuple("elem1", tuple), field_of_tuple("elem2", tuple));
    bool is_limited = binding->function->variant;
    return is_limited ? bind_number(binding, 0, 1) : binding_expect_options(binding, 0, 0);
}

/* A bag that has run out leaves nulls in its fields, unless no later one has any to give. */
static Value stitch_row(Call *call, const Value *bags, size_t row) {
    const Schema *whole = call->expr->field.inner;
    ValueList fields = {0};
    size_t width = 0;
    for (size_t i = 0; i < call->arg_count; i++) {
        Items tuples = value_items(bags[i], call->arena);
        Items given = row < tuples.count ? value_items(tuples.at[row], call->arena) : (Items){0};
        size_t count = whole ? call->expr->args[i]->field.inner->count : given.count;
        for (size_t j = 0; j < count; j++)
            value_list_add(&fields, j < given.count ? given.at[j] : value_null(), call->arena);
        width = row < tuples.count ? fields.count : width;
    }
    return value_tuple(fields.at, width);
}

static Value stitch(Call *call, const Value *args) {
    if (value_is_null(args[0]))
        return value_null();
    Value *rows = values_alloc(call->arena, args[0].length);
    for (size_t row = 0; row < args[0].length; row++)
        rows[row] = stitch_row(call, args, row);
    return value_bag(rows, args[0].length);
}

static Value zip(Call *call, const Value *args) {
    for (size_t i = 1; i < call->arg_count; i++)
        if (args[i].length < args[0].length)
            return call_fail(call, "bag %zu has fewer tuples than the first", i + 1);
    return stitch(call, args);
}

static bool bind_stitch(Binding *binding) {
    const Schema *fields = binding->args[0]->field.inner;
    for (size_t i = 1; i < binding->arg_count; i++)
        fields = schema_joined(fields, binding->args[i]->field.inner, binding->arena);
    binding->result = field_of_bag(binding->overload->body == zip ? "zipped" : "stitched", fields);
    return binding_expect_options(binding, 0, 0);
}

static bool read_instant(Call *call, Value time, int64_t *instant) {
    if (time.type == TYPE_BYTEARRAY && number_parse_integer(value_text(time), instant))
        return true;
    if (type_is_text(time.type) && !call_parse_iso(call, time, &time))
        return false;
    *instant = time.integer;
    if (time.type == TYPE_DATETIME || type_is_integer(time.type))
        return true;
    call_fail(call, "%s is not a time", value_is_null(time) ? "null" : call_quote(call, time));
    return false;
}

/* For each tuple, whether it starts a session. NULL if the call failed. */
static const bool *find_sessions(Call *call, Items tuples) {
    const Duration *timeout = call->data;
    bool *starts = ARENA_ARRAY(call->arena, bool, tuples.count);
    int64_t previous = INT64_MIN, instant;
    for (size_t i = 0; i < tuples.count; i++, previous = instant) {
        if (!read_instant(call, tuple_field(tuples.at[i], 0, call->arena), &instant))
            return NULL;
        if (instant < previous) {
            call_fail(call, "the bag is not in order of time at %s",
                      call_quote(call, tuples.at[i]));
            return NULL;
        }
        starts[i] = i == 0 || (uint64_t)instant - (uint64_t)previous > (uint64_t)timeout->time;
    }
    return starts;
}

static Value sessionize(Call *call, const Value *args) {
    Items tuples = value_items(args[0], call->arena);
    const bool *starts = find_sessions(call, tuples);
    if (!starts)
        return value_null();
    Value *marked = values_alloc(call->arena, tuples.count), id = value_null();
    for (size_t i = 0; i < tuples.count; i++) {
        id = starts[i] ? random_uuid(call, args) : id;
        marked[i] = tuple_extended(tuples.at[i], call->expr->args[0]->field.inner, id, call->arena);
    }
    return value_bag(marked, tuples.count);
}

static Value count_sessions(Call *call, const Value *args) {
    const bool *starts = find_sessions(call, value_items(args[0], call->arena));
    int64_t count = 0;
    for (size_t i = 0; starts && i < args[0].length; i++)
        count += starts[i];
    return value_long(count);
}

static bool bind_timeout(Binding *binding) {
    if (!binding_expect_options(binding, 1, 1))
        return false;
    Duration *timeout = ARENA_NEW(binding->arena, Duration);
    binding->data = timeout;
    const char *text = arena_printf(binding->arena, "PT%s", binding->options[0]);
    return (duration_parse(text_of(text), timeout) && timeout->time >= 0) ||
           binding_fail(binding, "\"%s\" is not a timeout such as '30m' or '1h15m'",
                        binding->options[0]);
}

static bool bind_sessionize(Binding *binding) {
    return bind_timeout(binding) && bind_extended(binding, (Field){"session_id", TYPE_CHARARRAY});
}

static const Function functions[] = {
    {.name = "Enumerate",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}) -> {}", enumerate}),
     .bind = bind_enumerate,
     .doc = "Appends to each tuple its number, `i`, from 0 or from the start given in DEFINE.",
     .example = "Enumerate({('a'), ('b')})",
     .result = "{(a,0),(b,1)}"},
    {.name = "ReverseEnumerate",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}) -> {}", enumerate}),
     .variant = true,
     .bind = bind_enumerate,
     .doc = "Enumerate, counting from the last tuple.",
     .example = "ReverseEnumerate({('a'), ('b')})",
     .result = "{(a,1),(b,0)}"},
    {.name = "UnorderedPairs",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}) -> {}", pair_up}),
     .takes_nulls = true,
     .bind = bind_pairs,
     .doc = "Each tuple paired with every later one.",
     .example = "UnorderedPairs({(1), (2), (3)})",
     .result = "{((1),(2)),((1),(3)),((2),(3))}"},
    {.name = "MarkovPairs",
     .package = DATAFU_STATS,
     .overloads = OVERLOADS({"({}) -> {}", pair_up}),
     .variant = true,
     .bind = bind_pairs,
     .doc = "Each tuple paired with the next, or with as many after it as DEFINE gives.",
     .example = "MarkovPairs({(1), (2), (3)})",
     .result = "{((1),(2)),((2),(3))}"},
    {.name = "Stitch",
     .package = PIGGYBANK_EVALUATION,
     .overloads = OVERLOADS({"({}, {}...) -> {}", stitch}),
     .takes_nulls = true,
     .bind = bind_stitch,
     .doc = "Appends to each tuple of the first bag the tuples at the same place in the others.",
     .example = "Stitch({('a'), ('b')}, {(1), (2)})",
     .result = "{(a,1),(b,2)}"},
    {.name = "ZipBags",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}, {}...) -> {}", zip}),
     .bind = bind_stitch,
     .doc = "Stitch, but a bag that is shorter than the first stops the run.",
     .example = "ZipBags({('a'), ('b')}, {(1), (2)})",
     .result = "{(a,1),(b,2)}"},
    {.name = "Sessionize",
     .package = DATAFU_SESSIONS,
     .overloads = OVERLOADS({"({}) -> {}", sessionize}),
     .is_volatile = true,
     .bind = bind_sessionize,
     .doc = "Appends a random `session_id`, which changes after a gap longer than the timeout in "
            "DEFINE. The first field is the time, as a datetime, ISO text or milliseconds, and "
            "must be in order.",
     .define = "'30m'",
     .example = "SIZE(BagToTuple(Sessionize({(0L), (60000L)})))",
     .result = "4"},
    {.name = "SessionCount",
     .package = DATAFU_SESSIONS,
     .overloads = OVERLOADS({"({}) -> long", count_sessions}),
     .bind = bind_timeout,
     .doc = "The number of sessions that Sessionize would find.",
     .define = "'30m'",
     .example = "SessionCount({(0L), (60000L), (3600000L)})",
     .result = "2"},
};

const Family sequence_family = FAMILY("Bags in order", functions);
