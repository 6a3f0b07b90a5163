#include "io/warehouse/table_scan.h"

#include "io/folder_columns.h"
#include "io/format/bson/bson_storage.h"
#include "io/format/json/json_storage.h"
#include "io/format/lines.h"
#include "io/mongo/connector.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"
#include "io/warehouse/table_form.h"

typedef struct TableFiles {
    FolderColumns columns;
    size_t partition_column_count;
    Map folders; /* Of each one's values, in the order in which they are read. */
} TableFiles;

static bool list_files(FolderTest *test, Listing *listing, Arena *arena, Error *err) {
    const Map *folders = &((const TableFiles *)test)->folders;
    for (size_t i = 0; i < folders->count; i++) {
        const char *folder = folders->entries[i].key.bytes;
        Entry entry;
        if (test->wants && !test->wants(test, path_join(folder, "", arena)))
            continue;
        if (!entry_find(folder, &entry, err) ||
            (entry_exists(&entry) && !listing_add_path(listing, folder, arena, err)))
            return false;
    }
    return true;
}

static bool find_value(const FolderColumns *columns, const char *path, size_t column, Arena *arena,
                       Value *found) {
    const TableFiles *files = (const TableFiles *)columns;
    Text folder = text_of(path);
    if (column == files->partition_column_count && !text_ends_with(folder, "/")) {
        *found = value_chararray(utf8_repair(text_of(path_url(path, arena)), arena));
        return true;
    }
    while (column < files->partition_column_count && folder.length) {
        const Value *values = map_get(&files->folders, folder);
        if (values) {
            *found = values[column];
            return true;
        }
        const char *slash = memrchr(folder.bytes, '/', folder.length);
        folder.length = slash ? (size_t)(slash - folder.bytes) : 0;
    }
    return false;
}

static bool add_partition(TableFiles *files, const Warehouse *warehouse, const Table *table,
                          const char *table_path, const Partition *partition, Arena *arena,
                          Error *err) {
    HiveColumns columns = table->partition_columns;
    Value *values = values_alloc(arena, columns.count + 1);
    const char *rest = partition->name;
    for (size_t i = 0; i < columns.count; i++) {
        Text level = {rest, strcspn(rest, "/")};
        if (!partition_value_read(level, &columns.at[i], warehouse->env->zone, arena, &values[i]))
            return error_set(err, ERROR_IO, NO_SPAN,
                             "the catalog is damaged: \"%s\" cannot be a partition of \"%s\"",
                             partition->name, table->name);
        rest = text_end(level) + 1;
    }
    const char *folder = partition_folder(partition, table_path, warehouse->env, arena, err);
    bool is_dropped =
        folder && warehouse->draft && map_get(&warehouse->draft->removed, text_of(folder));
    if (folder && !is_dropped && !partition->is_emptied && !table->is_emptied)
        map_put(&files->folders, text_of(folder), values, arena);
    for (size_t i = 0; i < partition->rehearsed_count; i++)
        map_put(&files->folders, text_of(partition->rehearsed[i]), values, arena);
    return folder != NULL;
}

bool table_scan_renew(const TableScan *scan, const Warehouse *warehouse, const Table *table,
                      Arena *arena, Error *err) {
    const char *path = table_folder(table, warehouse->folder, warehouse->env, arena, err);
    scan->files->folders = (Map){0};
    for (void **at = values_by_name(&table->partitions, arena); path && *at; at++)
        if (!add_partition(scan->files, warehouse, table, path, *at, arena, err))
            return false;
    return path != NULL;
}

static TableFiles *new_files(const Table *table, Arena *arena) {
    TableFiles *files = ARENA_NEW(arena, TableFiles);
    bool is_bson = table->storage == STORAGE_BSON;
    *files = (TableFiles){{{.list = list_files},
                           .find = find_value,
                           .of_row = is_bson ? bson_origin_offset : line_origin_offset},
                          table->partition_columns.count};
    return files;
}

