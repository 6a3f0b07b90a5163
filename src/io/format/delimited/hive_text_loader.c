#include "io/format/delimited/hive_text.h"

#include "base/base64.h"
#include "data/value_list.h"
#include "io/format/delimited/delimited.h"

typedef struct HiveTextLoader {
    DelimitedLoader delimited;
    const HiveText *form;
} HiveTextLoader;

typedef struct Reader {
    const HiveText *form;
    char escape; /* NUL where the block has none. */
    Cast cast;
} Reader;

size_t hive_text_levels(const HiveType *type) {
    size_t deepest = type->element ? hive_text_levels(type->element) : 0;
    for (size_t i = 0; i < type->fields.count; i++)
        deepest = size_max(deepest, hive_text_levels(type->fields.at[i].type));
    return deepest + hive_type_is_nested(type) + (type->kind == HIVE_MAP);
}

Value hive_text_scalar(Text text, const HiveType *type, Cast *cast) {
    if (type->kind != HIVE_BOOLEAN || !text.length)
        return type->kind == HIVE_BOOLEAN ? value_null() : hive_value_parse(text, type, cast);
    return value_cast(value_chararray(text), &(Field){.type = TYPE_BOOLEAN}, cast);
}

/* Takes what `rest` has before the next separator. Past the last one, its bytes are NULL. */
static Text take_part(const Reader *reader, Text *rest, size_t level) {
    Text part = {rest->bytes, 0};
    while (part.length < rest->length && part.bytes[part.length] != reader->form->separators[level])
        part.length += reader->escape && part.bytes[part.length] == reader->escape ? 2 : 1;
    part.length = size_min(part.length, rest->length);
    *rest = part.length < rest->length ? text_from(*rest, part.length + 1) : (Text){0};
    return part;
}

static Text unescaped(const Reader *reader, Text text) {
    if (!reader->escape || !memchr(text.bytes, reader->escape, text.length))
        return text;
    char *plain = arena_alloc(reader->cast.arena, text.length), *out = plain;
    for (const char *at = text.bytes; at < text_end(text); at++) {
        bool is_escaped = *at == reader->escape && at + 1 < text_end(text);
        at += is_escaped;
        *out++ = (char)(is_escaped && *at == 'n' ? '\n' : is_escaped && *at == 'r' ? '\r' : *at);
    }
    return text_between(plain, out);
}

/* As in Hive, what is not Base64 stands for itself. */
static Value read_binary(Text text, Cast *cast) {
    cast->scratch->length = 0;
    if (!base64_decode(cast->scratch, text))
        return value_bytearray(text);
    return value_copy(value_bytearray(buffer_text(cast->scratch)), cast->arena);
}

static Value read_value(Reader *reader, Text text, const HiveType *type, size_t level);

static Value read_array(Reader *reader, Text text, const HiveType *type, size_t level) {
    Arena *arena = reader->cast.arena;
    ValueList tuples = {0};
    for (Text rest = text; text.length && rest.bytes;) {
        Value *element = values_alloc(arena, 1);
        *element = read_value(reader, take_part(reader, &rest, level), type->element, level + 1);
        *value_list_next(&tuples, arena) = value_tuple(element, 1);
    }
    return value_bag(tuples.at, tuples.count);
}

/* Of two equal keys the first counts. */
static Value read_map(Reader *reader, Text text, const HiveType *type, size_t level) {
    enum { FEW_ENTRIES = 16 };
    Arena *arena = reader->cast.arena;
    ValueList entries = {0};
    Map seen = {0};
    for (Text rest = text; text.length && rest.bytes;) {
        Text entry = take_part(reader, &rest, level);
        Value key = read_value(reader, take_part(reader, &entry, level + 1), type->key, 0);
        if (value_is_null(key))
            continue;
        key = hive_map_key(key, type->key, &reader->cast);
        if (map_find_key((Items){entries.at, size_min(entries.count, 2 * FEW_ENTRIES)},
                         value_text(key)) ||
            map_get(&seen, value_text(key)))
            continue;
        if (entries.count >= 2 * FEW_ENTRIES)
            map_put(&seen, value_text(key), reader, arena);
        *value_list_next(&entries, arena) = key;
        Value value = read_value(reader, entry, type->element, level + 2);
        *value_list_next(&entries, arena) = value;
    }
    return value_of_items(TYPE_MAP, entries.at, entries.count);
}

