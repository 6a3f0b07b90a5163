#include "io/format/json/json_storage.h"

#include "data/format.h"
#include "data/json.h"
#include "data/json_string.h"
#include "data/number.h"
#include "io/format/bson/bson_encoder.h"
#include "io/format/options.h"
#include "io/format/stored_schema.h"

/* A field of a row or tuple, with its name already written out. */
typedef struct Member {
    Text prefix;                /* All that comes before its value. Padded to whole Lanes. */
    const struct Member *inner; /* For each field of its own schema, if it has one. */
    size_t inner_count;
    bool is_wrapper; /* Its tuples are written as their one field, which has no name. */
} Member;

typedef struct JsonStorer {
    FileStorer file;
    Member row;
} JsonStorer;

typedef struct Encoding {
    Buffer *out;
    Arena scratch;
    Value invalid_text; /* In the row at hand. */
} Encoding;

static const Member shapeless;

static void add_other(Encoding *encoding, Value value, const Member *member);

__attribute__((always_inline)) static inline void add_value(Encoding *encoding, Value value,
                                                            const Member *member) {
    if (type_is_integer(value.type))
        number_add_integer(encoding->out, value.integer);
    else if (value.type == TYPE_DOUBLE && isfinite(value.real))
        number_add_double(encoding->out, value.real);
    else if (!type_is_text(value.type))
        add_other(encoding, value, member);
    else if (!json_add_string(encoding->out, value_text(value)))
        encoding->invalid_text = value;
}

__attribute__((always_inline)) static inline void add_member(Encoding *encoding, Value value,
                                                             const Member *member) {
    Text prefix = member->prefix;
    char *at = buffer_reserve(encoding->out, prefix.length + sizeof(Lanes));
    size_t copied = 0;
    do
        lanes_copy(at + copied, prefix.bytes + copied);
    while ((copied += sizeof(Lanes)) < prefix.length);
    encoding->out->length += prefix.length;
    add_value(encoding, value, member);
}

/* As in Pig, a tuple is cut or padded to its schema. */
static void add_object(Encoding *encoding, Items fields, const Member *tuple) {
    for (size_t i = 0; i < tuple->inner_count; i++)
        add_member(encoding, i < fields.count ? fields.at[i] : value_null(), &tuple->inner[i]);
    buffer_add_char(encoding->out, '}');
}

/* Of a map, a bag, or a tuple with no schema. */
static void add_items(Encoding *encoding, Value value, const Member *member) {
    Buffer *out = encoding->out;
    Items items = value_items(value, &encoding->scratch);
    bool is_map = value.type == TYPE_MAP;
    bool may_unwrap = value.type == TYPE_BAG && (!member->inner_count || member->is_wrapper);
    if (is_map || may_unwrap)
        member = member->inner_count ? member->inner : &shapeless;
    buffer_add_char(out, is_map ? '{' : '[');
    for (size_t i = 0; i < items.count; i++) {
        if (i)
            buffer_add_char(out, is_map && i % 2 ? ':' : ',');
        Items fields = may_unwrap ? value_items(items.at[i], &encoding->scratch) : (Items){0};
        add_value(encoding, fields.count == 1 ? fields.at[0] : items.at[i], member);
    }
    buffer_add_char(out, is_map ? '}' : ']');
}

static void add_other(Encoding *encoding, Value value, const Member *member) {
    Buffer *out = encoding->out;
    if (value_is_null(value)) {
        buffer_add(out, "null");
    } else if (value.type == TYPE_TUPLE && member->inner_count) {
        add_object(encoding, value_items(value, &encoding->scratch), member);
    } else if (type_is_nested(value.type)) {
        add_items(encoding, value, member);
    } else if (value.type == TYPE_DATETIME || (type_is_real(value.type) && !isfinite(value.real))) {
        buffer_add_char(out, '"');
        value_format(out, value);
        buffer_add_char(out, '"');
    } else {
        value_format(out, value);
    }
}

static bool warn_of_bytes(const FileStorer *file, Value offender, const Batch *batch, size_t row,
                          Context *context) {
    Cause cause = cause_not_utf8(file->storer.spec.location_span, "a field");
    return context_warn(context, &cause, offender, batch, row);
}

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    const Member *members = ((const JsonStorer *)file)->row.inner;
    Encoding encoding = {.out = out};
    bool ok = true;
    for (size_t row = 0; ok && row < batch->count; row++) {
        encoding.invalid_text = value_null();
        for (size_t i = 0; i < batch->width; i++)
            add_member(&encoding, batch->columns[i][row], &members[i]);
        buffer_add(out, "}\n");
        ok = value_is_null(encoding.invalid_text) ||
             warn_of_bytes(file, encoding.invalid_text, batch, row, context);
    }
    arena_free(&encoding.scratch);
    return ok;
}

static Member member_of(const Schema *schema, Arena *arena) {
    if (!schema)
        return shapeless;
    Member *inner = ARENA_ARRAY(arena, Member, schema->count);
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        inner[i] = member_of(field->inner, arena);
        Buffer prefix = {0};
        buffer_add_char(&prefix, i ? ',' : '{');
        json_add_string(&prefix, text_of(field->name ? field->name : ""));
        buffer_add_char(&prefix, ':');
        inner[i].prefix.length = prefix.length;
        buffer_repeat(&prefix, ' ', sizeof(Lanes));
        inner[i].prefix.bytes = buffer_finish(&prefix, arena);
    }
    return (Member){.inner = inner,
                    .inner_count = schema->count,
                    .is_wrapper = schema->count == 1 && !schema->fields->name};
}

/* Calls the unnamed fields of each tuple val_0, val_1 and so on, passing over names in use. */
static const Schema *with_names(const Schema *schema, bool is_map, Arena *arena) {
    if (!schema)
        return NULL;
    Schema *named = schema_copy(schema, arena);
    NameIndex names = schema_index(schema, arena);
    size_t number = 0, index;
    for (Field *field = named->fields; field < named->fields + named->count; field++) {
        while (!field->name && !is_map) {
            const char *name = arena_printf(arena, "val_%zu", number++);
            field->name =
                schema_find_indexed(schema, &names, name, &index) == SCHEMA_ABSENT ? name : NULL;
        }
        field->inner = with_names(field->inner, field->type == TYPE_MAP, arena);
    }
    return named;
}

static JsonStorer *new_storer(const StorageSpec *spec, const Schema *schema, Arena *arena) {
    JsonStorer *storer = ARENA_NEW(arena, JsonStorer);
    file_storer_init(&storer->file, spec);
    storer->file.encode = encode;
    storer->row = member_of(schema, arena);
    return storer;
}

const Storer *json_table_storer_new(const StorageSpec *spec, Arena *arena) {
    return &new_storer(spec, spec->schema, arena)->file.storer;
}

const Storer *json_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err) {
    if (!options_check_count(spec, 0, "JsonStorage()", err))
        return NULL;
    if (spec->schema && bson_is_document_schema(spec->schema))
        return extended_json_storer_new(spec, env, arena, err);
    if (!spec->schema && !spec->is_only_checked) {
        error_set(err, ERROR_SCRIPT, spec->function_span,
                  "JsonStorage needs names for the fields, but the relation has no schema");
        error_hint(err, "name them with AS, in the LOAD or in a FOREACH");
        return NULL;
    }
    const Schema *named =
        with_names(spec->schema ? spec->schema : schema_new(0, arena), false, arena);
    JsonStorer *storer = new_storer(spec, named, arena);
    stored_schema_attach(&storer->file, named, text_of("\t"), arena);
    return &storer->file.storer;
}
