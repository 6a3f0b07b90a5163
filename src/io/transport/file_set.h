/* file_set.h: any number of files in a staged folder, written in any order.
 * Their bytes collect in memory, and go out once there are enough, so a descriptor for each thread
 * serves them all. A file is compressed if its extension asks for that, with a frame for each time
 * that it goes out. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "io/transport/staged_folder.h"

/* Zero all but the first four. */
typedef struct FileSet {
    const StagedFolder *folder;
    size_t thread_count;
    size_t part_number; /* As staged_parts.h puts it in names. */
    Buffer header;      /* What each file starts with. It is freed with the set. */
    Map files;
    size_t held_size;
    Arena arena;
} FileSet;

/* `path` is relative to the folder, and stays inside it. */
bool file_set_append(FileSet *set, Text path, Text bytes, Error *err);

/* Writes what is still held, and waits until every file is on disk. */
bool file_set_finish(FileSet *set, Error *err);

void file_set_free(FileSet *set);
