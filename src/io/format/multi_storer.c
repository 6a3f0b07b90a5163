/* MultiStorage: each row goes to KEY/KEY-0000, or for several keys to A/B/A-B-0000. */
#include "base/utf8.h"
#include "data/format.h"
#include "data/number.h"
#include "io/format/options.h"
#include "io/format/pig_storage.h"
#include "io/format/record_formats.h"
#include "io/transport/file_storer.h"

#include <inttypes.h>
#include <xxhash.h>

/* File systems allow names of 255 bytes. This leaves room for a hash, a number and an extension. */
enum { NAME_KEPT_MAX = 220 };

typedef struct MultiStorer {
    FileStorer file;
    size_t *keys; /* The indexes of their fields. */
    size_t key_count, width_min;
    const char *extension;
    Text delimiter;
    bool removes_keys;
} MultiStorer;

/* The rows of a batch that have the same keys. */
typedef struct Group {
    RowIndex *rows;
    size_t count;
} Group;

/* Cuts the name that starts at `start` if it is too long, and keeps it distinct by a hash. */
static void shorten_name(Buffer *path, size_t start) {
    Text name = text_from(buffer_text(path), start);
    if (name.length <= NAME_KEPT_MAX)
        return;
    uint64_t hash = XXH3_64bits(name.bytes, name.length);
    for (path->length = start + NAME_KEPT_MAX; (path->bytes[path->length] & 0xC0) == 0x80;)
        path->length--;
    buffer_printf(path, "~%016" PRIx64, hash);
}

/* A key is data, so it must not become a path of its own, such as "..", nor a name that LOAD skips.
 * A slash becomes a dash, as in Piggybank, and any other such byte is written as in a URL. */
static void add_name(Buffer *path, Text key) {
    size_t start = path->length;
    bool is_utf8 = utf8_is_valid(key);
    for (size_t i = 0; i < key.length; i++) {
        unsigned char byte = (unsigned char)key.bytes[i];
        if (byte < ' ' || byte == 0x7F || (byte > 0x7F && !is_utf8) ||
            (i == 0 && (byte == '.' || byte == '_')))
            buffer_printf(path, "%%%02X", byte);
        else
            buffer_add_char(path, byte == '/' ? '-' : (char)byte);
    }
    buffer_add(path, key.length ? "" : "%empty");
    shorten_name(path, start);
}

/* Appends the folders of a row, each with a slash after it. */
static void add_folders(const MultiStorer *storer, Items fields, Buffer *path, Buffer *scratch) {
    for (size_t i = 0; i < storer->key_count; i++) {
        Value key = fields.at[storer->keys[i]];
        scratch->length = 0;
        value_format(scratch, key);
        add_name(path, value_is_null(key) ? text_of("null") : buffer_text(scratch));
        buffer_add_char(path, '/');
    }
}

static Text path_of(const MultiStorer *storer, Text folders, Buffer *path) {
    path->length = 0;
    for (size_t i = 0; i < folders.length; i++) {
        buffer_add(path, folders.bytes[i] == '/' ? storer->extension : "");
        buffer_add_char(path, folders.bytes[i]);
    }
    size_t start = path->length;
    for (size_t i = 0; i + 1 < folders.length; i++)
        buffer_add_char(path, folders.bytes[i] == '/' ? '-' : folders.bytes[i]);
    shorten_name(path, start);
    buffer_add(path, "-0000");
    buffer_add(path, storer->extension);
    return buffer_text(path);
}

static bool is_stored(const MultiStorer *storer, size_t field) {
    for (size_t i = 0; storer->removes_keys && i < storer->key_count; i++)
        if (storer->keys[i] == field)
            return false;
    return true;
}

/* Tells whether loading the line again would give the same fields. */
static bool add_line(const MultiStorer *storer, Items fields, Buffer *out) {
    size_t start = out->length, count = 0, breaks = 0, delimiters = 0;
    for (size_t i = 0; i < fields.count; i++) {
        if (!is_stored(storer, i))
            continue;
        if (count++)
            buffer_add_text(out, storer->delimiter);
        value_format(out, fields.at[i]);
    }
    for (size_t i = start; i < out->length; i++) {
        breaks += out->bytes[i] == '\n' || out->bytes[i] == '\r';
        delimiters += out->bytes[i] == storer->delimiter.bytes[0];
    }
    buffer_add_char(out, '\n');
    return !breaks && (count < 2 || storer->delimiter.length > 1 || delimiters == count - 1);
}

