/* glob.h: the files and folders that a pattern matches, on any file system that has folders.
 * "*", "?" and "[a-c]" match within a name, but not its leading dot; "{a,b/c}" is either text; and
 * a backslash makes the next character plain. */
#pragma once

#include "io/transport/file_system.h"

/* Fills `matches`, which starts zeroed, in order and with no repeats. A path that exists is not a
 * pattern, whatever it holds. To match nothing is no failure. */
bool glob_find(const char *pattern, Entries *matches, Arena *arena, Error *err);

bool is_glob(const char *path);
