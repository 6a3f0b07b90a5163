/* HiveQL's get_json_object. Each step of a path gives one JSON value; where a step finds several,
 * that is an array written for the purpose. */
#include "data/json.h"
#include "data/json_string.h"
#include "stdlib/hive.h"

static const Json nothing = {.kind = JSON_NULL};

/* Copies `text` into the form that the walker needs. */
static const char *padded(Text text, Arena *arena) {
    char *copy = arena_alloc(arena, text.length + 1 + JSON_PADDING);
    bytes_copy(copy, text.bytes, text.length);
    memset(copy + text.length, 0, 1 + JSON_PADDING);
    return copy;
}

/* The last of that name. */
static Json member_of(Json object, Text name, Arena *arena) {
    Json found = nothing, key, value;
    if (object.kind != JSON_OBJECT)
        return nothing;
    JsonWalk walk = json_walk(object.text.bytes);
    while (json_next(&walk, &key, &value))
        if (text_equal(json_text(key, arena), name))
            found = value;
    return walk.at ? found : nothing;
}

/* What a step has found so far. */
typedef struct Found {
    Json *at;
    size_t count;
} Found;

static void add_elements(Found *found, Json array, Arena *arena) {
    Json element;
    if (array.kind == JSON_ARRAY)
        for (JsonWalk walk = json_walk(array.text.bytes); json_next(&walk, &(Json){0}, &element);)
            ARENA_APPEND(arena, found->at, found->count, element);
}

static Json array_of(Call *call, Found found) {
    if (!found.count)
        return nothing;
    Buffer *out = call_text(call);
    for (size_t i = 0; i < found.count; i++) {
        const char *quote = found.at[i].kind == JSON_STRING ? "\"" : "";
        buffer_printf(out, "%c%s%.*s%s", i ? ',' : '[', quote, TEXT_ARGS(found.at[i].text), quote);
    }
    buffer_add_char(out, ']');
    return (Json){{padded(buffer_text(out), call->arena), out->length}, JSON_ARRAY};
}

/* In an array, it is the members of all the elements. */
static Json step_by_name(Call *call, Json json, Text name) {
    if (json.kind != JSON_ARRAY)
        return member_of(json, name, call->arena);
    Found elements = {0}, found = {0};
    add_elements(&elements, json, call->arena);
    for (size_t i = 0; i < elements.count; i++) {
        Json member = member_of(elements.at[i], name, call->arena);
        if (member.kind == JSON_ARRAY)
            add_elements(&found, member, call->arena);
        else if (member.kind != JSON_NULL)
            ARENA_APPEND(call->arena, found.at, found.count, member);
    }
    return array_of(call, found);
}

/* Takes a run of subscripts, each a number or "*", from the start of `path`. */
static Json step_by_subscripts(Call *call, Json json, Text *path) {
    Found found = {&json, 1};
    while (text_starts_with(*path, "[")) {
        Text rest = text_from(*path, 1);
        bool takes_all = text_starts_with(rest, "*");
        int index = 0;
        rest = text_from(rest, takes_all);
        if ((!takes_all && !number_read_digits(&rest, 9, &index)) || !text_starts_with(rest, "]"))
            return nothing;
        *path = text_from(rest, 1);
        Found next = {0};
        for (size_t i = 0; i < found.count; i++) {
            Found elements = {0};
            add_elements(takes_all ? &next : &elements, found.at[i], call->arena);
            if ((size_t)index < elements.count)
                ARENA_APPEND(call->arena, next.at, next.count, elements.at[index]);
        }
        found = next;
    }
    return found.count == 1 ? found.at[0] : array_of(call, found);
}

static Json follow(Call *call, Json json, Text path) {
    while (path.length && json.kind != JSON_NULL) {
        if (text_starts_with(path, "[") || text_starts_with(path, ".[")) {
            path = text_from(path, path.bytes[0] == '.');
            json = step_by_subscripts(call, json, &path);
            continue;
        }
        Text name = {path.bytes + 1, 0};
        while (name.length + 1 < path.length && !memchr(".[", name.bytes[name.length], 2))
            name.length++;
        json = path.bytes[0] == '.' && name.length ? step_by_name(call, json, name) : nothing;
        path = text_from(path, 1 + name.length);
    }
    return json;
}

/* As Java writes it again after reading it: with no blanks, and with its own form of each real. */
static void add_json(Buffer *out, Json json, Arena *arena) {
    double real;
    if (json.kind == JSON_ARRAY || json.kind == JSON_OBJECT) {
        JsonWalk walk = json_walk(json.text.bytes);
        buffer_add_char(out, json.text.bytes[0]);
        for (Json key = nothing, value; json_next(&walk, &key, &value);) {
            buffer_add(out, walk.count > 1 ? "," : "");
            if (json.kind == JSON_OBJECT) {
                add_json(out, key, arena);
                buffer_add_char(out, ':');
            }
            add_json(out, value, arena);
        }
        buffer_add_char(out, walk.closer);
    } else if (json.kind == JSON_STRING) {
        json_add_string(out, json_text(json, arena));
    } else if (json.kind == JSON_NUMBER &&
               strspn(json.text.bytes, "-0123456789") < json.text.length &&
               number_parse_double(json.text, &real)) {
        number_add_double(out, real);
    } else {
        buffer_add_text(out, json.text);
    }
}

static Value get_json_object(Call *call, const Value *args) {
    Text path = value_text(args[1]);
    if (!args[0].length || !text_starts_with(path, "$"))
        return value_null();
    const char *start = json_skip_blanks(padded(value_text(args[0]), call->arena));
    Json json = {{start}, JSON_OBJECT};
    bool first_step_checks = *start == '{' && text_starts_with(path, "$.");
    if (!first_step_checks && !json_read(start, &json, 0))
        return value_null();
    json = follow(call, json, text_from(path, 1));
    if (json.kind == JSON_NULL)
        return value_null();
    if (json.kind == JSON_STRING)
        return value_chararray(json_text(json, call->arena));
    add_json(call_text(call), json, call->arena);
    return call_text_result(call);
}

static const Function functions[] = {HIVE_BODY("get_json_object", get_json_object)};

const Family hive_json_family = FAMILY(NULL, functions);
