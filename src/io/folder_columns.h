/* folder_columns.h: the names in folders such as "year=2012/month=3", as columns of a LOAD.
 * They are untyped, and null for a file that lies in no such folder. A folder whose values fail one
 * of the plan's filters is not listed, so nothing in it is read. */
#pragma once

#include "io/loader.h"
#include "io/transport/listing.h"

/* Other columns that a file's path settles, such as those of a table's partitions. */
typedef struct FolderColumns {
    FolderTest test; /* For the plain loader's spec. Its `wants` is set only while that opens. */
    const Schema *schema;

    /* `path` is a file, or a folder with a "/" at the end. False if it leaves the column open. */
    bool (*find)(const struct FolderColumns *columns, const char *path, size_t column, Arena *arena,
                 Value *found);

    /* Optional. Gives the last column, a long that differs from row to row. */
    uint64_t (*of_row)(const RowOrigin *origin, size_t row);

    const struct Choice *choice; /* Private. */
} FolderColumns;

/* A loader that gives the columns of `plain`, and then those. */
const Loader *folder_columns_wrap(const Loader *plain, FolderColumns *columns, Arena *arena);

/* A loader that gives the columns of `plain`, and then the names that `taken` does not have.
 * NULL if there are none, or if they cannot be found out. */
const Loader *folder_columns_add(const Loader *plain, const Schema *taken, const Environment *env,
                                 Arena *arena);
