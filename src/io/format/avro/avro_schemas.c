#include "io/format/avro/avro_schemas.h"
#include "data/json_string.h"

/* Piggybank's name for the tuple around an array's element that is not a record. */
#define WRAPPER "PIG_WRAPPER"

typedef struct Importer {
    bool is_piggybank;
    Arena *arena;
    Map records; /* Of Record. */
} Importer;

typedef struct Record {
    const Schema *schema; /* NULL while its fields are being converted, so in a cycle. */
} Record;

static Field import_field(Importer *importer, const char *name, const AvroType *type);

static const Schema *import_record(Importer *importer, const AvroType *type) {
    Record *record = map_get_by_address(&importer->records, type);
    if (record)
        return record->schema;
    record = ARENA_NEW(importer->arena, Record);
    map_put_by_address(&importer->records, type, record, importer->arena);
    Schema *schema = schema_new(type->member_count, importer->arena);
    for (size_t i = 0; i < type->member_count; i++)
        schema->fields[i] = import_field(importer, type->members[i].name, type->members[i].type);
    return record->schema = schema;
}

static const Schema *import_alone(Importer *importer, const char *name, const AvroType *type) {
    Field field = import_field(importer, name, type);
    return schema_of(&field, 1, importer->arena);
}

static Field import_field(Importer *importer, const char *name, const AvroType *type) {
    type = avro_without_null(type);
    Field field = {name, avro_pig_type(type->kind)};
    if (type->kind == AVRO_RECORD) {
        field.inner = import_record(importer, type);
        field.type = !field.inner && importer->is_piggybank ? TYPE_BYTEARRAY : TYPE_TUPLE;
    }
    if (type->kind != AVRO_ARRAY && (type->kind != AVRO_MAP || importer->is_piggybank))
        return field;
    const AvroType *item = avro_without_null(type->members->type);
    const char *item_name = importer->is_piggybank                      ? "ARRAY_ELEM"
                            : type_is_nested(avro_pig_type(item->kind)) ? item->name
                                                                        : NULL;
    bool is_row = type->kind == AVRO_ARRAY && item->kind == AVRO_RECORD;
    field.inner = is_row ? import_record(importer, item) : import_alone(importer, item_name, item);
    if (type->kind == AVRO_ARRAY)
        field.tuple_name = importer->is_piggybank && !is_row ? WRAPPER : item_name;
    return field;
}

const Schema *avro_to_pig_schema(const AvroType *type, bool is_piggybank, Arena *arena) {
    Importer importer = {is_piggybank, arena};
    type = avro_without_null(type);
    return type->kind == AVRO_RECORD
               ? import_record(&importer, type)
               : import_alone(&importer, is_piggybank ? "FIELD" : type->name, type);
}

typedef struct Exporter {
    const AvroOptions *options;
    Arena *arena;
    Error *err;
    Buffer json;
    Map names; /* Of the named types so far. */
    size_t record_count;
} Exporter;

/* Avro's names are ASCII words. NULL if this cannot be made one. */
static const char *export_name(Exporter *exporter, const char *name) {
    char *word = arena_string(exporter->arena, text_of(name));
    for (char *at = word; *at; at++) {
        if (*at == ':')
            *at = '_';
        if (!is_word_char(*at) || is_digit(word[0])) {
            error_set(exporter->err, ERROR_SCRIPT, NO_SPAN, "Avro does not allow the name \"%s\"",
                      name);
            return NULL;
        }
    }
    return word;
}

/* A type from the script's options, with each named type defined where it first occurs. */
static void export_given(Exporter *exporter, const AvroType *type) {
    Buffer *out = &exporter->json;
    if (type->full_name ? map_get(&exporter->names, text_of(type->name)) != NULL
                        : !type->json.text.length) {
        json_add_string(out, text_of(type->name));
        return;
    }
    if (type->full_name)
        map_put(&exporter->names, text_of(type->name), type, exporter->arena);
    bool is_union = type->kind == AVRO_UNION;
    if (type->kind < AVRO_RECORD) {
        buffer_add_text(out, type->json.text);
    } else if (type->kind == AVRO_ARRAY || type->kind == AVRO_MAP) {
        buffer_printf(out, "{\"type\":\"%s\",\"%s\":", type->name,
                      type->kind == AVRO_MAP ? "values" : "items");
        export_given(exporter, type->members->type);
        buffer_add_char(out, '}');
    } else {
        if (!is_union)
            buffer_printf(out, "{\"type\":\"record\",\"name\":\"%s\",\"fields\":", type->name);
        buffer_add_char(out, '[');
        for (size_t i = 0; i < type->member_count; i++) {
            buffer_add(out, i ? "," : "");
            if (!is_union)
                buffer_printf(out, "{\"name\":\"%s\",\"type\":", type->members[i].name);
            export_given(exporter, type->members[i].type);
            buffer_add(out, is_union ? "" : "}");
        }
        buffer_add(out, is_union ? "]" : "]}");
    }
}

