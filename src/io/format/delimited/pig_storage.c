#include "io/format/delimited/pig_storage.h"

#include "base/scanner.h"
#include "base/suggest.h"
#include "io/format/delimited/delimited.h"
#include "io/format/options.h"
#include "io/format/stored_schema.h"
#include "io/storage_class.h"

#include <limits.h>
#include <stdlib.h>

typedef struct Options {
    Text delimiter;
    RowTags tags;
    bool stores_schema, ignores_schema, overwrites;
} Options;

typedef struct PigStorer {
    FileStorer file;
    Text delimiter;
} PigStorer;

bool pig_storage_parse_delimiter(const char *written, Span span, Arena *arena, Text *delimiter,
                                 Error *err) {
    Text text = text_of(written);
    if (text.length > 2 && text.bytes[0] == '\'' && text_ends_with(text, "'"))
        text = (Text){text.bytes + 1, text.length - 2};
    *delimiter = text_is(text, "\\t") ? text_of("\t") : text;
    bool is_valid = text.length == 1 || (text.length > 1 && !strpbrk(written, "\r\n"));
    if (delimiter->length > 1 && text.bytes[0] == '\\') {
        char *end;
        unsigned long code = strtoul(text.bytes + 2, &end, text.bytes[1] == 'x' ? 16 : 10);
        is_valid = strchr("xu", text.bytes[1]) && text.length > 2 && end == text_end(text) &&
                   code <= UCHAR_MAX;
        *delimiter = (Text){arena_copy(arena, &(unsigned char){(unsigned char)code}, 1), 1};
    }
    if (is_valid)
        return true;
    error_set(err, ERROR_SCRIPT, span, "'%s' is not a delimiter", written);
    return error_hint(err, "write one as ',', '\\t' or '\\u0001'");
}

static bool refuse_flag(const char *flag, Span span, Error *err) {
    static const char *const flags[] = {"-schema",  "-noschema",  "-tagFile",
                                        "-tagPath", "-tagOffset", "-overwrite"};
    Suggestion near = {.wanted = text_of(flag)};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        suggestion_offer(&near, flags[i]);
    error_set(err, ERROR_SCRIPT, span, "PigStorage has no option \"%s\"", flag);
    suggestion_hint(&near, err);
    return error_hint(
        err, "it has -schema, -noschema, -tagFile, -tagPath, -tagOffset and -overwrite true");
}

static bool parse_options(const StorageSpec *spec, Arena *arena, Options *options, Error *err) {
    *options = (Options){0};
    if (!options_check_count(spec, 2, "PigStorage('DELIMITER', '-OPTION ...')", err) ||
        !pig_storage_parse_delimiter(option_at(spec, 0, "\t"), spec->function_span, arena,
                                     &options->delimiter, err))
        return false;
    char *words = arena_string(arena, text_of(option_at(spec, 1, ""))), *rest;
    for (const char *flag; (flag = strtok_r(words, " \t\r\n=", &rest)); words = NULL) {
        Text name = text_of(flag + strspn(flag, "-"));
        if (text_is(name, "schema")) {
            options->stores_schema = true;
        } else if (text_is(name, "noschema")) {
            options->ignores_schema = true;
        } else if (text_is(name, "tagFile") || text_is(name, "tagsource")) {
            options->tags.file = TAG_FILE_NAME;
        } else if (text_is(name, "tagPath")) {
            options->tags.file =
                options->tags.file == TAG_NONE ? TAG_FILE_PATH : options->tags.file;
        } else if (text_is(name, "tagOffset")) {
            options->tags.has_offset = true;
        } else if (text_is(name, "overwrite")) {
            const char *value = rest[strspn(rest, " ")] == '-' ? NULL : strtok_r(NULL, " ", &rest);
            options->overwrites = value && text_is_word(text_of(value), "true");
        } else {
            return refuse_flag(flag, spec->function_span, err);
        }
    }
    return true;
}

static const Schema *with_tags(const Schema *stored, RowTags tags, Arena *arena) {
    const Field fields[] = {
        {tags.file == TAG_FILE_NAME ? "INPUT_FILE_NAME" : "INPUT_FILE_PATH", TYPE_CHARARRAY},
        {"INPUT_FILE_OFFSET", TYPE_LONG}};
    if (!stored)
        return NULL;
    const Field *first = &fields[tags.file == TAG_NONE];
    return schema_concat(schema_of(first, row_tag_count(tags), arena), stored, arena);
}

