/* tables.h: HiveQL's statements about tables, on a warehouse. */
#pragma once

#include "hive/query.h"
#include "io/warehouse/table_store.h"

/* For one statement. */
typedef struct HiveTables {
    HiveContext context;
    Warehouse *warehouse;

    /* Both are optional. The second is called before a table is looked up. */
    void (*warn)(Span span, const char *message);
    bool (*before_use)(void *data, const char *table, Error *err);
    void *data;

    HiveWord adopted; /* The folder of the new table, if that was meant to own it but cannot. */
} HiveTables;

/* Rows on their way into a table. */
typedef struct HiveWrite {
    TableWrite target;
    PlanNode *rows;
    ExprList values; /* On those, as table_storer_new wants them. */
} HiveWrite;

typedef struct HiveWrites {
    HiveWrite *at;
    size_t count;
} HiveWrites;

/* tables.c */

/* One whose queries read these tables. */
HiveBinder hive_tables_binder(HiveTables *tables);

/* There is one database, "default". `name` may have no text. */
bool hive_check_database(HiveWord name, Error *err);
bool hive_read_catalog(HiveTables *tables, const HiveTableName *name, Catalog *catalog);
const Table *hive_find_table(HiveTables *tables, const HiveTableName *name);

/* False under -c, and while a script is checked before it runs. */
bool hive_may_see_files(const HiveTables *tables);
void hive_warn(const HiveTables *tables, Span span, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The data that hive_change gives to an Editor. */
typedef struct HiveEdit {
    HiveTables *tables;
    const HiveStatement *statement;
    const Table *table;
} HiveEdit;

bool hive_change(HiveTables *tables, const HiveStatement *statement, Editor edit,
                 const Table *table);

/* insert.c: these add to `writes`. */
bool hive_bind_inserts(HiveTables *tables, const HiveStatement *statement, HiveWrites *writes);

/* `columns` are the table's own, and then its dynamic partition columns. */
bool hive_add_write(HiveTables *tables, TableWrite target, PlanNode *rows, HiveExprs columns,
                    HiveWrites *writes);
PlanNode *hive_write_node(const HiveWrite *write, Arena *arena, Error *err);

/* create_table.c */
bool hive_create_table(HiveTables *tables, const HiveStatement *statement);

/* CREATE TABLE AS. There is no write if the table exists, and may. One that does not itself create
 * its table leaves that to hive_add_table. */
bool hive_bind_create_as(HiveTables *tables, const HiveStatement *statement, HiveWrites *writes);
bool hive_add_table(HiveTables *tables, const HiveStatement *statement, const Table *table);

/* A location that will mean the same from another folder. */
const char *hive_location(const HiveContext *context, const char *written);

/* Names a new table, and settles where its files are and whose they are. */
bool hive_place_table(HiveTables *tables, Table *table, HiveWord name, HiveWord location);

/* table_format.c: from ROW FORMAT, STORED and TBLPROPERTIES. */
bool hive_apply_format(const HiveCreateTable *create, Table *table, Arena *arena, Error *err);

/* For a table that has no ROW FORMAT: lets its text hold any value. */
void hive_escape_by_default(Table *table, Arena *arena);

/* drop_table.c */
bool hive_drop_table(HiveTables *tables, const HiveStatement *statement);

/* Takes a table out of a change's catalog, with the files that are its alone. */
bool hive_remove_table(Change *change, const HiveEdit *edit, const Table *table, Error *err);
bool hive_remove_folder(Change *change, const HiveEdit *edit, const Table *table,
                        const char *folder, Error *err);

/* partitions.c */

/* The name of a partition, as far as `clause` gives it values, which must be its first ones. */
bool hive_name_partition(const HiveContext *context, const Table *table,
                         const HivePartitionClause *clause, const char **name,
                         size_t *static_count);
bool hive_add_partitions(HiveTables *tables, const HiveStatement *statement);
bool hive_drop_partitions(HiveTables *tables, const HiveStatement *statement);
bool hive_repair_table(HiveTables *tables, const HiveStatement *statement);
const Table *hive_find_partitioned(HiveTables *tables, const HiveTableName *name);

/* index.c */
bool hive_create_index(HiveTables *tables, const HiveStatement *statement);
bool hive_drop_index(HiveTables *tables, const HiveStatement *statement);
bool hive_bind_rebuild(HiveTables *tables, const HiveStatement *statement, HiveWrites *writes);

/* How many of an index's columns are its keys. */
static inline size_t hive_index_key_count(const Table *index) {
    return index->columns.count - size_min(index->columns.count, 2);
}

/* show.c: appends what SHOW or DESCRIBE prints. */
bool hive_show(HiveTables *tables, const HiveStatement *statement, Buffer *out);
