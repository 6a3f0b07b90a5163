/* run.h: stored rows in key order, in memory or in a spill file, from which any part can be read.
 * Every few kilobytes a mark repeats a row's key, so a part is found without reading the rest. */
#pragma once

#include "base/error.h"
#include "exec/stored_row.h"

/* A row's place among all those of a store. One worker adds the whole of a split, so rows with the
 * same key and split are in the order of their positions among the bytes of that worker's runs. */
typedef struct Mark {
    const StoredRow *row; /* Only as far as the first bytes after its key. */
    uint64_t position;
} Mark;

typedef struct SpillFile {
    const char *folder;
    int fd; /* Negative until it is first written. */
} SpillFile;

typedef struct Run {
    uint64_t position, size; /* In a file, the position is also the offset. */
    char *bytes;             /* NULL once it is in `file`. */
    const SpillFile *file;
    Mark *marks;
    size_t mark_count;
} Run;

int mark_compare(Mark a, Mark b);

/* Copies the rows of `sorted` into a run whose position and size are set. It is kept in memory,
 * unless `file` is given. Marks are put in `arena`. */
bool run_fill(Run *run, const RowList *sorted, SpillFile *file, Arena *arena, Error *err);

/* Runs must go to their file in the order of their positions. */
bool run_spill(Run *run, SpillFile *file, Budget *budget, Error *err);

/* Lists the rows after `after` and up to `last`, either of which may be NULL for no bound. What has
 * to be read from the file is put in `arena`. */
bool run_read(const Run *run, const Mark *after, const Mark *last, RowList *list, Arena *arena,
              Error *err);
