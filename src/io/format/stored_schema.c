#include "io/format/stored_schema.h"

#include "base/file.h"
#include "data/json.h"
#include "data/number.h"
#include "io/transport/location.h"

#include <glob.h>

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

static bool read_schema(const char *path, Arena *arena, const Schema **schema, Error *err) {
    Buffer text = {0};
    bool ok = file_read(path, &text, err);
    for (size_t i = 0; i < text.length; i++)
        if (is_space(text.bytes[i]))
            text.bytes[i] = ' ';
    buffer_repeat(&text, '\0', 1 + JSON_PADDING);
    Json json;
    if (ok &&
        !(json_read(json_skip_blanks(text.bytes), &json, 0) && parse_schema(json, arena, schema))) {
        error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" does not hold a schema", path);
        ok = error_hint(err, "remove it, or ignore it with PigStorage's '-noschema' option");
    }
    buffer_free(&text);
    return ok;
}

static const char *first_match(const char *pattern, Arena *arena) {
    glob_t matches = {0};
    if (!file_exists(pattern) && glob(pattern, GLOB_BRACE, NULL, &matches) == 0)
        pattern = arena_string(arena, text_of(matches.gl_pathv[0]));
    globfree(&matches);
    return pattern;
}

bool stored_schema_find(const StorageSpec *spec, Arena *arena, const Schema **schema, Error *err) {
    *schema = NULL;
    Error ignored = {0}; /* A bad location is an error only if it comes to be read. */
    const char *list = spec->location;
    const char *path = location_path(location_next_item(&list, arena), &ignored);
    if (spec->is_only_checked || !path || location_is_standard(path))
        return true;
    path = first_match(path, arena);
    const char *folder = file_is_folder(path) ? path : path_folder(path, arena);
    const char *file = arena_printf(arena, "%s/.pig_schema", folder);
    return !file_exists(path) || !file_exists(file) || read_schema(file, arena, schema, err) ||
           error_locate(err, spec->location_span);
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