static Items fields_of(const StorageSpec *spec, const Batch *batch, size_t row, Arena *arena) {
    if (!spec->schema)
        return value_items(batch->columns[0][row], arena);
    Value *fields = values_alloc(arena, batch->width);
    for (size_t i = 0; i < batch->width; i++)
        fields[i] = batch->columns[i][row];
    return (Items){fields, batch->width};
}

static bool refuse_width(const MultiStorer *storer, size_t width, ErrorKind kind, Error *err) {
    return error_set(err, kind, storer->file.storer.spec.function_span,
                     "MultiStorage's key is field %zu, counting from 0, but a row has only %zu",
                     storer->width_min - 1, width);
}

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    const MultiStorer *storer = (const MultiStorer *)file;
    const StorageSpec *spec = &file->storer.spec;
    Arena arena = {0};
    Buffer path = {0}, scratch = {0};
    Map groups = {0};
    Items *rows = ARENA_ARRAY(&arena, Items, batch->count);
    for (size_t row = 0; row < batch->count; row++) {
        rows[row] = fields_of(spec, batch, row, &arena);
        if (rows[row].count < storer->width_min) {
            refuse_width(storer, rows[row].count, ERROR_DATA, &context->err);
            context_blame_row(context, batch, row);
            break;
        }
        path.length = 0;
        add_folders(storer, rows[row], &path, &scratch);
        Group *group = map_get(&groups, buffer_text(&path));
        if (!group)
            map_put(&groups, buffer_text(&path), group = ARENA_NEW(&arena, Group), &arena);
        ARENA_APPEND(&arena, group->rows, group->count, (RowIndex)row);
    }
    Cause cause = {spec->location_span, "a field", "holds the delimiter or a line break",
                   "will be split when it is loaded"};
    for (size_t i = 0; i < groups.count; i++) {
        const Group *group = groups.entries[i].value;
        size_t section = file_section_begin(out, path_of(storer, groups.entries[i].key, &path));
        for (const RowIndex *row = group->rows; row < group->rows + group->count; row++)
            if (!add_line(storer, rows[*row], out))
                context_warn(context, &cause, value_null(), batch, *row);
        file_section_end(out, section);
    }
    buffer_free(&path);
    buffer_free(&scratch);
    arena_free(&arena);
    return !context_failed(context);
}

static bool parse_keys(MultiStorer *storer, const StorageSpec *spec, Arena *arena, Error *err) {
    const char *at = spec->options[1];
    do {
        Text text = text_between(at, strchrnul(at, ','));
        int64_t index;
        if (!number_parse_integer(text_trim(text), &index) || index < 0) {
            error_set(err, ERROR_SCRIPT, spec->function_span, "'%.*s' is not a field's number",
                      TEXT_ARGS(text));
            return error_hint(err, "fields count from 0, as in '0' or '0,2'");
        }
        ARENA_APPEND(arena, storer->keys, storer->key_count, (size_t)index);
        storer->width_min = size_max(storer->width_min, (size_t)index + 1);
        at = text_end(text);
    } while (*at && *++at);
    return !spec->schema || spec->schema->count >= storer->width_min ||
           refuse_width(storer, spec->schema->count, ERROR_SCRIPT, err);
}

static bool parse_compression(MultiStorer *storer, const StorageSpec *spec, Error *err) {
    static const char *const extensions[][2] = {{"none", ""},    {"", ""},       {"gz", ".gz"},
                                                {"bz2", ".bz2"}, {"bz", ".bz2"}, {"zst", ".zst"}};
    const char *name = option_at(spec, 2, "none");
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (strcasecmp(name, extensions[i][0]) == 0) {
            storer->extension = extensions[i][1];
            return true;
        }
    error_set(err, ERROR_SCRIPT, spec->function_span, "MultiStorage has no compression '%s'", name);
    return error_hint(err, "it has none, gz, bz2 and zst");
}

/* The first argument repeats the STORE's location, and Piggybank ignores it too. */
const Storer *multi_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                               Error *err) {
    MultiStorer *storer = ARENA_NEW(arena, MultiStorer);
    file_storer_init(&storer->file, spec);
    if (!options_check_range(
            spec, 2, 5, "MultiStorage('FOLDER', 'KEY FIELDS', 'COMPRESSION', 'DELIMITER', 'true')",
            err) ||
        !parse_keys(storer, spec, arena, err) || !parse_compression(storer, spec, err) ||
        !pig_storage_parse_delimiter(option_at(spec, 3, "\t"), spec->function_span, arena,
                                     &storer->delimiter, err))
        return NULL;
    storer->removes_keys = strcasecmp(option_at(spec, 4, ""), "true") == 0;
    storer->file.encode = encode;
    storer->file.has_sections = true;
    return &storer->file.storer;
}
