/* script_text.h: admits a user's text, so that all later code may rely on valid UTF-8 and one NUL.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Planning takes up to a hundred times a script's size in memory. */
enum { SCRIPT_SIZE_MAX = 64 << 20 };

/* The text as a Source, without any byte-order mark. Fails if it holds a NUL, or is not UTF-8
 * outside its comments. */
const Source *source_new(const char *name, Text text, Arena *arena, Error *err);

/* `path` may be remote. */
const Source *source_read(const char *path, Arena *arena, Error *err);
