/* table_scan.h: a table as one of the loaders, and the expressions that make columns of its rows.
 */
#pragma once

#include "io/loader.h"
#include "io/warehouse/warehouse.h"

typedef struct TableScan {
    const Loader *loader;

    /* The table's columns, its partition columns, and for files the two virtual ones. Their types
     * are those of table_stored_type. */
    HiveColumns columns;
    ExprList values;
    size_t virtual_count;

    struct TableFiles *files; /* Private. */
} TableScan;

/* A partition's folder that does not exist has no rows. */
bool table_scan(const Warehouse *warehouse, const Table *table, Span span, TableScan *scan,
                Arena *arena, Error *err);

/* Makes a scan of files read the partitions of `table`, a later state of the same definition. */
bool table_scan_renew(const TableScan *scan, const Warehouse *warehouse, const Table *table,
                      Arena *arena, Error *err);
