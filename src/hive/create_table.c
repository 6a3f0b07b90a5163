#include "hive/tables.h"

#include "base/file.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"
#include "io/warehouse/table_form.h"

/* Whether it has anything that a table would read. */
static bool is_occupied(const HiveTables *tables, const char *folder, bool *occupied) {
    Error *err = tables->context.err;
    const Draft *draft = tables->warehouse->draft;
    Entry entry = {0};
    Entries entries = {0};
    *occupied = false;
    if (!hive_may_see_files(tables) || (draft && map_get(&draft->removed, text_of(folder))))
        return true;
    if (!entry_find(folder, &entry, err) ||
        (entry.kind == ENTRY_FOLDER &&
         !entries_list(folder, text_of(""), &entries, tables->context.arena, err)))
        return false;
    *occupied = entry_exists(&entry) && (entry.kind != ENTRY_FOLDER || entry.is_link);
    for (size_t i = 0; i < entries.count; i++) /* A hidden file is somebody's too. */
        *occupied |= !text_starts_with(text_of(entry_name(&entries.at[i])), ".mpig-");
    return true;
}

/* A table owns its folder only if that was empty, so DROP removes nothing that was there before. An
 * owner keeps the folder that was looked at, whatever a later --remap says. */
static bool settle_ownership(HiveTables *tables, Table *table, Span span) {
    const HiveContext *context = &tables->context;
    bool is_managed = !table->is_external, occupied = false;
    table->is_external = true;
    const char *folder =
        table_folder(table, tables->warehouse->folder, context->env, context->arena, context->err);
    if (!folder ||
        (is_managed && !path_is_remote(folder) && !is_occupied(tables, folder, &occupied)))
        return error_locate(context->err, span);
    if (!is_managed || path_is_remote(folder))
        return true;
    if (occupied) {
        tables->adopted = (HiveWord){folder, span};
        return true;
    }
    table->is_external = false;
    table->is_emptied = tables->warehouse->draft != NULL;
    table->location = table->location ? folder : NULL;
    return true;
}

const char *hive_location(const HiveContext *context, const char *written) {
    bool is_relative = *written && *written != '/' && !location_scheme(written).length &&
                       !text_starts_with(text_of(written), "file:");
    return is_relative
               ? path_resolve(remap_one(written, context->env, context->arena), context->arena)
               : written;
}

bool hive_place_table(HiveTables *tables, Table *table, HiveWord name, HiveWord location) {
    const HiveContext *context = &tables->context;
    table->name = name.text;
    if (!table_name_is_valid(name.text))
        return error_set(context->err, ERROR_SCRIPT, name.span,
                         "a table's name may have only letters, digits and \"_\"");
    if (table->storage == STORAGE_MONGO)
        return !table->partition_columns.count ||
               error_set(context->err, ERROR_SCRIPT, name.span,
                         "a table in MongoDB cannot be partitioned");
    table_add_only_partition(table, context->arena);
    table->location = location.text ? hive_location(context, location.text) : NULL;
    return settle_ownership(tables, table, location.text ? location.span : name.span);
}

static bool check_columns(const Table *table, Span span, Arena *arena, Error *err) {
    HiveColumns all = table_all_columns(table, arena);
    if (!table->columns.count)
        return error_set(err, ERROR_SCRIPT, span,
                         "a table needs a column that is not a partition column");
    for (size_t i = 0; i < all.count; i++) {
        const HiveColumn *column = &all.at[i];
        Span at = column->span.source ? column->span : span;
        if (i >= table->columns.count &&
            (hive_type_is_nested(column->type) || column->type->kind == HIVE_BINARY))
            return error_set(err, ERROR_SCRIPT, at, "a partition column cannot be %s",
                             hive_type_text(column->type, arena));
        if (strcmp(column->name, FILE_NAME_COLUMN) == 0 || strcmp(column->name, OFFSET_COLUMN) == 0)
            return error_set(err, ERROR_SCRIPT, at,
                             "\"%s\" is a virtual column; give this one another name",
                             column->name);
    }
    return hive_columns_check_names(all, err) || error_locate(err, span);
}

/* `model` has the columns, and any format that comes with them. */
static const Table *define_table(HiveTables *tables, const HiveStatement *statement, Table model) {
    const HiveCreateTable *create = &statement->create;
    const HiveContext *context = &tables->context;
    Table *table = arena_copy(context->arena, &model, sizeof model);
    table->comment = create->comment.text;
    if (!hive_apply_format(create, table, context->arena, context->err) ||
        !check_columns(table, statement->table.span, context->arena, context->err))
        return NULL;
    const char *external = table_property(table, "EXTERNAL");
    table->is_external = create->is_external || (external && strcasecmp(external, "true") == 0);
    if (!hive_place_table(tables, table, statement->table.name, create->location))
        return NULL;
    if (!table->is_external && !table->location && !create->format.is_delimited &&
        !create->format.serde.text)
        hive_escape_by_default(table, context->arena);
    return table_check_form(table, context->env, context->arena, context->err) ||
                   error_locate(context->err, statement->table.span)
               ? table
               : NULL;
}

