/* A batch is first written as if no value of its plain columns needed an escape. Only if the count
 * of delimiters shows otherwise is each value looked at. */
#include "io/format/delimited/hive_text.h"

#include "base/base64.h"
#include "io/format/delimited/delimited.h"
#include "io/transport/file_storer.h"

#include <limits.h>

typedef struct HiveTextStorer {
    FileStorer file;
    const HiveText *form;
    const char **subjects;
    uint8_t depths[UCHAR_MAX + 1]; /* For each byte, the level whose values it would cut. */
} HiveTextStorer;

typedef struct Writer {
    const HiveText *form;
    const uint8_t *depths;
    Buffer out, plain;
    Arena arena;
    bool is_split, is_misread; /* The value in hand would be. */
} Writer;

static bool is_null_text(const Writer *writer, size_t start) {
    return text_equal(text_from(buffer_text(&writer->out), start), writer->form->null_text);
}

/* The separators of the first `level` levels would cut it. */
static void add_text(Writer *writer, Text text, size_t level) {
    const HiveText *form = writer->form;
    char *out = buffer_reserve(&writer->out, 2 * text.length);
    const uint8_t *depths = writer->depths;
    bool hides_null = form->escape && text_equal(text, form->null_text);
    for (const char *at = text.bytes; at < text_end(text); at++) {
        if (depths[(unsigned char)*at] >= level && (!hides_null || *at == 'n' || *at == 'r')) {
            *out++ = *at;
            continue;
        }
        writer->is_split |= !form->escape;
        hides_null = false;
        *out++ = form->escape;
        *out++ = (char)(*at == '\n' ? 'n' : *at == '\r' ? 'r' : *at);
    }
    buffer_end_at(&writer->out, out);
}

static void add_value(Writer *writer, Value value, const HiveType *type, size_t level);

static void add_members(Writer *writer, Value value, const HiveType *type, size_t level) {
    const char *separators = writer->form->separators;
    Items items = value_items(value, &writer->arena);
    size_t start = writer->out.length;
    for (size_t i = 0; i < items.count; i++) {
        bool is_map = type->kind == HIVE_MAP;
        if (i)
            buffer_add_char(&writer->out, separators[level + (is_map && i % 2)]);
        if (is_map)
            add_value(writer, items.at[i], i % 2 ? type->element : hive_type_of(HIVE_STRING),
                      level + 2);
        else if (type->kind == HIVE_ARRAY)
            add_value(writer, tuple_field(items.at[i], 0, &writer->arena), type->element,
                      level + 1);
        else
            add_value(writer, items.at[i], type->fields.at[i].type, level + 1);
    }
    writer->is_misread |= type->kind == HIVE_ARRAY && items.count && writer->out.length == start;
}

static void add_value(Writer *writer, Value value, const HiveType *type, size_t level) {
    size_t start = writer->out.length;
    if (value_is_null(value)) {
        buffer_add_text(&writer->out, writer->form->null_text);
        return;
    }
    writer->plain.length = 0;
    if (hive_type_is_nested(type))
        add_members(writer, value, type, level);
    else if (type->kind == HIVE_BINARY)
        base64_encode(&writer->plain, value_text(value));
    else if (type->kind != HIVE_STRING)
        hive_value_format(&writer->plain, value, type);
    if (!hive_type_is_nested(type))
        add_text(writer,
                 type->kind == HIVE_STRING ? value_text(value) : buffer_text(&writer->plain),
                 level);
    writer->is_misread |= is_null_text(writer, start);
}

static bool report(const HiveTextStorer *storer, Writer *writer, const Batch *batch, size_t column,
                   size_t row, Context *context) {
    const StorageSpec *spec = &storer->file.storer.spec;
    if (!writer->is_split) {
        Cause cause = {spec->location_span, storer->subjects[column],
                       "cannot be told from a null or an empty array", "will be read as that"};
        writer->is_misread = false;
        return context_warn(context, &cause, value_null(), batch, row);
    }
    error_set(&context->err, ERROR_DATA, spec->location_span,
              "a value of %s holds a delimiter or a line break, and would be split when it is read",
              storer->subjects[column]);
    context_blame_row(context, batch, row);
    return error_hint(
        &context->err,
        "create the table with FIELDS TERMINATED BY '...' ESCAPED BY '\\\\', or as JSON");
}

