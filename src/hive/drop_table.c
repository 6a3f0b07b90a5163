#include "hive/tables.h"

#include "base/file.h"

bool hive_remove_folder(Change *change, const HiveEdit *edit, const Table *table,
                        const char *folder, Error *err) {
    if (table->is_external || !hive_may_see_files(edit->tables) || !file_exists(folder))
        return true;
    const char *user = change_find_other_user(change, table, folder, true);
    if (user)
        hive_warn(edit->tables, edit->statement->table.span,
                  "the files in \"%s\" stay, since %s is there too", folder, user);
    return user || change_remove(change, folder, err);
}

bool hive_remove_table(Change *change, const HiveEdit *edit, const Table *table, Error *err) {
    const Warehouse *warehouse = change->warehouse;
    map_put(&change->catalog.tables, text_of(table->name), NULL, change->arena);
    if (table->is_external || table->storage == STORAGE_MONGO)
        return true;
    const char *folder = table_folder(table, warehouse->folder, warehouse->env, change->arena, err);
    return folder && hive_remove_folder(change, edit, table, folder, err);
}

/* Its indexes go with it. */
static bool drop(Change *change, void *data, Error *err) {
    const HiveEdit *edit = data;
    const Map *all = &change->catalog.tables;
    for (size_t i = 0; i < all->count; i++) {
        const Table *table = all->entries[i].value;
        if (table &&
            strcmp(table->indexed_table ? table->indexed_table : table->name, edit->table->name) ==
                0 &&
            !hive_remove_table(change, edit, table, err))
            return false;
    }
    return true;
}

bool hive_drop_table(HiveTables *tables, const HiveStatement *statement) {
    Error *err = tables->context.err;
    const HiveTableName *name = &statement->table;
    Catalog catalog;
    if (!hive_read_catalog(tables, name, &catalog))
        return false;
    const Table *table = map_get(&catalog.tables, text_of(name->name.text));
    if (!table) { /* Old scripts start with a plain DROP TABLE, which Hive lets pass. */
        if (!statement->is_optional)
            hive_warn(tables, name->span, "table \"%s\" does not exist", name->name.text);
        return true;
    }
    if (!table->index_name)
        return hive_change(tables, statement, drop, table);
    error_set(err, ERROR_SCRIPT, name->span, "\"%s\" holds an index", table->name);
    return error_hint(err, "use DROP INDEX %s ON %s", table->index_name, table->indexed_table);
}
