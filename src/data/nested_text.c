#include "data/nested_text.h"

typedef struct Reader {
    const char *at, *end;
    Cast *cast;
} Reader;

static bool read_nested(Reader *reader, const Field *field, Value *value);

/* Stops on the first of `stops`, without taking it. */
static bool read_until(Reader *reader, const char *stops, Text *passed) {
    const char *start = reader->at;
    while (reader->at < reader->end && *reader->at != stops[0] &&
           (!stops[1] || *reader->at != stops[1]))
        reader->at++;
    *passed = text_between(start, reader->at);
    return reader->at < reader->end;
}

static bool skip_past(Reader *reader, char c) {
    Text passed;
    return read_until(reader, (char[]){c, '\0'}, &passed) && reader->at++;
}

/* Reads up to a comma or `closer` that is outside any brackets. */
static bool read_member(Reader *reader, char closer, Text *member) {
    const char *start = reader->at;
    for (size_t depth = 0; reader->at < reader->end; reader->at++) {
        char c = *reader->at;
        if (depth == 0 && (c == ',' || c == closer)) {
            *member = text_between(start, reader->at);
            return true;
        }
        depth += c == '(' || c == '{' || c == '[';
        if ((c == ')' || c == '}' || c == ']') && depth-- == 0)
            break;
    }
    return false;
}

static bool read_untyped_fields(Reader *reader, Value *tuple) {
    Value *fields = NULL;
    size_t count = 0;
    do {
        Text member;
        if (!read_member(reader, ')', &member))
            return false;
        ARENA_APPEND(reader->cast->arena, fields, count, value_bytearray(member));
    } while (*reader->at++ == ',');
    *tuple = value_tuple(fields, count);
    return true;
}

static bool read_tuple(Reader *reader, const Schema *schema, Value *tuple) {
    if (!skip_past(reader, '('))
        return false;
    if (!schema)
        return read_untyped_fields(reader, tuple);
    Value *fields = values_alloc(reader->cast->arena, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        const char *delimiter = i + 1 < schema->count ? "," : ")";
        bool is_empty = reader->at < reader->end && *reader->at == *delimiter;
        bool is_nested = type_is_nested(field->type) && !is_empty;
        Text text;
        if ((is_nested && !read_nested(reader, field, &fields[i])) ||
            !read_until(reader, delimiter, &text))
            return false;
        reader->at++;
        if (!is_nested)
            fields[i] = value_cast(value_bytearray(text), field, reader->cast);
    }
    *tuple = value_tuple(fields, schema->count);
    return true;
}

static bool read_bag(Reader *reader, const Schema *schema, Value *bag) {
    Value *tuples = NULL, tuple;
    size_t count = 0;
    Text passed;
    if (!skip_past(reader, '{'))
        return false;
    while (read_until(reader, "(}", &passed) && *reader->at == '(') {
        if (!read_tuple(reader, schema, &tuple))
            return false;
        ARENA_APPEND(reader->cast->arena, tuples, count, tuple);
    }
    *bag = value_bag(tuples, count);
    return skip_past(reader, '}');
}

static bool read_map(Reader *reader, const Schema *schema, Value *map) {
    const Field key_field = field_of_type(TYPE_CHARARRAY), value_field = schema_field(schema, 0);
    Cast *cast = reader->cast;
    Value *entries = NULL;
    size_t count = 0;
    if (!skip_past(reader, '[') || reader->at == reader->end)
        return false;
    for (bool more = *reader->at != ']' || !reader->at++; more; more = *reader->at++ == ',') {
        Text key, member;
        if (!read_until(reader, "#", &key) || key.length == 0 || !reader->at++ ||
            !read_member(reader, ']', &member))
            return false;
        Value value = member.length ? value_bytearray(member) : value_null();
        ARENA_APPEND(cast->arena, entries, count,
                     value_cast(value_bytearray(key), &key_field, cast));
        ARENA_APPEND(cast->arena, entries, count, value_cast(value, &value_field, cast));
    }
    *map = value_map(entries, count / 2);
    return true;
}

static bool read_nested(Reader *reader, const Field *field, Value *value) {
    if (field->type == TYPE_TUPLE)
        return read_tuple(reader, field->inner, value);
    return (field->type == TYPE_BAG ? read_bag : read_map)(reader, field->inner, value);
}

Value nested_text_parse(Text text, const Field *field, Cast *cast) {
    Reader reader = {text.bytes, text_end(text), cast};
    Value value;
    return read_nested(&reader, field, &value) ? value : value_null();
}
