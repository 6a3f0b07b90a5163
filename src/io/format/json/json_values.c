/* The objects at one place in the records nearly always have the same keys in the same order. So
 * the reader remembers, for each key, the text that last led from its value to the next value, such
 * as `, "name": `, and where that value went. One comparison then replaces parsing the punctuation,
 * finding the key's end and looking the key up. */
#include "io/format/json/json_values.h"

#include "data/cast.h"
#include "data/iso8601.h"
#include "data/json_numbers.h"
#include "data/number.h"
#include "data/value_list.h"
#include "io/format/json/json_extended.h"

enum {
    LEAD_COMPARED = 2 * sizeof(Lanes), /* At once. */
    LEAD_MAX = LEAD_COMPARED + JSON_PADDING,
    GUESSES_MAX = 512, /* For one place, beyond its fields. Keys may be data, and never repeat. */
    SKIPPED_PLACES_MAX = 64,
};

/* What most values at a place need. Any other value takes the long way. */
typedef enum Shortcut {
    SKIP,
    TAKE_TEXT,
    TAKE_INTEGER,
    TAKE_DOUBLE,
    TAKE_DATETIME,
    NO_SHORTCUT
} Shortcut;

typedef struct Lead {
    char text[LEAD_MAX];
    uint32_t mask;         /* A bit for each of its bytes that is compared at once. */
    uint32_t length;       /* 0 if there is none, or if it is too long to keep. */
    struct Target *target; /* For the value that it leads to. */
    struct Guess *next;
} Lead;

/* Two leads cover a key that is sometimes left out. */
typedef struct Guess {
    Lead last, before;
    struct Target *skipped; /* For the objects under its key, if those are not used. */
} Guess;

/* How the values at one place in the records are read. */
typedef struct Target {
    Shortcut shortcut;
    Type type;
    size_t slot; /* Among the items of the tuple or map that holds it. */
    const Field *field;
    size_t column;

    /* If it takes the members of an object apart, for a tuple or for the used keys of a map. */
    struct Target *parts;
    size_t part_count;
    const JsonBinding *binding; /* For a tuple. */
    Map parts_by_key;           /* For a map. */
    Guess first, overflow;
    Map guesses;

    /* For each value of a whole map, and each element of an array with no schema. */
    struct Target *element;
    bool is_untyped; /* An object is a map and an array a bag, whatever its type is. */
} Target;

struct JsonReader {
    LineDecoder *lines;
    Arena *arena;
    Target root, skipped;
    size_t skipped_places;
    bool prints_as_java;

    const char *record;
    bool is_record_checked;
    size_t row;
    int depth;
};

static const Field text_field = {.type = TYPE_CHARARRAY};

static const char *read_nested(JsonReader *reader, const char *at, Target *target, Value *out);
static const char *read_whole(JsonReader *reader, const char *at, Target *target, Value *out);

/* These shortcuts give NULL for a value that must take the long way. */

static inline const char *take_text(const char *at, Type type, Value *out) {
    const char *end = *at == '"' ? json_find_unplain(at + 1) : at;
    if (*end != '"')
        return NULL;
    *out = value_of_text(type, text_between(at + 1, end));
    return end + 1;
}

static const char *take_datetime(const JsonReader *reader, const char *at, Value *out) {
    const char *end = *at == '"' ? json_find_unplain(at + 1) : at;
    Zone zone = reader->lines->context->env->zone;
    return *end == '"' && iso8601_parse(text_between(at + 1, end), zone, out) ? end + 1 : NULL;
}

/* Gives the end of the value at `at`, or NULL if it is malformed. */
__attribute__((always_inline)) static inline const char *
read_value(JsonReader *reader, const char *at, Target *target, Value *out) {
    const char *end = NULL;
    Json skipped;
    if (target->shortcut == SKIP)
        end = *at == '"'      ? json_read_string(at, &skipped)
              : is_digit(*at) ? json_skip_number(at)
                              : json_skip_word(at);
    else if (target->shortcut == TAKE_TEXT)
        end = take_text(at, target->type, out);
    else if (target->shortcut == TAKE_INTEGER)
        end = json_take_integer(at, target->type, out);
    else if (target->shortcut == TAKE_DOUBLE)
        end = json_take_double(at, out);
    else if (target->shortcut == TAKE_DATETIME)
        end = take_datetime(reader, at, out);
    return end                   ? end
           : (*at | 0x20) == '{' ? read_nested(reader, at, target, out)
                                 : read_whole(reader, at, target, out);
}

