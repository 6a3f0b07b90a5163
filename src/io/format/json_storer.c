#include "io/format/json_storage.h"

#include "base/utf8.h"
#include "data/format.h"
#include "data/json.h"
#include "io/format/options.h"
#include "io/format/stored_schema.h"

typedef struct JsonStorer {
    FileStorer file;
    const Schema *schema; /* Every field has a name. */
    Text *prefixes;       /* For each column, all that comes before its value. */
} JsonStorer;

typedef struct Encoding {
    Buffer *out;
    Arena scratch;
    Value invalid_text; /* In the row at hand. */
} Encoding;

static void add_value(Encoding *encoding, Value value, const Schema *inner);

static void add_tuple(Encoding *encoding, Items fields, const Schema *schema) {
    Buffer *out = encoding->out;
    buffer_add_char(out, '{');
    for (size_t i = 0; i < fields.count; i++) {
        Field field = schema_field(schema, i);
        if (i)
            buffer_add_char(out, ',');
        if (field.name)
            json_add_string(out, text_of(field.name));
        else
            buffer_printf(out, "\"val_%zu\"", i);
        buffer_add_char(out, ':');
        add_value(encoding, fields.at[i], field.inner);
    }
    buffer_add_char(out, '}');
}

static void add_collection(Encoding *encoding, Items items, bool is_map, const Schema *inner) {
    Buffer *out = encoding->out;
    buffer_add_char(out, is_map ? '{' : '[');
    for (size_t i = 0; i < items.count; i++) {
        if (i)
            buffer_add_char(out, is_map && i % 2 ? ':' : ',');
        add_value(encoding, items.at[i], is_map ? schema_field(inner, 0).inner : inner);
    }
    buffer_add_char(out, is_map ? '}' : ']');
}

static void add_value(Encoding *encoding, Value value, const Schema *inner) {
    Buffer *out = encoding->out;
    if (value_is_null(value)) {
        buffer_add(out, "null");
    } else if (value.type == TYPE_BYTEARRAY && !utf8_is_valid(value_text(value))) {
        encoding->invalid_text = value;
        json_add_string(out, utf8_repair(value_text(value), &encoding->scratch));
    } else if (type_is_text(value.type)) {
        json_add_string(out, value_text(value));
    } else if (value.type == TYPE_TUPLE) {
        add_tuple(encoding, value_items(value, &encoding->scratch), inner);
    } else if (type_is_nested(value.type)) {
        add_collection(encoding, value_items(value, &encoding->scratch), value.type == TYPE_MAP,
                       inner);
    } else if (value.type == TYPE_DATETIME || (type_is_real(value.type) && !isfinite(value.real))) {
        buffer_add_char(out, '"');
        value_format(out, value);
        buffer_add_char(out, '"');
    } else {
        value_format(out, value);
    }
}

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    const JsonStorer *storer = (const JsonStorer *)file;
    Cause cause = {file->storer.spec.location_span, "a field", "is not UTF-8",
                   "got U+FFFD for each bad byte"};
    Encoding encoding = {.out = out};
    bool ok = true;
    for (size_t row = 0; ok && row < batch->count; row++) {
        encoding.invalid_text = value_null();
        for (size_t i = 0; i < batch->width; i++) {
            buffer_add_text(out, storer->prefixes[i]);
            add_value(&encoding, batch->columns[i][row], storer->schema->fields[i].inner);
        }
        buffer_add(out, "}\n");
        ok = value_is_null(encoding.invalid_text) ||
             context_warn(context, &cause, encoding.invalid_text, batch, row);
    }
    arena_free(&encoding.scratch);
    return ok;
}

/* Calls the unnamed fields of each tuple val_0, val_1 and so on, passing over names in use. */
static const Schema *with_names(const Schema *schema, bool is_map, Arena *arena) {
    if (!schema)
        return NULL;
    Schema *named = schema_of(schema->fields, schema->count, arena);
    size_t number = 0, index;
    for (Field *field = named->fields; field < named->fields + named->count; field++) {
        while (!field->name && !is_map) {
            const char *name = arena_printf(arena, "val_%zu", number++);
            field->name = schema_find(schema, name, &index) == SCHEMA_ABSENT ? name : NULL;
        }
        field->inner = with_names(field->inner, field->type == TYPE_MAP, arena);
    }
    return named;
}

const Storer *json_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err) {
    if (!options_check_count(spec, 0, "JsonStorage()", err))
        return NULL;
    if (!spec->schema && !spec->is_only_checked) {
        error_set(err, ERROR_SCRIPT, spec->function_span,
                  "JsonStorage needs names for the fields, but the relation has no schema");
        error_hint(err, "name them with AS, in the LOAD or in a FOREACH");
        return NULL;
    }
    JsonStorer *storer = ARENA_NEW(arena, JsonStorer);
    file_storer_init(&storer->file, spec);
    storer->file.encode = encode;
    storer->schema = with_names(spec->schema ? spec->schema : schema_new(0, arena), false, arena);
    storer->prefixes = ARENA_ARRAY(arena, Text, storer->schema->count);
    for (size_t i = 0; i < storer->schema->count; i++) {
        Buffer prefix = {0};
        buffer_add_char(&prefix, i ? ',' : '{');
        json_add_string(&prefix, text_of(storer->schema->fields[i].name));
        buffer_add_char(&prefix, ':');
        storer->prefixes[i] = text_of(buffer_finish(&prefix, arena));
    }
    stored_schema_attach(&storer->file, storer->schema, text_of("\t"), arena);
    return &storer->file.storer;
}
