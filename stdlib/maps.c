/* Functions that take maps apart, and that read one from JSON. */
#include "base/utf8.h"
#include "data/json.h"
#include "data/number.h"
#include "stdlib/collections.h"

enum { KEYS, VALUES };

static Items map_side(Value map, size_t side, Arena *arena) {
    Items entries = value_items(map, arena);
    Value *tuples = values_alloc(arena, entries.count / 2);
    for (size_t i = 0; i < entries.count; i += 2)
        tuples[i / 2] = value_tuple(&entries.at[i + side], 1);
    return (Items){tuples, entries.count / 2};
}

static Value list_side(Call *call, const Value *args) {
    Items tuples = map_side(args[0], (size_t)call->function->variant, call->arena);
    return value_bag(tuples.at, tuples.count);
}

static Value distinct_values(Call *call, const Value *args) {
    Items tuples = map_side(args[0], VALUES, call->arena);
    return keep_first_by_key(call, tuples, tuples);
}

static bool bind_values(Binding *binding) {
    Field value = schema_field(binding->args[0]->field.inner, 0);
    binding->result.inner = SCHEMA_OF(binding->arena, field_named(value, NULL));
    return binding_expect_options(binding, 0, 0);
}

static Value invert(Call *call, const Value *args) {
    Items entries = value_items(args[0], call->arena);
    Value *texts = values_alloc(call->arena, entries.count / 2);
    Value *keys = values_alloc(call->arena, entries.count / 2);
    size_t count = 0;
    for (size_t i = 0; i < entries.count; i += 2) {
        Value value = entries.at[i + VALUES];
        if (value.type == TYPE_TUPLE || value.type == TYPE_BAG)
            return call_fail(call, "%s cannot be a key", call_quote(call, value));
        if (value_is_null(value))
            continue;
        texts[count] = call_cast(call, value, TYPE_CHARARRAY);
        keys[count++] = value_tuple(&entries.at[i + KEYS], 1);
    }
    ValueList groups = group_by_key(call, (Items){keys, count}, (Items){texts, count});
    return value_of_items(TYPE_MAP, groups.at, groups.count);
}

static Value member_as_text(Call *call, Json json) {
    Text text = json_text(json, call->arena);
    int64_t integer;
    double real;
    if (json.kind == JSON_NULL)
        return value_null();
    if (json.kind == JSON_NUMBER && !number_parse_integer(text, &integer) &&
        number_parse_double(text, &real)) {
        number_add_double(call_text(call), real);
        return call_text_result(call);
    }
    if (json.kind == JSON_ARRAY || json.kind == JSON_OBJECT)
        text = json_compact(text, call->arena);
    return value_chararray(utf8_valid_text(text, call->arena));
}

static Value read_json(Call *call, const Value *args) {
    char *padded = arena_zeroed(call->arena, args[0].length + 1 + JSON_PADDING);
    bytes_copy(padded, args[0].bytes, args[0].length);
    const char *start = json_skip_blanks(padded);
    JsonWalk walk = *start == '{' ? json_walk(start) : (JsonWalk){0};
    ValueList entries = {0};
    for (Json key, value; json_next(&walk, &key, &value);) {
        value_list_add(&entries, member_as_text(call, key), call->arena);
        value_list_add(&entries, member_as_text(call, value), call->arena);
    }
    if (!walk.at || json_skip_blanks(walk.at) != padded + args[0].length)
        return call_warn(call, "got text that is not a JSON object", args[0]);
    return value_map(entries.at, entries.count / 2);
}

static const Function functions[] = {
    {.name = "KEYSET",
     .overloads = OVERLOADS({"([]) -> {(chararray)}", list_side}),
     .variant = KEYS,
     .doc = "A bag of a map's keys.",
     .example = "KEYSET(['legs'#4])",
     .result = "{(legs)}"},
    {.name = "VALUELIST",
     .overloads = OVERLOADS({"([]) -> {}", list_side}),
     .variant = VALUES,
     .bind = bind_values,
     .doc = "A bag of a map's values.",
     .example = "VALUELIST(['ears'#2, 'eyes'#2])",
     .result = "{(2),(2)}"},
    {.name = "VALUESET",
     .overloads = OVERLOADS({"([]) -> {}", distinct_values}),
     .bind = bind_values,
     .doc = "A bag of a map's distinct values.",
     .example = "VALUESET(['ears'#2, 'eyes'#2])",
     .result = "{(2)}"},
    {.name = "INVERSEMAP",
     .overloads = OVERLOADS({"([]) -> []", invert}),
     .doc = "A map from the text of each value that is not null to the bag of its keys.",
     .example = "INVERSEMAP(['ears'#2, 'eyes'#2])",
     .result = "[2#{(ears),(eyes)}]"},
    {.name = "JsonStringToMap",
     .package = "com.twitter.elephantbird.pig.piggybank",
     .overloads = OVERLOADS({"(chararray) -> json:[chararray]", read_json}),
     .doc = "The members of a JSON object as text, or null. Objects and arrays in it stay JSON.",
     .example = "JsonStringToMap('{\"pens\": [1, 2]}')#'pens'",
     .result = "[1,2]"},
};

const Family map_family = FAMILY("Maps", functions);
