/* table_store.h: INSERT, as one of the storers. Its rows appear all at once, or not at all. */
#pragma once

#include "io/storer.h"
#include "io/warehouse/warehouse.h"

typedef enum WriteMode {
    WRITE_APPEND,
    WRITE_OVERWRITE, /* The partitions that get rows, or the one that is named in full. */
    WRITE_REBUILD,   /* Every partition whose name starts with the one that is given. */
} WriteMode;

typedef struct TableWrite {
    Warehouse *warehouse;
    const Table *table;
    WriteMode mode;
    bool creates;          /* The table joins the catalog with its rows. Only for files. */
    const char *partition; /* The name, as far as it is static. Empty if none of it is. */
    size_t static_count;
    Span span;
    const char *rehearsal_folder; /* In a draft: where the rows are to stay. */
} TableWrite;

static inline bool table_write_is_dynamic(const TableWrite *write) {
    return write->static_count < write->table->partition_columns.count;
}

/* That of the one partition, or else the table's. */
const char *table_write_folder(const TableWrite *write, Arena *arena, Error *err);

/* `values` has the table's columns, in their table_stored_type, and then the dynamic partition
 * columns. It is changed to what the storer takes. */
const Storer *table_storer_new(const TableWrite *write, ExprList *values, Arena *arena, Error *err);