/* NULL if the member is not used. */
static Target *part_for(JsonReader *reader, Target *target, Json key, size_t position) {
    const JsonBinding *binding = target->binding;
    if (!binding)
        return map_get(&target->parts_by_key, json_text(key, reader->arena));
    const BoundField *named = json_binding_find(binding, key, reader->arena);
    if (named)
        return &target->parts[named - binding->fields];
    bool is_positional = position < binding->count && binding->fields[position].is_positional;
    return is_positional ? &target->parts[position] : NULL;
}

/* Where positions matter, what follows a member is remembered by position instead of by key. */
static Guess *guess_after(JsonReader *reader, Target *target, Json key, size_t position) {
    bool is_by_position = target->binding && target->binding->has_positional;
    Text name = is_by_position ? (Text){(const char *)&position, sizeof position} : key.text;
    Guess *guess = map_get(&target->guesses, name);
    if (guess || target->guesses.count >= target->part_count + GUESSES_MAX)
        return guess ? guess : &target->overflow;
    guess = ARENA_NEW(&reader->lines->lasting, Guess);
    map_put(&target->guesses, name, guess, &reader->lines->lasting);
    return guess;
}

/* Objects that are only skipped have keys to guess too, up to a limit. */
static Target *skipped_for(JsonReader *reader, Guess *guess, char first) {
    if (!guess->skipped && (first == '{' || first == '[') &&
        reader->skipped_places < SKIPPED_PLACES_MAX) {
        guess->skipped = ARENA_NEW(&reader->lines->lasting, Target);
        reader->skipped_places++;
    }
    return guess->skipped ? guess->skipped : &reader->skipped;
}

static inline bool lead_matches(const Lead *lead, const char *at) {
    const size_t half = sizeof(Lanes);
    uint32_t equal = lanes_bits(lanes_load(at) == lanes_load(lead->text)) |
                     lanes_bits(lanes_load(at + half) == lanes_load(lead->text + half)) << half;
    if (lead->mask & ~equal)
        return false;
    if (__builtin_expect(lead->length - 1 < LEAD_COMPARED, true))
        return true;
    return lead->length && memcmp(at, lead->text, lead->length) == 0;
}

/* Makes the guess lead to the next member, and gives the start of its value. At the object's end it
 * gives NULL, and moves `*at` past that, or to NULL for a syntax error. */
static __attribute__((noinline)) const char *learn(JsonReader *reader, Target *target, Guess *guess,
                                                   const char **at, size_t position) {
    JsonWalk walk = {.at = *at, .closer = '}', .count = position};
    Lead lead = guess->before;
    Json key;
    if (lead_matches(&lead, *at)) {
        walk.at += lead.length;
    } else if (json_advance(&walk, &key)) {
        size_t length = (size_t)(walk.at - *at);
        lead.length = length <= LEAD_MAX ? (uint32_t)length : 0;
        lead.mask = (uint32_t)((UINT64_C(1) << size_min(length, LEAD_COMPARED)) - 1);
        memcpy(lead.text, *at, size_min(length, LEAD_MAX));
        lead.next = guess_after(reader, target, key, position);
        lead.target = part_for(reader, target, key, position);
        if (!lead.target || lead.target->shortcut == SKIP)
            lead.target = skipped_for(reader, lead.next, *walk.at);
    } else {
        *at = walk.at;
        return NULL;
    }
    guess->before = guess->last;
    guess->last = lead;
    return walk.at;
}

/* Sorts the members of the object at `at` into the target's parts. */
static const char *read_members(JsonReader *reader, const char *at, Target *target, Value *items) {
    Guess *guess = &target->first;
    at++;
    for (size_t position = 0; at; position++) {
        const Lead *lead = &guess->last;
        if (lead_matches(lead, at)) {
            at += lead->length;
        } else {
            const char *end = at;
            if (*at == '}')
                return at + 1;
            if (!(at = learn(reader, target, guess, &end, position)))
                return end;
        }
        guess = lead->next;
        at = read_value(reader, at, lead->target, &items[lead->target->slot]);
    }
    return NULL;
}

/* An object or an array. Nothing is written to `out`. */
static const char *skip_nested(JsonReader *reader, const char *at, Target *target, Value *out) {
    if (*at == '{')
        return read_members(reader, at, target, out);
    JsonWalk walk = {.at = at + 1, .closer = ']'};
    for (Json key; json_advance(&walk, &key);)
        walk.at = read_value(reader, walk.at, target, out);
    return walk.at;
}

