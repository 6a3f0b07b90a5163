#include "hive/tables.h"

#include "io/transport/file_system.h"
#include "io/warehouse/table_scan.h"

bool hive_check_database(HiveWord name, Error *err) {
    if (!name.text || strcmp(name.text, "default") == 0)
        return true;
    error_set(err, ERROR_SCRIPT, name.span,
              "the database \"%s\" is not supported: there is only \"default\"", name.text);
    return error_hint(err, "keep another set of tables in another --warehouse");
}

bool hive_may_see_files(const HiveTables *tables) {
    const Draft *draft = tables->warehouse->draft;
    return !draft || !draft->is_only_checked;
}

void hive_warn(const HiveTables *tables, Span span, const char *format, ...) {
    Error note;
    va_list args;
    va_start(args, format);
    error_vset(&note, ERROR_NONE, span, format, args);
    va_end(args);
    if (tables->warn)
        tables->warn(span, note.message);
}

static bool prepare_use(HiveTables *tables, const HiveTableName *name) {
    Error *err = tables->context.err;
    return hive_check_database(name->database, err) &&
           (!tables->before_use || !name->name.text ||
            tables->before_use(tables->data, name->name.text, err));
}

bool hive_read_catalog(HiveTables *tables, const HiveTableName *name, Catalog *catalog) {
    return prepare_use(tables, name) &&
           warehouse_read(tables->warehouse, catalog, tables->context.arena, tables->context.err);
}

const Table *hive_find_table(HiveTables *tables, const HiveTableName *name) {
    Catalog catalog;
    return hive_read_catalog(tables, name, &catalog)
               ? catalog_find(&catalog, name->name.text, name->span, tables->context.err)
               : NULL;
}

bool hive_change(HiveTables *tables, const HiveStatement *statement, Editor edit,
                 const Table *table) {
    return warehouse_change(tables->warehouse, table->name, edit,
                            &(HiveEdit){tables, statement, table}, NULL, tables->context.err);
}

/* Hive gives no rows for these either, but a user seldom means that. */
static void warn_if_nothing_is_seen(const HiveTables *tables, const Table *table,
                                    const char *folder, Span span) {
    Error ignored;
    Entry entry;
    Entries partitions = {0};
    if (table->partition_columns.count
            ? *values_by_name(&table->partitions, tables->context.arena) != NULL
            : !table->location)
        return;
    if (!entry_find(folder, &entry, &ignored) || table->is_emptied)
        return;
    if (!entry_exists(&entry) && table->is_external && table->location && !tables->warehouse->draft)
        hive_warn(tables, span, "\"%s\" does not exist, so the table is empty", folder);
    else if (entry.kind == ENTRY_FOLDER && table->partition_columns.count &&
             entries_list(folder, text_of(table->partition_columns.at->name), &partitions,
                          tables->context.arena, &ignored) &&
             partitions.count)
        hive_warn(tables, span,
                  "the table has no partitions; to add those in \"%s\", run MSCK REPAIR TABLE %s",
                  folder, table->name);
}

static bool scan_table(void *data, const HiveTableName *name, HiveRelation *out, Error *err) {
    HiveTables *tables = data;
    Arena *arena = tables->context.arena;
    const Table *table = warehouse_hold(tables->warehouse, name->name.text, err)
                             ? hive_find_table(tables, name)
                             : NULL;
    TableScan scan;
    if (!table || !table_scan(tables->warehouse, table, name->span, &scan, arena, err))
        return false;
    if (table->storage != STORAGE_MONGO && hive_may_see_files(tables))
        warn_if_nothing_is_seen(tables, table, scan.loader->spec.location, name->span);
    PlanNode *load = plan_node_new(
        PLAN_LOAD, &(PlanNode){.span = name->span, .alias = table->name, .keyword = "FROM"}, 0,
        arena);
    load->loader = scan.loader;
    load->schema = scan.loader->schema;
    for (size_t i = 0; i < table->columns.count; i++) {
        HiveExpr value =
            hive_cast(&tables->context, (HiveExpr){scan.values.at[i], scan.columns.at[i].type},
                      table->columns.at[i].type, name->span);
        if (!value.expr)
            return false;
        scan.columns.at[i].type = value.type;
        scan.values.at[i] = expr_with_field(
            arena, value.expr, field_named(value.expr->field, scan.columns.at[i].name));
    }
    *out = (HiveRelation){plan_node_on(PLAN_PROJECT, load, load, scan.values, arena), scan.columns,
                          scan.virtual_count};
    return true;
}

HiveBinder hive_tables_binder(HiveTables *tables) {
    return (HiveBinder){tables->context, scan_table, tables};
}
