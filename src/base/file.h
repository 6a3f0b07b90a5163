/* file.h: whole operations on local files, with errors that name the path. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

/* Appends everything up to the end of `fd`, which is called `name` in messages. */
bool file_read_rest(int fd, const char *name, Buffer *out, Error *err);
bool file_read(const char *path, Buffer *out, Error *err);

/* Exactly `length` bytes, or false with errno set. */
bool file_read_at(int fd, uint64_t offset, void *out, size_t length);

bool file_write_all(int fd, const char *name, Text bytes, Error *err);

/* Makes a new file and waits until it is on disk. */
bool file_create(const char *path, Text contents, Error *err);

/* Makes a file or writes over one, as a shell's ">" does. */
bool file_overwrite(const char *path, Text contents, Error *err);

/* Waits until `fd` is on disk, and closes it whatever happens. */
bool file_sync_and_close(int fd, const char *name, Error *err);

/* Waits until the names in a folder are on disk. */
bool folder_sync(const char *path, Error *err);

/* The same for all that is on its file system, which is quicker than syncing many files. */
bool folder_sync_its_disk(const char *path, const char *name, Error *err);

/* A file in `folder` that has no name, so it is private and goes when the process does. Or -1. */
int file_open_temporary(const char *folder, Error *err);

/* Whether a call failed for another reason than that its path leads to no file that we may use. */
bool errno_is_fault(void);

/* Where a fault hides the answer, the first fails and the second says yes: data that is taken for
 * absent would be passed over, or written over. */
bool file_find(const char *path, bool *exists, Error *err);
bool file_exists(const char *path);
bool file_is_folder(const char *path);

/* As realpath. */
const char *path_real(const char *path, Arena *arena);

/* Like `mkdir -p` and `rm -r`. */
bool folder_create(const char *path, Error *err);
bool file_remove_tree(const char *path, Error *err);

/* Without a "/" at the end; "." for a bare name. */
char *path_folder(const char *path, Arena *arena);
char *path_name(const char *path, Arena *arena);