const Loader *pig_storage_new_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err) {
    Options options;
    const Schema *schema = NULL;
    if (!parse_options(spec, arena, &options, err) ||
        (!options.ignores_schema && !stored_schema_find(spec, arena, &schema, err)))
        return NULL;
    schema = with_tags(schema, options.tags, arena);
    if (spec->schema && (!schema || schema->count != spec->schema->count))
        schema = delimited_untyped_schema(spec->schema, arena);
    DelimitedLoader *format = delimited_loader_new(spec, schema, arena);
    if (!text_is(options.delimiter, "\r"))
        format->rules.dialect.delimiter = options.delimiter.bytes[0];
    if (options.delimiter.length > 1)
        format->rules.long_delimiter = options.delimiter;
    format->name = spec->feed ? "PigStreaming" : "PigStorage";
    format->tags = options.tags;
    if (spec->is_only_checked && !schema && !options.ignores_schema && !spec->feed)
        format->loader.unchecked = "a schema stored with the input";
    return &format->loader;
}

static const Loader *text_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err) {
    if (!options_check_count(spec, 0, "TextLoader()", err))
        return NULL;
    DelimitedLoader *format =
        delimited_loader_new(spec, delimited_untyped_schema(spec->schema, arena), arena);
    format->rules.keeps_empty = true;
    return &format->loader;
}

static size_t count_long_delimiters(Text rows, Text delimiter) {
    size_t count = 0;
    for (const char *at; (at = text_find(rows, delimiter)); count++)
        rows = text_between(at + delimiter.length, text_end(rows));
    return count;
}

/* Appends rows, and tells whether loading them again would give the same fields. */
static bool add_rows(Buffer *out, const RowLayout *layout, const Schema *schema, const Batch *batch,
                     size_t first, size_t count) {
    Text delimiter = layout->delimiter;
    size_t start = out->length;
    size_t delimiter_count = delimited_add_rows(out, layout, schema, batch, first, count);
    Text rows = text_from(buffer_text(out), start);
    /* Rows of one field are how scripts write lines that they have laid out themselves. */
    if (!delimiter_count)
        return scanner_count(rows, '\n') == count;
    size_t marks = scanner_count(rows, delimiter.bytes[0]);
    if (marks == delimiter_count * scanner_count(delimiter, delimiter.bytes[0]) + count)
        return true;
    return delimiter.length > 1 && scanner_count(rows, '\n') == count &&
           count_long_delimiters(rows, delimiter) == delimiter_count;
}

bool pig_storage_add_rows(Buffer *out, const StorageSpec *spec, Text delimiter, const Batch *batch,
                          size_t first, size_t count, Context *context) {
    RowLayout layout = {text_of(""), delimiter, text_of("\n")};
    size_t start = out->length;
    if (add_rows(out, &layout, spec->schema, batch, first, count))
        return true;
    Cause cause = {spec->location_span, "a field", "holds the delimiter or a line break",
                   "will be split when it is loaded"};
    out->length = start;
    for (size_t row = first; row < first + count; row++)
        if (!add_rows(out, &layout, spec->schema, batch, row, 1) &&
            !context_warn(context, &cause, value_null(), batch, row))
            return false;
    return true;
}

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    Text delimiter = ((const PigStorer *)file)->delimiter;
    return pig_storage_add_rows(out, &file->storer.spec, delimiter, batch, 0, batch->count,
                                context);
}

const Storer *pig_storage_new_storer(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err) {
    Options options;
    if (!parse_options(spec, arena, &options, err))
        return NULL;
    PigStorer *storer = ARENA_NEW(arena, PigStorer);
    file_storer_init(&storer->file, spec);
    storer->file.encode = encode;
    storer->file.overwrites = options.overwrites;
    storer->delimiter = options.delimiter;
    if (options.stores_schema && spec->schema)
        stored_schema_attach(&storer->file, spec->schema, options.delimiter, arena);
    return &storer->file.storer;
}

const StorageClass pig_storage_classes[] = {
    {PIG_BUILTIN, "PigStorage", pig_storage_new_loader, pig_storage_new_storer, "sv"},
    {PIG_BUILTIN, "PigStreaming", pig_storage_new_loader, pig_storage_new_storer},
    {PIG_BUILTIN, "TextLoader", .new_loader = text_loader_new, .purpose = "log"},
    {0},
};
