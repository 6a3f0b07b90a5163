#include "io/warehouse/table.h"

#include "io/format/delimited/hive_text.h"
#include "io/transport/file_system.h"
#include "io/transport/http.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"

#include <stdlib.h>

const char *const storage_names[STORAGE_COUNT] = {[STORAGE_TEXT] = "text",
                                                  [STORAGE_JSON] = "json",
                                                  [STORAGE_BSON] = "bson",
                                                  [STORAGE_MONGO] = "mongodb"};

bool table_name_is_valid(const char *name) {
    const char *end = name;
    while (is_word_char(*end))
        end++;
    return *name && !*end;
}

void table_add_only_partition(Table *table, Arena *arena) {
    static const Partition whole = {""};
    if (!table->partition_columns.count && table->storage != STORAGE_MONGO)
        map_put(&table->partitions, text_of(whole.name), &whole, arena);
}

const char *table_property(const Table *table, const char *key) {
    const char *value = map_get(&table->properties, text_of(key));
    return value ? value : map_get(&table->serde_properties, text_of(key));
}

HiveColumns table_all_columns(const Table *table, Arena *arena) {
    HiveColumns all = {0};
    for (size_t i = 0; i < table->columns.count; i++)
        ARENA_APPEND(arena, all.at, all.count, table->columns.at[i]);
    for (size_t i = 0; i < table->partition_columns.count; i++)
        ARENA_APPEND(arena, all.at, all.count, table->partition_columns.at[i]);
    return all;
}

static const char *path_of(const char *location, const Environment *env, Arena *arena, Error *err) {
    const char *path = location_normalize(remap_one(location, env, arena), arena, err);
    if (!path)
        return NULL;
    Text text = text_of(path);
    while (text.length > 1 && text_ends_with(text, "/"))
        text.length--;
    return arena_string(arena, text);
}

const char *table_folder(const Table *table, const char *warehouse, const Environment *env,
                         Arena *arena, Error *err) {
    return !table->location     ? path_join(warehouse, table->name, arena)
           : table->is_external ? path_of(table->location, env, arena, err)
                                : location_normalize(table->location, arena, err);
}

const char *partition_folder(const Partition *partition, const char *table_folder,
                             const Environment *env, Arena *arena, Error *err) {
    const char *location = partition->location ? partition->location : partition->name;
    if (*location == '/' || location_scheme(location).length)
        return path_of(location, env, arena, err);
    return *location ? path_join(table_folder, location, arena) : table_folder;
}

bool folder_holds(const char *folder, const char *path) {
    size_t length = strlen(folder) - text_ends_with(text_of(folder), "/");
    return strncmp(folder, path, length) == 0 && (!path[length] || path[length] == '/');
}

bool partition_check_folder(const Partition *partition, const Table *table,
                            const char *table_folder, const Environment *env, Arena *arena,
                            Error *err) {
    const char *folder = partition_folder(partition, table_folder, env, arena, err);
    if (!folder)
        return false;
    const char *resolved = path_resolve(folder, arena);
    if (partition->location && folder_holds(resolved, path_resolve(table_folder, arena)))
        return error_set(err, ERROR_SCRIPT, NO_SPAN,
                         "\"%s\" holds the whole table, so it cannot be one partition", folder);
    for (size_t i = 0; i < table->partitions.count; i++) {
        const Partition *other = table->partitions.entries[i].value;
        const char *taken = other && (other->location || partition->location)
                                ? partition_folder(other, table_folder, env, arena, &(Error){0})
                                : NULL;
        if (taken && (folder_holds(taken, folder) || folder_holds(folder, taken) ||
                      strcmp(taken, resolved) == 0))
            return error_set(err, ERROR_SCRIPT, NO_SPAN,
                             "\"%s\" overlaps the folder of the partition %s", folder, other->name);
    }
    return true;
}

static void add_escaped(Buffer *name, Text text) {
    for (const char *at = text.bytes; at < text_end(text); at++)
        if ((unsigned char)*at < ' ' || (!is_word_char(*at) && strchr("\"#%'*/:=?\\\x7F{[]^", *at)))
            buffer_printf(name, "%%%02X", *at);
        else
            buffer_add_char(name, *at);
}

void partition_name_add(Buffer *name, const HiveColumn *column, Value value, Buffer *scratch) {
    scratch->length = 0;
    if (!value_is_null(value))
        hive_value_format(scratch, value, column->type);
    if (name->length)
        buffer_add_char(name, '/');
    add_escaped(name, text_of(column->name));
    buffer_add_char(name, '=');
    add_escaped(name, scratch->length ? buffer_text(scratch) : text_of(DEFAULT_PARTITION));
}

/* Unlike url_unescape's result, it may hold a NUL. */
static Text unescaped(Text text, Arena *arena) {
    Buffer plain = {0};
    for (const char *nul; (nul = text_find(text, text_of("%00")));
         text = text_between(nul + 3, text_end(text)))
        buffer_printf(&plain, "%s%c", url_unescape(text_between(text.bytes, nul), arena), 0);
    buffer_add(&plain, url_unescape(text, arena));
    size_t length = plain.length;
    return (Text){buffer_finish(&plain, arena), length};
}

bool partition_value_read(Text level, const HiveColumn *column, Zone zone, Arena *arena,
                          Value *value) {
    const char *equals = memchr(level.bytes, '=', level.length);
    *value = value_null();
    if (!equals || !text_is_word(unescaped(text_between(level.bytes, equals), arena), column->name))
        return false;
    Text text = unescaped(text_between(equals + 1, text_end(level)), arena);
    if (!text.length || text_is(text, DEFAULT_PARTITION))
        return true;
    Buffer scratch = {0};
    Cast cast = {arena, &scratch, zone};
    if (utf8_is_valid(text))
        *value = hive_text_scalar(text, column->type, &cast);
    buffer_free(&scratch);
    return !value_is_null(*value) && !cast.lost_digits;
}

static int compare_keys(const void *first, const void *second) {
    return strcmp(((const MapEntry *)first)->key.bytes, ((const MapEntry *)second)->key.bytes);
}

void **values_by_name(const Map *map, Arena *arena) {
    MapEntry *entries = ARENA_ARRAY(arena, MapEntry, map->count + 1);
    void **values = ARENA_ARRAY(arena, void *, map->count + 1);
    size_t count = 0;
    for (size_t i = 0; i < map->count; i++)
        if (map->entries[i].value)
            entries[count++] = map->entries[i];
    qsort(entries, count, sizeof *entries, compare_keys);
    for (size_t i = 0; i < count; i++)
        values[i] = entries[i].value;
    return values;
}