static bool check_absent(const Catalog *catalog, const HiveStatement *statement, const char *name,
                         bool *exists, Error *err) {
    *exists = map_get(&catalog->tables, text_of(name)) != NULL;
    if (!*exists || statement->is_optional)
        return true;
    error_set(err, ERROR_SCRIPT, statement->table.span, "table \"%s\" already exists", name);
    return statement->kind == HIVE_STATEMENT_CREATE_TABLE &&
           error_hint(err,
                      "tables last from run to run: write CREATE TABLE IF NOT EXISTS, or first "
                      "DROP TABLE IF EXISTS %s",
                      name);
}

static bool look_for_table(HiveTables *tables, const HiveStatement *statement, bool *exists) {
    Catalog catalog;
    *exists = false;
    return hive_read_catalog(tables, &statement->table, &catalog) &&
           check_absent(&catalog, statement, statement->table.name.text, exists,
                        tables->context.err);
}

static bool add_table(Change *change, void *data, Error *err) {
    const HiveEdit *edit = data;
    const Table *table = edit->table;
    const Warehouse *warehouse = change->warehouse;
    bool exists;
    if (!check_absent(&change->catalog, edit->statement, table->name, &exists, err) || exists)
        return exists && edit->statement->is_optional;
    change_table(change, table);
    HiveWord adopted = edit->tables->adopted;
    if (adopted.text)
        hive_warn(edit->tables, adopted.span,
                  "\"%s\" is not empty, so the table has its files, and is EXTERNAL: DROP will "
                  "leave them",
                  adopted.text);
    if (warehouse->draft || table->is_external || table->storage == STORAGE_MONGO)
        return true;
    const char *folder = table_folder(table, warehouse->folder, warehouse->env, change->arena, err);
    return folder && folder_create(folder, err);
}

bool hive_add_table(HiveTables *tables, const HiveStatement *statement, const Table *table) {
    return hive_change(tables, statement, add_table, table);
}

bool hive_create_table(HiveTables *tables, const HiveStatement *statement) {
    const HiveCreateTable *create = &statement->create;
    Table model = {.columns = create->columns, .partition_columns = create->partition_columns};
    bool exists;
    if (!look_for_table(tables, statement, &exists) || exists)
        return exists && statement->is_optional;
    if (create->like.name.text) {
        const Table *like = hive_find_table(tables, &create->like);
        if (!like)
            return false;
        model = (Table){.columns = like->columns, .partition_columns = like->partition_columns};
        if (like->storage != STORAGE_MONGO) { /* It would not be a copy, but the same collection. */
            model.storage = like->storage;
            model.serde_properties = like->serde_properties;
        }
    }
    const Table *table = define_table(tables, statement, model);
    return table && hive_add_table(tables, statement, table);
}

/* Partition columns are taken from the query by name, and the table gets all of its others. */
static bool match_columns(const HiveContext *context, Span span, const HiveRelation *rows,
                          Table *model, HiveExprs *values) {
    Arena *arena = context->arena;
    HiveColumns given = rows->columns, keys = model->partition_columns;
    for (size_t i = 0; i < given.count; i++) {
        if (hive_columns_find(keys, given.at[i].name) < keys.count)
            continue;
        ARENA_APPEND(arena, model->columns.at, model->columns.count,
                     (HiveColumn){given.at[i].name, hive_type_without_void(given.at[i].type, arena),
                                  .span = given.at[i].span});
        ARENA_APPEND(arena, values->at, values->count, hive_relation_column(rows, i, span, arena));
    }
    for (size_t i = 0; i < keys.count; i++) {
        size_t index = hive_columns_find(given, keys.at[i].name);
        if (index == given.count)
            return error_set(context->err, ERROR_SCRIPT, keys.at[i].span,
                             "the query has no column \"%s\"", keys.at[i].name);
        ARENA_APPEND(arena, values->at, values->count,
                     hive_relation_column(rows, index, span, arena));
    }
    return hive_columns_check_names(given, context->err) || error_locate(context->err, span);
}

static bool check_is_vacant(HiveTables *tables, const Table *table, Span span) {
    const HiveContext *context = &tables->context;
    const char *folder =
        table_folder(table, tables->warehouse->folder, context->env, context->arena, context->err);
    bool occupied;
    return folder && is_occupied(tables, folder, &occupied) &&
           (!occupied ||
            error_set(context->err, ERROR_IO, span,
                      "CREATE TABLE AS needs an empty folder, and \"%s\" is not one", folder));
}

bool hive_bind_create_as(HiveTables *tables, const HiveStatement *statement, HiveWrites *writes) {
    HiveBinder binder = hive_tables_binder(tables);
    Table model = {.partition_columns = statement->create.partition_columns};
    HiveRelation rows;
    HiveExprs values = {0};
    bool exists;
    if (!look_for_table(tables, statement, &exists) || exists)
        return exists && statement->is_optional;
    if (!hive_bind_query(&binder, statement->query, &rows) ||
        !match_columns(&tables->context, statement->table.span, &rows, &model, &values))
        return false;
    const Table *table = define_table(tables, statement, model);
    if (!table ||
        (table->storage != STORAGE_MONGO && !check_is_vacant(tables, table, statement->table.span)))
        return false;
    TableWrite target = {tables->warehouse, table, WRITE_APPEND,
                         .creates = table->storage != STORAGE_MONGO && !tables->warehouse->draft,
                         .partition = ""};
    target.span =
        span_join((Span){statement->span.source, statement->span.offset}, statement->table.span);
    return hive_add_write(tables, target, rows.node, values, writes);
}
