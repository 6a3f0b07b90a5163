/* MultiStorage: each row goes to KEY/KEY-0000, or for several keys to A/B/A-B-0000. */
#include "base/utf8.h"
#include "data/format.h"
#include "data/number.h"
#include "io/format/delimited/pig_storage.h"
#include "io/format/options.h"
#include "io/format/records/record_formats.h"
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
    size_t count, end; /* The latter is among the rows of all groups, once they are in order. */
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
    if (key.length == 0)
        buffer_add(path, "%empty");
    shorten_name(path, start);
}

/* Appends a folder, with a slash after it. */
static void add_folder(Buffer *path, Value key, Buffer *scratch) {
    scratch->length = 0;
    if (!type_is_text(key.type))
        value_format(scratch, key);
    add_name(path, type_is_text(key.type) ? value_text(key)
                   : value_is_null(key)   ? text_of("null")
                                          : buffer_text(scratch));
    buffer_add_char(path, '/');
}

static Text path_of(const MultiStorer *storer, Text folders, Buffer *path) {
    path->length = 0;
    for (size_t i = 0; i < folders.length; i++) {
        if (folders.bytes[i] == '/')
            buffer_add(path, storer->extension);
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

static bool refuse_width(const MultiStorer *storer, size_t width, ErrorKind kind, Error *err) {
    return error_set(err, kind, storer->file.storer.spec.function_span,
                     "MultiStorage's key is field %zu, counting from 0, but a row has only %zu",
                     storer->width_min - 1, width);
}

/* Fills `groups`, by their folders, and gives each row's. NULL if a row lacks a key. */
static Group **group_rows(const MultiStorer *storer, const Batch *batch, Map *groups, Arena *arena,
                          Context *context) {
    bool holds_tuples = !storer->file.storer.spec.schema;
    Group **of_rows = ARENA_ARRAY(arena, Group *, batch->count);
    Buffer path = {0}, scratch = {0};
    for (size_t row = 0; row < batch->count; row++) {
        Items fields = holds_tuples ? value_items(batch->columns[0][row], arena) : (Items){0};
        if (holds_tuples && fields.count < storer->width_min) {
            refuse_width(storer, fields.count, ERROR_DATA, &context->err);
            context_blame_row(context, batch, row);
            of_rows = NULL;
            break;
        }
        path.length = 0;
        for (const size_t *key = storer->keys; key < storer->keys + storer->key_count; key++)
            add_folder(&path, holds_tuples ? fields.at[*key] : batch->columns[*key][row], &scratch);
        Group *group = map_get(groups, buffer_text(&path));
        if (!group)
            map_put(groups, buffer_text(&path), group = ARENA_NEW(arena, Group), arena);
        group->count++;
        of_rows[row] = group;
    }
    buffer_free(&path);
    buffer_free(&scratch);
    return of_rows;
}

static Value without_keys(const MultiStorer *storer, Value tuple, Arena *arena) {
    Items fields = value_items(tuple, arena);
    Value *kept = values_alloc(arena, fields.count);
    size_t count = 0;
    for (size_t i = 0; i < fields.count; i++)
        if (is_stored(storer, i))
            kept[count++] = fields.at[i];
    return value_tuple(kept, count);
}

/* The stored fields of the rows, group after group. */
static Batch arrange_rows(const MultiStorer *storer, const Batch *batch, const Map *groups,
                          Group *const *of_rows, Arena *arena) {
    bool holds_tuples = !storer->file.storer.spec.schema;
    for (size_t i = 0, start = 0; i < groups->count; i++) {
        Group *group = groups->entries[i].value;
        group->end = start;
        start += group->count;
    }
    RowIndex *order = ARENA_ARRAY(arena, RowIndex, batch->count);
    for (size_t row = 0; row < batch->count; row++)
        order[of_rows[row]->end++] = (RowIndex)row;

    BatchStore store;
    batch_store_init(&store, batch->width, &usage_whole, arena);
    batch_store_gather(&store, 0, batch, order, batch->count);
    for (size_t row = 0; holds_tuples && storer->removes_keys && row < batch->count; row++)
        store.columns[0][row] = without_keys(storer, store.columns[0][row], arena);
    store.batch.width = 0;
    for (size_t i = 0; i < batch->width; i++)
        if (holds_tuples || is_stored(storer, i))
            store.batch.columns[store.batch.width++] = store.columns[i];
    return store.batch;
}

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    const MultiStorer *storer = (const MultiStorer *)file;
    Arena arena = {0};
    Buffer path = {0};
    Map groups = {0};
    Group **of_rows = group_rows(storer, batch, &groups, &arena, context);
    bool ok = of_rows != NULL;
    Batch arranged = ok ? arrange_rows(storer, batch, &groups, of_rows, &arena) : (Batch){0};
    for (size_t i = 0; ok && i < groups.count; i++) {
        const Group *group = groups.entries[i].value;
        size_t section = file_section_begin(out, path_of(storer, groups.entries[i].key, &path));
        ok = pig_storage_add_rows(out, &file->storer.spec, storer->delimiter, &arranged,
                                  group->end - group->count, group->count, context);
        file_section_end(out, section);
    }
    buffer_free(&path);
    arena_free(&arena);
    return ok;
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