static const char *read_elements(JsonReader *reader, const char *at, Target *target, Value *items) {
    JsonWalk walk = json_walk(at);
    for (Json key; json_advance(&walk, &key);) {
        Target *part =
            walk.count <= target->part_count ? &target->parts[walk.count - 1] : &reader->skipped;
        walk.at = read_value(reader, walk.at, part, &items[part->slot]);
    }
    return walk.at;
}

static bool is_one_bag(const JsonBinding *binding) {
    return binding->count == 1 && binding->fields->field->type == TYPE_BAG;
}

static inline bool is_wrapper(const JsonBinding *binding) {
    return binding->is_of_table && !binding->fields->field->name;
}

/* An object fills it by name and an array by position. Anything else fills its first field. */
__attribute__((always_inline)) static inline const char *
read_tuple(JsonReader *reader, const char *at, Target *target, Value *out) {
    Value *fields = values_alloc(reader->arena, target->part_count);
    for (size_t i = 0; i < target->part_count; i++)
        fields[i] = value_null();
    *out = value_tuple(fields, target->part_count);
    if (is_wrapper(target->binding) || (*at != '{' && (*at != '[' || is_one_bag(target->binding))))
        return read_value(reader, at, target->parts, fields);
    if (reader->depth >= JSON_DEPTH_MAX)
        return NULL;
    reader->depth++;
    at = (*at == '{' ? read_members : read_elements)(reader, at, target, fields);
    reader->depth--;
    return at;
}

/* A map of just the keys that will be looked up. */
static const char *read_used_keys(JsonReader *reader, const char *at, Target *target, Value *out) {
    Value *entries = values_alloc(reader->arena, 2 * target->part_count);
    for (size_t i = 0; i < target->part_count; i++) {
        entries[2 * i] = value_chararray(target->parts_by_key.entries[i].key);
        entries[2 * i + 1] = value_null();
    }
    *out = value_of_items(TYPE_MAP, entries, 2 * target->part_count);
    return read_members(reader, at, target, entries);
}

/* A bad value in a record that turns out to be malformed must not be counted as well. */
static bool is_record_whole(JsonReader *reader) {
    return reader->is_record_checked ||
           (reader->is_record_checked = json_read(reader->record, &(Json){0}, 0) != NULL);
}

static Value cast_to(JsonReader *reader, Value value, const Field *field, size_t column) {
    LineDecoder *lines = reader->lines;
    Cast cast = {reader->arena, &lines->scratch, lines->context->env->zone};
    Value result = value_cast(value, field, &cast);
    if ((cast.lost_value || cast.lost_bytes) && is_record_whole(reader))
        line_decoder_cast(lines, value, field, column, reader->row);
    return result;
}

static Value text_value(JsonReader *reader, Text text, size_t column) {
    return utf8_is_valid(text) ? value_chararray(text)
                               : cast_to(reader, value_bytearray(text), &text_field, column);
}

static const char *read_whole_map(JsonReader *reader, const char *at, Target *target, Value *out) {
    ValueList entries = {0};
    JsonWalk walk = {.at = at + 1, .closer = '}'};
    for (Json key = {0}; json_advance(&walk, &key);) {
        Value name = text_value(reader, json_text(key, reader->arena), target->column);
        *value_list_next(&entries, reader->arena) = name;
        walk.at =
            read_value(reader, walk.at, target->element, value_list_next(&entries, reader->arena));
    }
    *out = walk.at ? value_map(entries.at, entries.count / 2) : value_null();
    return walk.at;
}

/* A bag, or a tuple with no schema. */
static const char *read_items(JsonReader *reader, const char *at, Target *target, Type type,
                              Value *out) {
    ValueList items = {0};
    JsonWalk walk = json_walk(at);
    for (Json key; json_advance(&walk, &key);) {
        Value *item = value_list_next(&items, reader->arena);
        if (type == TYPE_BAG && target->binding) {
            walk.at = read_tuple(reader, walk.at, target, item);
            continue;
        }
        Value *element = type == TYPE_BAG ? values_alloc(reader->arena, 1) : item;
        *item = value_tuple(element, 1);
        walk.at = read_value(reader, walk.at, target->element, element);
    }
    *out = value_of_items(type, items.at, items.count);
    return walk.at;
}

/* An integer; or at most 15 digits around a point, with no zero to spare and no need of an
 * exponent. */