/* Whether delimited_add_rows writes it as Hive does. */
static bool is_plain(const HiveType *type) {
    return type->kind == HIVE_STRING || (type->kind <= HIVE_DOUBLE && type->kind != HIVE_DECIMAL);
}

/* The column as delimited_add_rows is to take it. NULL on failure. */
static const Value *prepare(const HiveTextStorer *storer, Writer *writer, const Batch *batch,
                            size_t column, bool is_careful, Context *context) {
    const HiveText *form = storer->form;
    const HiveType *type = form->columns.at[column].type;
    const Text null_text = form->null_text;
    const bool is_trusted = !is_careful && is_plain(type);
    Value *prepared = values_alloc(&writer->arena, batch->count);
    for (size_t row = 0; row < batch->count; row++) {
        const Value *value = &batch->columns[column][row];
        prepared[row] = value->type == TYPE_NULL ? value_bytearray(null_text) : *value;
        if (value->type == TYPE_NULL ||
            (is_trusted && (!type_is_text(value->type) || value->length != null_text.length)))
            continue;
        writer->out.length = 0;
        add_value(writer, *value, type, 1);
        prepared[row] = value_copy(value_bytearray(buffer_text(&writer->out)), &writer->arena);
        if ((writer->is_split || writer->is_misread) &&
            !report(storer, writer, batch, column, row, context))
            return NULL;
    }
    return prepared;
}

static bool is_intact(const HiveText *form, Text rows, size_t field_count) {
    return scanner_count(rows, form->separators[0]) == field_count &&
           !(form->escape && memchr(rows.bytes, form->escape, rows.length));
}

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    const HiveTextStorer *storer = (const HiveTextStorer *)file;
    const HiveText *form = storer->form;
    RowLayout layout = {text_of(""), {form->separators, 1}, text_of("\n")};
    Writer writer = {form, storer->depths};
    Batch prepared = {batch->count, form->columns.count,
                      ARENA_ARRAY(&writer.arena, const Value *, form->columns.count)};
    size_t start = out->length;
    bool ok = true, is_done = false;
    for (int attempt = 0; ok && !is_done; attempt++) {
        for (size_t i = 0; ok && i < prepared.width; i++)
            if (!attempt || is_plain(form->columns.at[i].type))
                ok = (prepared.columns[i] = prepare(storer, &writer, batch, i, attempt, context)) !=
                     NULL;
        out->length = start;
        if (ok)
            delimited_add_rows(out, &layout, file->storer.spec.schema, &prepared, 0, batch->count);
        is_done = attempt || is_intact(form, text_from(buffer_text(out), start),
                                       batch->count * prepared.width);
    }
    buffer_free(&writer.out);
    buffer_free(&writer.plain);
    arena_free(&writer.arena);
    return ok;
}

/* Without one, the first rows would be skipped in its place. */
static bool add_header(const FileStorer *file, Buffer *out, Context *context) {
    const HiveText *form = ((const HiveTextStorer *)file)->form;
    for (size_t i = 0; i < form->columns.count; i++)
        buffer_printf(out, "%.*s%s", i > 0, form->separators, form->columns.at[i].name);
    buffer_repeat(out, '\n', form->header_count);
    return true;
}

const Storer *hive_text_storer_new(const StorageSpec *spec, const HiveText *form, Arena *arena) {
    HiveTextStorer *self = ARENA_NEW(arena, HiveTextStorer);
    file_storer_init(&self->file, spec);
    const Schema *schema = self->file.storer.spec.schema =
        hive_columns_schema(form->columns, arena);
    self->file.encode = encode;
    self->file.add_header = form->header_count ? add_header : NULL;
    self->form = form;
    memset(self->depths, UINT8_MAX, sizeof self->depths);
    for (size_t level = strlen(form->separators); level-- > 0;)
        self->depths[(unsigned char)form->separators[level]] = (uint8_t)level;
    self->depths['\n'] = self->depths['\r'] = 0;
    if (form->escape)
        self->depths[(unsigned char)form->escape] = 0;
    self->subjects = schema_subjects(schema, schema->count, arena);
    return &self->file.storer;
}
