/* warehouse.h: a folder of tables, which several processes may use at once.
 * A change is all or nothing. One that takes several renames is first written into the catalog, as
 * "unfinished". That is its commit: if the process then dies, the next to come carries them out.
 * Locks: a table may be held by many readers or changed by one writer, and one process at a time
 * writes the catalog. Tables are locked before the catalog. A writer holds no other table, unless
 * it has claimed both. */
#pragma once

#include "io/warehouse/catalog.h"

#include <stdatomic.h>

#define WAREHOUSE_KEY "mpig.warehouse"

/* A catalog that is only in memory, for -c and --rehearse. Set `arena` and zero the rest. */
typedef struct Draft {
    Arena *arena;
    Catalog catalog;
    bool is_read;
    bool is_only_checked; /* No table's files may be looked at. */
    Map removed;          /* The folders that would have gone. */
} Draft;

/* The tables that a process is reading. Private. */
typedef struct Holds {
    int fd; /* It keeps their locks. -1 if there are none. */
    Map tables, kept;
    Arena arena;
} Holds;

typedef struct Warehouse {
    const char *folder; /* From the root. It is made by the first change. */
    const Environment *env;
    const atomic_bool *cancelled;
    Draft *draft; /* If set, it takes every change, and no file is touched. */
    Holds holds;
} Warehouse;

/* The one that the settings name. */
bool warehouse_open(Warehouse *warehouse, const Environment *env, const atomic_bool *cancelled,
                    Arena *arena, Error *err);

/* The tables as they are now. */
bool warehouse_read(Warehouse *warehouse, Catalog *catalog, Arena *arena, Error *err);

/* Keeps other processes from changing a table until the next change or release. */
bool warehouse_hold(Warehouse *warehouse, const char *table, Error *err);
void warehouse_release(Warehouse *warehouse);

bool warehouse_is_holding(const Warehouse *warehouse, const char *table);

/* With `keeps_hold`, a held table stays so through every change, up to the release. So nothing that
 * another process adds can be lost to an overwrite from the table's own rows. Whoever keeps a hold
 * must claim each table that it will change. That fails where two could wait for each other. */
bool warehouse_claim(Warehouse *warehouse, const char *table, bool keeps_hold, Error *err);

typedef struct Change {
    const Warehouse *warehouse;
    Arena *arena;
    Catalog catalog; /* To be edited. So are its `unfinished` moves, through the calls below. */

    bool owns_staging, needs_staging; /* Private. */
} Change;

typedef bool (*Editor)(Change *change, void *data, Error *err);

/* Has `edit` work on the current catalog, and commits the result. `table` is what it changes.
 * An editor that has staged files sets `catalog.unfinished.staging`. Its caller must leave that
 * folder for a later process if `needs_staging`, which is otherwise optional, comes back set. */
bool warehouse_change(Warehouse *warehouse, const char *table, Editor edit, void *data,
                      bool *needs_staging, Error *err);

/* A copy of a table that has taken its place in the catalog, and may be edited. */
Table *change_table(Change *change, const Table *table);

/* For local paths. All removals come first, and `path` must exist. */
bool change_remove(Change *change, const char *path, Error *err);
void change_add(Change *change, const char *from, const char *to);

/* Finds who else needs what is below `folder`: the warehouse itself, or a table other than `own`.
 * With `shares`, so does a table that has `folder` itself or one around it. NULL if nobody does. */
const char *change_find_other_user(const Change *change, const Table *own, const char *folder,
                                   bool shares);