static bool is_as_java_prints(Text number) {
    const char *start = number.bytes + (number.bytes[0] == '-'), *end = text_end(number);
    const char *point = json_skip_digits(start);
    if (!point || point == end)
        return true;
    return *point == '.' && json_skip_digits(point + 1) == end && end - start <= 16 &&
           point - start <= 7 && (end[-1] != '0' || end == point + 2) &&
           memcmp(start, "0.000", 5) != 0;
}

static Text number_as_java(JsonReader *reader, Text number) {
    double real;
    if (is_as_java_prints(number) || !number_parse_double(number, &real))
        return number;
    char *text = arena_alloc(reader->arena, NUMBER_ROOM);
    return text_between(text, number_put_double(text, real));
}

static Value convert(JsonReader *reader, const Json *json, const Target *target) {
    LineDecoder *lines = reader->lines;
    Value value = value_bytearray(json_text(*json, reader->arena));
    if (type_is_nested(target->type)) {
        Cause cause = {NO_SPAN, lines->subjects[target->column], cast_problem(target->type)};
        if (is_record_whole(reader))
            line_decoder_warn(lines, cause, value, reader->row);
        return value_null();
    }
    if (json->kind == JSON_OBJECT && !reader->prints_as_java &&
        json_unwrap(*json, lines->context->env->zone, reader->arena, &value))
        return cast_to(reader, value, target->field, target->column);
    if (json->kind == JSON_OBJECT || json->kind == JSON_ARRAY)
        value = value_bytearray(json_compact(json->text, reader->arena));
    Value result;
    return cast_quickly(&value, target->type, lines->context->env->zone, &result)
               ? result
               : cast_to(reader, value, target->field, target->column);
}

/* For a value that is not taken apart, or that more blanks than usual lead to. */
static const char *read_whole(JsonReader *reader, const char *at, Target *target, Value *out) {
    if (json_is_blank(*at))
        return read_value(reader, json_skip_blanks(at), target, out);
    Json json;
    const char *end = json_read(at, &json, reader->depth);
    if (!end || target->shortcut == SKIP)
        return end;
    if (json.kind == JSON_NULL)
        *out = value_null();
    else if (json.kind == JSON_STRING && target->type == TYPE_CHARARRAY && utf8_is_valid(json.text))
        *out = value_chararray(json_text(json, reader->arena)); /* No escape can spoil that. */
    else if (json.kind == JSON_BOOLEAN && target->type == TYPE_BOOLEAN)
        *out = value_boolean(*at == 't');
    else if (json.kind == JSON_NUMBER && target->type == TYPE_CHARARRAY)
        *out =
            value_chararray(reader->prints_as_java ? number_as_java(reader, json.text) : json.text);
    else
        *out = convert(reader, &json, target);
    return end;
}

/* What the object or array that starts with `first` becomes, or TYPE_NULL if it stays whole. */
static Type nested_type(const JsonReader *reader, const Target *target, char first) {
    Type natural = first == '{' ? TYPE_MAP : TYPE_BAG;
    if (target->shortcut == SKIP) /* Guessing is slower than parsing where keys are data. */
        return target == &reader->skipped || target->guesses.count >= GUESSES_MAX ? TYPE_NULL
                                                                                  : natural;
    if (target->is_untyped || target->type == natural)
        return natural;
    return target->type == TYPE_TUPLE ? TYPE_TUPLE : TYPE_NULL;
}

/* An object or an array. */
static const char *read_nested(JsonReader *reader, const char *at, Target *target, Value *out) {
    Type type = nested_type(reader, target, *at);
    if (type == TYPE_NULL)
        return read_whole(reader, at, target, out);
    if (type == TYPE_TUPLE && target->binding)
        return read_tuple(reader, at, target, out);
    if (reader->depth >= JSON_DEPTH_MAX)
        return NULL;
    reader->depth++;
    at = target->shortcut == SKIP ? skip_nested(reader, at, target, out)
         : type != TYPE_MAP       ? read_items(reader, at, target, type, out)
         : target->parts          ? read_used_keys(reader, at, target, out)
                                  : read_whole_map(reader, at, target, out);
    reader->depth--;
    return at;
}

const char *json_reader_read(JsonReader *reader, const char *at, size_t row, Value *fields) {
    reader->record = at;
    reader->is_record_checked = false;
    reader->row = row;
    Target *root = &reader->root;
    reader->depth = root->binding != NULL;
    return root->binding ? read_members(reader, at, root, fields)
                         : read_nested(reader, at, root, fields);
}