static Value read_value(Reader *reader, Text text, const HiveType *type, size_t level) {
    Cast *cast = &reader->cast;
    if (!text.bytes || text_equal(text, reader->form->null_text))
        return value_null();
    if (type->kind == HIVE_ARRAY || type->kind == HIVE_MAP)
        return (type->kind == HIVE_ARRAY ? read_array : read_map)(reader, text, type, level);
    if (type->kind == HIVE_STRUCT) {
        Value *fields = values_alloc(cast->arena, type->fields.count);
        for (size_t i = 0; i < type->fields.count; i++)
            fields[i] = read_value(reader, take_part(reader, &text, level), type->fields.at[i].type,
                                   level + 1);
        return value_tuple(fields, type->fields.count);
    }
    text = unescaped(reader, text);
    if (type->kind == HIVE_BINARY)
        return read_binary(text, cast);
    Value string = value_cast(value_bytearray(text), &(Field){.type = TYPE_CHARARRAY}, cast);
    return hive_text_scalar(value_text(string), type, cast);
}

static __attribute__((noinline)) void read_field(Reader *reader, LineDecoder *lines, size_t column,
                                                 size_t row) {
    Value *field = &lines->store.columns[column][row], written = *field;
    const HiveType *type = reader->form->columns.at[column].type;
    Cast *cast = &reader->cast;
    *field = read_value(reader, value_text(written), type, 1);
    if (cast->lost_value)
        line_decoder_warn(lines, (Cause){NO_SPAN, lines->subjects[column], "does not fit its type"},
                          written, row);
    if (cast->lost_bytes)
        line_decoder_warn(
            lines,
            (Cause){NO_SPAN, lines->subjects[column], "is not UTF-8", lines->encoding_advice},
            written, row);
    if (cast->lost_digits)
        hive_report_cut_timestamp(
            lines->context, (Cause){lines->loader->spec.location_span, lines->subjects[column]},
            written, &lines->store.batch, row);
    cast->lost_value = cast->lost_bytes = cast->lost_digits = false;
}

/* `quick` is a type for which cast_quickly gives what Hive does, or else TYPE_NULL. */
__attribute__((always_inline)) static inline void
read_column(Reader *reader, LineDecoder *lines, size_t column, size_t row_count, Type quick) {
    const Text null_text = reader->form->null_text;
    Value *values = lines->store.columns[column];
    for (size_t row = 0; row < row_count; row++) {
        Value *field = &values[row];
        if (field->length == null_text.length && text_equal(value_text(*field), null_text))
            value_store(field, TYPE_NULL, 0, 0);
        else if (quick == TYPE_NULL || !cast_quickly(field, quick, ZONE_UTC, field))
            read_field(reader, lines, column, row);
    }
}

static void convert(LineDecoder *lines, const Splitter *splitter, size_t column) {
    const HiveText *form = ((const HiveTextLoader *)lines->loader)->form;
    Reader reader = {form,
                     (char)(splitter->has_escapes ? form->escape : 0),
                     {&lines->batch_arena, &lines->scratch, lines->context->env->zone}};
    HiveKind kind = form->columns.at[column].type->kind;
    if (kind == HIVE_STRING && !reader.escape)
        read_column(&reader, lines, column, splitter->row_count, TYPE_CHARARRAY);
    else if (kind == HIVE_INT || kind == HIVE_BIGINT || kind == HIVE_DOUBLE)
        read_column(&reader, lines, column, splitter->row_count,
                    lines->loader->schema->fields[column].type);
    else
        read_column(&reader, lines, column, splitter->row_count, TYPE_NULL);
}

const Loader *hive_text_loader_new(const StorageSpec *spec, const HiveText *form, Arena *arena) {
    HiveTextLoader *self = ARENA_NEW(arena, HiveTextLoader);
    *self = (HiveTextLoader){
        *delimited_loader_new(spec, hive_columns_schema(form->columns, arena), arena), form};
    DelimitedLoader *format = &self->delimited;
    format->rules =
        (FieldRules){{form->separators[0]}, .escape = form->escape, .keeps_empty = true};
    format->convert = convert;
    format->framing.encoding = form->encoding;
    if (form->header_count)
        delimited_loader_skip_header(format, form->header_count);
    return &format->loader;
}