static bool export_field(Exporter *exporter, const Field *field, const char *name,
                         bool is_nullable);

static const char *new_record_name(Exporter *exporter, const char *wanted) {
    Arena *arena = exporter->arena;
    const char *name = exporter->options->is_piggybank
                           ? arena_printf(arena, "TUPLE_%zu", exporter->record_count++)
                           : wanted;
    for (size_t i = 1; map_get(&exporter->names, text_of(name)); i++)
        name = arena_printf(arena, "%s_%zu", wanted, i);
    map_put(&exporter->names, text_of(name), name, arena);
    return name;
}

static bool export_record(Exporter *exporter, const Schema *schema, const char *name, bool is_top) {
    const AvroOptions *options = exporter->options;
    Buffer *out = &exporter->json;
    name = new_record_name(exporter, name);
    buffer_printf(out, "{\"type\":\"record\",\"name\":\"%s\",", name);
    if (is_top && options->namespace) {
        buffer_add(out, "\"namespace\":");
        json_add_string(out, text_of(options->namespace));
        buffer_add_char(out, ',');
    }
    buffer_add(out, "\"fields\":[");
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        const char *key = field->name ? export_name(exporter, field->name)
                                      : arena_printf(exporter->arena, "%s_%zu",
                                                     options->is_piggybank ? "FIELD" : name, i);
        const AvroFieldOption *given = is_top ? avro_field_option(options, i) : NULL;
        if (!key)
            return false;
        buffer_printf(out, "%s{\"name\":\"%s\",\"type\":", i ? "," : "", key);
        if (given && given->type)
            export_given(exporter, given->type);
        else if (!export_field(exporter, field, key, !given && !options->forbids_nulls))
            return false;
        buffer_add_char(out, '}');
    }
    buffer_add(out, "]}");
    return true;
}

static bool export_items(Exporter *exporter, const Field *field, const char *name) {
    bool is_nullable = !exporter->options->forbids_nulls;
    bool is_wrapped =
        field->tuple_name && strcmp(field->tuple_name, WRAPPER) == 0 && field->inner->count == 1;
    if (field->type == TYPE_MAP || is_wrapped)
        return export_field(exporter, field->inner->fields, name, is_nullable);
    return export_field(exporter, &(Field){.type = TYPE_TUPLE, .inner = field->inner}, name,
                        is_nullable && exporter->options->is_piggybank);
}

static bool export_field(Exporter *exporter, const Field *field, const char *name,
                         bool is_nullable) {
    static const char *const scalars[TYPE_COUNT] = {
        [TYPE_NULL] = "bytes",        [TYPE_BOOLEAN] = "boolean",   [TYPE_INT] = "int",
        [TYPE_LONG] = "long",         [TYPE_FLOAT] = "float",       [TYPE_DOUBLE] = "double",
        [TYPE_BIGINTEGER] = "string", [TYPE_BIGDECIMAL] = "string", [TYPE_DATETIME] = "long",
        [TYPE_BYTEARRAY] = "bytes",   [TYPE_CHARARRAY] = "string",
    };
    Buffer *out = &exporter->json;
    if (type_is_nested(field->type) && !field->inner) {
        error_set(exporter->err, ERROR_SCRIPT, NO_SPAN,
                  "AvroStorage needs to know what the %s \"%s\" holds", type_name(field->type),
                  name);
        return error_hint(exporter->err, "declare it, as in map[chararray] or {(n:int)}, or give "
                                         "AvroStorage a schema");
    }
    bool ok = true;
    buffer_add(out, is_nullable ? "[\"null\"," : "");
    if (field->type == TYPE_TUPLE) {
        ok = export_record(exporter, field->inner, name, false);
    } else if (type_is_nested(field->type)) {
        buffer_add(out, field->type == TYPE_MAP ? "{\"type\":\"map\",\"values\":"
                                                : "{\"type\":\"array\",\"items\":");
        ok = export_items(exporter, field, name);
        buffer_add_char(out, '}');
    } else {
        buffer_printf(out, "\"%s\"", scalars[field->type]);
    }
    buffer_add(out, is_nullable ? "]" : "");
    return ok;
}

const AvroType *avro_from_pig_schema(const Schema *schema, const AvroOptions *options, Arena *arena,
                                     Error *err) {
    Exporter exporter = {options, arena, err};
    const char *name = export_name(&exporter, options->record_name);
    /* Piggybank stores a lone field with no record around it. */
    bool is_bare = options->is_piggybank && schema->count == 1 && !options->field_count;
    bool ok =
        name && (is_bare ? export_field(&exporter, schema->fields, "FIELD", !options->forbids_nulls)
                         : export_record(&exporter, schema, name, true));
    const AvroType *type = ok ? avro_type_parse(buffer_text(&exporter.json), arena, err) : NULL;
    buffer_free(&exporter.json);
    return type;
}
