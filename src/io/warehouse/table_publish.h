/* table_publish.h: makes the files that an INSERT has staged a part of its table. */
#pragma once

#include "io/transport/staged_folder.h"
#include "io/warehouse/table_store.h"

/* Makes a partition's name the path at which its rows are staged. */
void table_staged_path(Buffer *name);

/* The staged files have such paths, unless the write names its one partition in full. */
bool table_publish(const TableWrite *write, StagedFolder *staged, Error *err);

/* Refuses what that would, as far as can be known before there are rows. */
bool table_check_target(const TableWrite *write, const char *folder, Arena *arena, Error *err);

/* One partition's share of a write. */
typedef struct Share {
    const char *name, *folder;
    Entries files;
    Entries old; /* What they replace. */
} Share;

typedef struct Shares {
    Share **at;
    size_t count;
} Shares;

/* S3 cannot rename. The new files are sent under fresh names, `record` is called, and only then are
 * the old ones removed. If that takes several steps, each folder is marked as unfinished meanwhile.
 */
bool table_publish_to_s3(Shares shares, bool overwrites, const char *suffix,
                         bool (*record)(void *data, Error *err), void *data, Arena *arena,
                         Error *err);