static Target target_of(const Field *field, size_t column, size_t slot) {
    Type type = field->type;
    Shortcut shortcut = type_is_text(type)      ? TAKE_TEXT
                        : type_is_integer(type) ? TAKE_INTEGER
                        : type == TYPE_DOUBLE   ? TAKE_DOUBLE
                        : type == TYPE_DATETIME ? TAKE_DATETIME
                                                : NO_SHORTCUT;
    return (Target){shortcut, type, slot, field, column, .is_untyped = type == TYPE_BYTEARRAY};
}

/* Pig gives the scalars in an untyped map or bag as text. */
static Target *new_text_target(size_t column, bool is_nested, Arena *arena) {
    Target *target = ARENA_NEW(arena, Target);
    *target = target_of(&text_field, column, 0);
    target->is_untyped = is_nested;
    target->element = target;
    return target;
}

static void plan_field(Target *target, const BoundField *bound, const Usage *usage, Arena *arena);

static void plan_parts(Target *target, const JsonBinding *binding, const Usage *usage, bool is_row,
                       Arena *arena) {
    target->binding = binding;
    target->part_count = binding->count;
    target->parts = ARENA_ARRAY(arena, Target, binding->count);
    for (size_t i = 0; i < binding->count; i++) {
        const Usage *used = usage_of_position(usage, i);
        if (!used)
            continue;
        target->parts[i] = target_of(binding->fields[i].field, is_row ? i : target->column, i);
        plan_field(&target->parts[i], &binding->fields[i], used, arena);
    }
}

/* `values` is the map's declared value, or NULL if each is like the target's element. */
static void plan_used_keys(Target *target, const BoundField *values, const Usage *usage,
                           Arena *arena) {
    if (usage->is_whole)
        return;
    target->part_count = usage->keys.count;
    target->parts = ARENA_ARRAY(arena, Target, usage->keys.count);
    for (size_t i = 0; i < usage->keys.count; i++) {
        const MapEntry *key = &usage->keys.entries[i];
        Target *part = &target->parts[i];
        *part = values ? target_of(values->field, target->column, 0) : *target->element;
        part->slot = 2 * i + 1;
        map_put(&target->parts_by_key, key->key, part, arena);
        const Usage *used = key->value;
        if (values)
            plan_field(part, values, used, arena);
        else if (used->is_only_double) /* The number's text would only be read again. */
            part->shortcut = TAKE_DOUBLE;
        else
            plan_used_keys(part, NULL, used, arena);
    }
    const Usage *elements = usage_of_position(usage, 0);
    if (elements && (target->is_untyped || target->type == TYPE_BAG)) {
        target->element = arena_copy(arena, target->element, sizeof(Target));
        plan_used_keys(target->element, NULL, elements, arena);
    }
}

static void plan_field(Target *target, const BoundField *bound, const Usage *usage, Arena *arena) {
    const JsonBinding *inner = bound->inner && bound->inner->count ? bound->inner : NULL;
    if (!type_is_nested(target->type) && !target->is_untyped)
        return;
    if (inner && target->type != TYPE_MAP) {
        plan_parts(target, inner, usage, false, arena);
        return;
    }
    const BoundField *values =
        inner && inner->fields->field->type != TYPE_BYTEARRAY ? inner->fields : NULL;
    target->element = new_text_target(target->column, true, arena);
    if (values) {
        *target->element = target_of(values->field, target->column, 0);
        plan_field(target->element, values, &usage_whole, arena);
    }
    plan_used_keys(target, values, usage, arena);
}

static JsonReader *new_reader(LineDecoder *lines) {
    static const Field record = {.type = TYPE_MAP};
    JsonReader *reader = ARENA_NEW(&lines->lasting, JsonReader);
    *reader = (JsonReader){lines, &lines->batch_arena, target_of(&record, 0, 0)};
    return reader;
}

JsonReader *json_reader_of_fields(LineDecoder *lines, const JsonBinding *binding,
                                  const Usage *usage) {
    JsonReader *reader = new_reader(lines);
    plan_parts(&reader->root, binding, usage, true, &lines->lasting);
    return reader;
}

JsonReader *json_reader_of_maps(LineDecoder *lines, bool is_nested, const Usage *usage) {
    JsonReader *reader = new_reader(lines);
    const Usage *used = usage_of_position(usage, 0);
    reader->prints_as_java = true;
    reader->root.element = new_text_target(0, is_nested, &lines->lasting);
    if (used)
        plan_used_keys(&reader->root, NULL, used, &lines->lasting);
    else
        reader->root.shortcut = SKIP;
    return reader;
}