static void add_column(TableScan *scan, HiveColumn column, size_t index, Span span, Arena *arena) {
    ARENA_APPEND(arena, scan->columns.at, scan->columns.count, column);
    expr_list_add(&scan->values,
                  expr_column(arena, span, index,
                              field_named(hive_type_field(column.type, arena), column.name)),
                  arena);
}

/* Sets the spec's schema to the documents' own. */
static bool add_document_columns(TableScan *scan, const Table *table, StorageSpec *spec,
                                 Arena *arena, Error *err) {
    const DocumentForm *form = table_document_form(table, true, arena, err);
    if (!form)
        return false;
    spec->schema = document_form_schema(form);
    scan->values = document_form_unpack(form, spec->span, arena);
    for (size_t i = 0; i < table->columns.count; i++) {
        HiveColumn column = table->columns.at[i];
        column.type = table_stored_type(table, column.type, true, arena);
        ARENA_APPEND(arena, scan->columns.at, scan->columns.count, column);
    }
    return true;
}

static const Loader *new_file_loader(TableScan *scan, const Table *table, StorageSpec *spec,
                                     Arena *arena, Error *err) {
    if (table->storage == STORAGE_TEXT) {
        const HiveText *form = table_text_form(table, arena, err);
        for (size_t i = 0; i < table->columns.count; i++)
            add_column(scan, table->columns.at[i], i, spec->span, arena);
        return form ? hive_text_loader_new(spec, form, arena) : NULL;
    }
    if (!add_document_columns(scan, table, spec, arena, err))
        return NULL;
    return table->storage == STORAGE_JSON
               ? json_table_loader_new(spec, arena)
               : bson_file_loader_new(spec, &(BsonMapping){spec->schema, .span = spec->span},
                                      arena);
}

static bool scan_files(const Warehouse *warehouse, const Table *table, StorageSpec *spec,
                       TableScan *scan, Arena *arena, Error *err) {
    spec->location = table_folder(table, warehouse->folder, warehouse->env, arena, err);
    TableFiles *files = scan->files = new_files(table, arena);
    spec->folder_test = &files->columns.test;
    if (!spec->location || !table_scan_renew(scan, warehouse, table, arena, err))
        return false;
    const Loader *plain = new_file_loader(scan, table, spec, arena, err);
    if (!plain)
        return false;
    size_t index = plain->schema->count;
    for (size_t i = 0; i < table->partition_columns.count; i++)
        add_column(scan, table->partition_columns.at[i], index++, spec->span, arena);
    add_column(scan, (HiveColumn){FILE_NAME_COLUMN, hive_type_of(HIVE_STRING)}, index++, spec->span,
               arena);
    add_column(scan, (HiveColumn){OFFSET_COLUMN, hive_type_of(HIVE_BIGINT)}, index, spec->span,
               arena);
    scan->virtual_count = 2;
    size_t own = table->columns.count;
    files->columns.schema = hive_columns_schema(
        (HiveColumns){scan->columns.at + own, scan->columns.count - own}, arena);
    scan->loader = folder_columns_wrap(plain, &files->columns, arena);
    return true;
}

static bool scan_collection(const Environment *env, const Table *table, StorageSpec *spec,
                            TableScan *scan, Arena *arena, Error *err) {
    BsonMapping mapping = {.span = spec->span};
    if (!table_mongo_settings(table, env, &mapping.settings, arena, err) ||
        !add_document_columns(scan, table, spec, arena, err))
        return false;
    mapping.schema = spec->schema;
    spec->location = remap_one(map_get(&mapping.settings, text_of("mongo.uri")), env, arena);
    return (scan->loader = mongo_loader_of_mapping(spec, &mapping, env, arena, err)) != NULL;
}

bool table_scan(const Warehouse *warehouse, const Table *table, Span span, TableScan *scan,
                Arena *arena, Error *err) {
    StorageSpec spec = {.span = span, .location_span = span, .function_span = span};
    *scan = (TableScan){0};
    return (table->storage == STORAGE_MONGO
                ? scan_collection(warehouse->env, table, &spec, scan, arena, err)
                : scan_files(warehouse, table, &spec, scan, arena, err)) ||
           error_locate(err, span);
}
