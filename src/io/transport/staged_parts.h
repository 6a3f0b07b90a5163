/* staged_parts.h: a staged folder that other processes fill.
 * On disk, each attempt at a part gets a folder of its own in the wrapper, and the owner moves the
 * files of those that it adopts. On S3 an attempt sends each file to its final name, as an upload
 * that it does not complete, and the owner completes those that it adopts. */
#pragma once

#include "base/wire.h"
#include "io/transport/staged_folder.h"

/* For the owner of an open folder. False if others cannot be let in, which is no error. */
bool staged_folder_share(StagedFolder *folder, Buffer *ticket, Arena *arena);
bool staged_folder_adopt(StagedFolder *folder, Text receipt, Arena *arena, Error *err);

/* For an attempt, in place of opening and committing. The first is false, and sets no error, if
 * this process cannot reach the folder as its owner. Closing keeps what was finished. */
bool staged_part_open(StagedFolder *part, Text ticket, Arena *arena, Error *err);
bool staged_part_finish(StagedFolder *part, Buffer *receipt, Arena *arena, Error *err);

/* The last run of four or more zeros in a file's name stands for the number of its part. */
const char *staged_part_name(const char *path, size_t number, Arena *arena);
