#include "hive/tables.h"

#include "base/redact.h"

#include <fnmatch.h>

/* Hive's patterns have "*" for any text, and "|" between choices. */
static bool is_like(const char *name, const char *pattern, Arena *arena) {
    char *rest = arena_string(arena, text_of(pattern));
    for (const char *choice; (choice = strsep(&rest, "|"));)
        if (fnmatch(arena_string(arena, text_trim(text_of(choice))), name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool show_tables(HiveTables *tables, const HiveStatement *statement, Buffer *out) {
    Arena *arena = tables->context.arena;
    Catalog catalog;
    if (!hive_read_catalog(tables, &statement->table, &catalog))
        return false;
    for (void **at = values_by_name(&catalog.tables, arena); *at; at++) {
        const Table *table = *at;
        if (!statement->text.text || is_like(table->name, statement->text.text, arena))
            buffer_printf(out, "%s\n", table->name);
    }
    return true;
}

static bool show_partitions(HiveTables *tables, const HiveStatement *statement, Buffer *out) {
    const Table *table = hive_find_partitioned(tables, &statement->table);
    if (!table)
        return false;
    for (void **at = values_by_name(&table->partitions, tables->context.arena); *at; at++)
        buffer_printf(out, "%s\n", ((const Partition *)*at)->name);
    return true;
}

static bool show_indexes(HiveTables *tables, const HiveStatement *statement, Buffer *out) {
    const HiveTableName *name = &statement->table;
    Catalog catalog;
    if (!hive_read_catalog(tables, name, &catalog) ||
        !catalog_find(&catalog, name->name.text, name->span, tables->context.err))
        return false;
    for (void **at = values_by_name(&catalog.tables, tables->context.arena); *at; at++) {
        const Table *index = *at;
        if (!index->index_name || strcmp(index->indexed_table, name->name.text) != 0)
            continue;
        buffer_printf(out, "%s\t%s\t", index->index_name, index->indexed_table);
        for (size_t i = 0; i < hive_index_key_count(index); i++)
            buffer_printf(out, "%s%s", i ? ", " : "", index->columns.at[i].name);
        buffer_printf(out, "\t%s\tcompact\n", index->name);
    }
    return true;
}

/* So that it stays one field of one line. */
static void add_field(Buffer *out, const char *text) {
    buffer_add_char(out, '\t');
    for (; *text; text++)
        if (*text == '\t' || *text == '\n')
            buffer_add(out, *text == '\t' ? "\\t" : "\\n");
        else
            buffer_printf(out, (unsigned char)*text < ' ' ? "\\%03o" : "%c", *text);
}

static void add_detail(Buffer *out, const char *label, const char *text) {
    if (!text)
        return;
    buffer_add(out, label);
    add_field(out, text);
    buffer_add_char(out, '\n');
}

static void add_columns(Buffer *out, HiveColumns columns) {
    for (const HiveColumn *column = columns.at; column < columns.at + columns.count; column++) {
        buffer_printf(out, "%s\t", column->name);
        hive_type_format(out, column->type);
        if (column->comment)
            add_field(out, column->comment);
        buffer_add_char(out, '\n');
    }
}

static void add_properties(Buffer *out, const char *heading, const Map *properties) {
    buffer_add(out, properties->count ? heading : "");
    for (const MapEntry *entry = properties->entries;
         entry < properties->entries + properties->count; entry++)
        add_detail(out, entry->key.bytes,
                   name_is_of_secret(entry->key.bytes) ? "***" : entry->value);
}

static bool describe(HiveTables *tables, const HiveStatement *statement, Buffer *out) {
    Arena *arena = tables->context.arena;
    const Table *table = hive_find_table(tables, &statement->table);
    if (!table)
        return false;
    add_columns(out, table_all_columns(table, arena));
    buffer_add(out, table->partition_columns.count ? "\n# Partition Information\n" : "");
    add_columns(out, table->partition_columns);
    if (!statement->is_detailed)
        return true;
    buffer_add(out, "\n# Detailed Table Information\n");
    add_detail(out, "Table Type:",
               table->index_name    ? "INDEX_TABLE"
               : table->is_external ? "EXTERNAL_TABLE"
                                    : "MANAGED_TABLE");
    add_detail(out, "Storage:", storage_names[table->storage]);
    if (table->storage != STORAGE_MONGO)
        add_detail(out, "Location:",
                   table->location
                       ? table->location
                       : arena_printf(arena, "%s/%s", tables->warehouse->folder, table->name));
    add_detail(out, "Comment:", table->comment);
    add_properties(out, "\n# Table Parameters\n", &table->properties);
    add_properties(out, "\n# Storage Parameters\n", &table->serde_properties);
    return true;
}

bool hive_show(HiveTables *tables, const HiveStatement *statement, Buffer *out) {
    switch (statement->kind) {
    case HIVE_STATEMENT_SHOW_TABLES:
        return show_tables(tables, statement, out);
    case HIVE_STATEMENT_SHOW_PARTITIONS:
        return show_partitions(tables, statement, out);
    case HIVE_STATEMENT_SHOW_INDEXES:
        return show_indexes(tables, statement, out);
    default:
        return describe(tables, statement, out);
    }
}
