/* file_system.h: the disk, S3, web servers and WebHDFS, behind one interface.
 * A path here is what location_normalize gives: a local path or a URL, in which no character is
 * special. Any thread may call any of these. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdatomic.h>
#include <stdint.h>

typedef enum EntryKind {
    ENTRY_ABSENT,
    ENTRY_FILE,
    ENTRY_FOLDER,
    ENTRY_STREAM, /* A pipe or a device. */
    ENTRY_DENIED, /* After a failure: we may not know whether it exists. */
} EntryKind;

typedef struct Entry {
    const char *path;
    EntryKind kind; /* Of what a link leads to. */
    bool is_link;
    int64_t size;
    int64_t modified; /* In milliseconds since 1970. */
} Entry;

typedef struct Entries {
    Entry *at;
    size_t count;
} Entries;

/* One ranged request. The caller frees `bytes`. */
typedef struct RangeRead {
    const char *path;
    uint64_t offset;
    size_t length;
    const atomic_bool *abandoned; /* Optional. */

    /* Optional. A server that ignores ranges sends the whole file. This takes it away, piece by
     * piece, and says whether to go on. The last piece is left in `bytes`. */
    bool (*overflow)(struct RangeRead *read, Buffer *piece);

    Buffer bytes;
    bool is_whole, is_cut_short; /* The range was ignored; and we did not wait for the end. */
    int64_t file_size;           /* Negative if it is whole and its size was not given. */
    int64_t modified;
    char version[160]; /* Differs once the file has changed. */
} RangeRead;

typedef struct FileSystem {
    /* Fills in an entry that has its path. To be absent is no failure. */
    bool (*status)(Entry *entry, Error *err);

    /* Adds, in any order, at least those of a folder's entries whose names start with `prefix`.
     * NULL where there are no folders. */
    bool (*list)(const char *folder, Text prefix, Entries *entries, Arena *arena, Error *err);

    /* Optional. Adds the files at all depths, where that is cheaper than a folder at a time. */
    bool (*list_deep)(const char *folder, Entries *entries, Arena *arena, Error *err);

    /* NULL for the disk. */
    bool (*read)(RangeRead *read, Error *err);

    /* Both NULL where nothing can be written. They work on parents and contents too. */
    bool (*make_folder)(const char *path, Error *err);
    bool (*remove)(const Entry *entry, Error *err);
} FileSystem;

extern const FileSystem local_files, s3_files, web_files, webhdfs_files;

/* NULL for a scheme that is not one of these. */
const FileSystem *file_system_of(const char *path);

static inline bool path_is_remote(const char *path) {
    const FileSystem *files = file_system_of(path);
    return files && files != &local_files;
}

/* Fails where files can only be read. */
bool path_check_writable(const char *path, Error *err);

bool entry_find(const char *path, Entry *entry, Error *err);

/* A link that leads nowhere is still there. */
static inline bool entry_exists(const Entry *entry) {
    return entry->kind != ENTRY_ABSENT || entry->is_link;
}

/* LOAD passes over such files and folders. */
static inline bool name_is_hidden(const char *name) {
    return name[0] == '.' || name[0] == '_';
}

/* A file of this name is in an output that cannot appear at once, until all of it is there. */
#define UNFINISHED_MARK "_UNFINISHED"

/* What follows the last "/". */
const char *entry_name(const Entry *entry);

/* These fill a list that starts zeroed, in the order of names. The second gives the files at all
 * depths, and follows no link to a folder. */
bool entries_list(const char *folder, Text prefix, Entries *entries, Arena *arena, Error *err);
bool entries_list_deep(const char *folder, Entries *entries, Arena *arena, Error *err);

/* Puts all that is in a folder right after it. */
void entries_sort(Entries entries);

/* The folder "" is the current one. */
const char *path_join(const char *folder, const char *name, Arena *arena);

bool fail_file_changed(const char *path, Error *err);
