/* table.h: what the catalog knows of a table, and the names of its partitions. */
#pragma once

#include "base/map.h"
#include "data/environment.h"
#include "data/hive_type.h"

#define DEFAULT_PARTITION "__HIVE_DEFAULT_PARTITION__"

/* The virtual columns of a table of files. */
#define FILE_NAME_COLUMN "input__file__name"
#define OFFSET_COLUMN "block__offset__inside__file"

typedef enum Storage {
    STORAGE_TEXT,
    STORAGE_JSON,
    STORAGE_BSON,
    STORAGE_MONGO,
    STORAGE_COUNT
} Storage;

extern const char *const storage_names[STORAGE_COUNT];

typedef struct Partition {
    const char *name;     /* As Hive names its folder: "day=2020-01-31/source=a%2Fb". */
    const char *location; /* If that is not its folder. It may be relative to the table's. */

    /* Only in a rehearsal: where its new rows lie, and whether they replace its own. */
    const char **rehearsed;
    size_t rehearsed_count;
    bool is_emptied;
} Partition;

typedef struct Table {
    const char *name, *comment;
    bool is_external; /* Its files are never removed with it. */
    Storage storage;
    const char *location; /* As the script gave it, from the root. NULL for one in the warehouse. */
    HiveColumns columns, partition_columns;
    Map serde_properties, properties; /* Of strings. */

    /* Of Partition, by name. A table of files with no partition columns has one, named "". */
    Map partitions;

    bool is_directory; /* It only stands for the target of an INSERT, and is in no catalog. */
    const char *index_name, *indexed_table; /* If it holds an index. */
    bool is_emptied; /* In a rehearsal: what its folder holds is to be gone. */
} Table;

/* Letters, digits and "_", so that it is safe as a folder's name. */
bool table_name_is_valid(const char *name);

/* Does nothing unless it is a table of files with no partition columns. */
void table_add_only_partition(Table *table, Arena *arena);

/* From either list of properties. NULL if neither has it. */
const char *table_property(const Table *table, const char *key);

/* Its columns, and then its partition columns. */
HiveColumns table_all_columns(const Table *table, Arena *arena);

/* These give a path as file_system.h has them, or NULL. --remap moves all but a table's own folder.
 */
const char *table_folder(const Table *table, const char *warehouse, const Environment *env,
                         Arena *arena, Error *err);
const char *partition_folder(const Partition *partition, const char *table_folder,
                             const Environment *env, Arena *arena, Error *err);

/* Fails if a new partition's files would be those of another too. */
bool partition_check_folder(const Partition *partition, const Table *table,
                            const char *table_folder, const Environment *env, Arena *arena,
                            Error *err);

/* Whether `path` is `folder` or lies in it, going by the text alone. */
bool folder_holds(const char *folder, const char *path);

/* Adds one level to a partition's name. Null and empty text are Hive's default partition. */
void partition_name_add(Buffer *name, const HiveColumn *column, Value value, Buffer *scratch);

/* Reads the value at one level, such as "day=2020-01-31". False if it is not one of `column`. */
bool partition_value_read(Text level, const HiveColumn *column, Zone zone, Arena *arena,
                          Value *value);

/* The values of a Map that are not NULL, in the order of their keys. Ends with NULL. */
void **values_by_name(const Map *map, Arena *arena);
