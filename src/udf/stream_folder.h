/* stream_folder.h: where a STREAM's command runs.
 * That is the current folder, unless the command needs files there that are not: those of SHIP,
 * CACHE, INPUT and OUTPUT. Then it gets a private folder, which holds those and a link to every
 * other entry of the current one. So relative paths still work, and no user's file is replaced. */
#pragma once

#include "udf/stream_command.h"

typedef struct StreamFolder {
    const StreamCommand *command;
    const char *path, *current;
    bool is_private;
} StreamFolder;

/* It must be closed even if this fails. */
bool stream_folder_open(StreamFolder *folder, const StreamCommand *command, const Environment *env,
                        Arena *arena, Error *err);

/* Moves the files that the command made in a private folder to the current one. */
void stream_folder_close(StreamFolder *folder, Arena *arena);
