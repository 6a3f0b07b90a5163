#include "io/format/stored_schema.h"

#include "data/json.h"
#include "data/json_string.h"
#include "data/number.h"
#include "io/transport/listing.h"

/* The numbers that Pig gives its types. */
static const int type_codes[TYPE_COUNT] = {
    [TYPE_NULL] = 1,       [TYPE_BOOLEAN] = 5,     [TYPE_INT] = 10,        [TYPE_LONG] = 15,
    [TYPE_FLOAT] = 20,     [TYPE_DOUBLE] = 25,     [TYPE_DATETIME] = 30,   [TYPE_BYTEARRAY] = 50,
    [TYPE_CHARARRAY] = 55, [TYPE_BIGINTEGER] = 65, [TYPE_BIGDECIMAL] = 70, [TYPE_MAP] = 100,
    [TYPE_TUPLE] = 110,    [TYPE_BAG] = 120,
};

static bool parse_schema(Json json, Arena *arena, const Schema **schema);

static bool parse_type(Json json, Type *type) {
    int64_t code;
    if (!number_parse_integer(json.text, &code))
        return false;
    for (Type each = TYPE_NULL; each < TYPE_COUNT; each++) {
        *type = each == TYPE_NULL ? TYPE_BYTEARRAY : each;
        if (type_codes[each] == code)
            return true;
    }
    return false;
}

static bool parse_field(Json json, Arena *arena, Field *field) {
    Json name = json_member(json, "name"), inner = json_member(json, "schema");
    if (name.kind == JSON_STRING)
        field->name = arena_string(arena, json_text(name, arena));
    if (!parse_type(json_member(json, "type"), &field->type))
        return false;
    if (!type_is_nested(field->type) || inner.kind == JSON_NULL)
        return true;
    if (!parse_schema(inner, arena, &field->inner))
        return false;
    const Schema *schema = field->inner;
    if (field->type == TYPE_BAG && schema && schema->count == 1 &&
        schema->fields->type == TYPE_TUPLE) {
        field->tuple_name = schema->fields->name;
        field->inner = schema->fields->inner;
    }
    return field->type != TYPE_MAP || !schema || schema->count == 1;
}

static bool parse_schema(Json json, Arena *arena, const Schema **schema) {
    Json list = json_member(json, "fields"), key, element;
    if (list.kind != JSON_ARRAY)
        return false;
    Field *fields = NULL;
    size_t count = 0;
    for (JsonWalk walk = json_walk(list.text.bytes); json_next(&walk, &key, &element);) {
        Field field = {0};
        if (!parse_field(element, arena, &field))
            return false;
        ARENA_APPEND(arena, fields, count, field);
    }
    *schema = count ? schema_of(fields, count, arena) : NULL;
    return true;
}

static bool read_schema(const char *path, Buffer *text, Arena *arena, const Schema **schema,
                        Error *err) {
    buffer_repeat(text, '\0', 1 + JSON_PADDING);
    Json json;
    if (json_read(json_skip_blanks(text->bytes), &json, 0) && parse_schema(json, arena, schema))
        return true;
    error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" does not hold a schema", path);
    return error_hint(err, "remove it, or ignore it with PigStorage's '-noschema' option");
}

bool stored_schema_find(const StorageSpec *spec, Arena *arena, const Schema **schema, Error *err) {
    *schema = NULL;
    if (spec->is_only_checked)
        return true;
    const char *path;
    Buffer text = {0};
    bool ok = listing_read_side_file(spec->location, ".pig_schema", &path, &text, arena, err) &&
              (!path || read_schema(path, &text, arena, schema, err));
    buffer_free(&text);
    return ok || error_locate(err, spec->location_span);
}

static void add_schema(Buffer *out, const Field *fields, size_t count) {
    buffer_add(out, "{\"fields\":[");
    for (const Field *field = fields; field < fields + count; field++) {
        buffer_add(out, field > fields ? ",{\"name\":" : "{\"name\":");
        if (field->name)
            json_add_string(out, text_of(field->name));
        else
            buffer_add(out, "null");
        buffer_printf(out,
                      ",\"type\":%d,\"description\":null,\"schema\":", type_codes[field->type]);
        if (!field->inner)
            buffer_add(out, "null");
        else if (field->type == TYPE_BAG)
            add_schema(out, &(Field){field->tuple_name, TYPE_TUPLE, field->inner}, 1);
        else
            add_schema(out, field->inner->fields, field->inner->count);
        buffer_add_char(out, '}');
    }
    buffer_add(out, "],\"version\":0,\"sortKeys\":[],\"sortKeyOrders\":[]}");
}

static void attach(FileStorer *storer, const char *name, Buffer *contents, Arena *arena) {
    buffer_add_char(contents, '\n');
    size_t length = contents->length;
    SideFile file = {name, {buffer_finish(contents, arena), length}};
    ARENA_APPEND(arena, storer->side_files, storer->side_file_count, file);
}

void stored_schema_attach(FileStorer *storer, const Schema *schema, Text delimiter, Arena *arena) {
    Buffer json = {0}, header = {0};
    add_schema(&json, schema->fields, schema->count);
    attach(storer, ".pig_schema", &json, arena);
    for (size_t i = 0; i < schema->count; i++) {
        if (i)
            buffer_add_text(&header, delimiter);
        buffer_add(&header, schema->fields[i].name ? schema->fields[i].name : "null");
    }
    attach(storer, ".pig_header", &header, arena);
}
