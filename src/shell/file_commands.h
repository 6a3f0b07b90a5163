/* file_commands.h: the work behind the rows of commands.c.
 * Paths may be globs or "file:" locations. A file that is replaced is replaced whole. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* A command whose options and number of operands have been checked. */
typedef struct Invocation {
    const char *const *operands;
    size_t operand_count;
    const char *options; /* Each with a space after it, as in "-r -f ". */
    const char *name;
    const char *line; /* What follows the name, as it was written. */
    Span span;
    Arena *arena;
    Error *err;
} Invocation;

typedef struct Paths {
    const char **at;
    size_t count;
} Paths;

bool invocation_has(const Invocation *call, const char *option);
bool invocation_print(const Invocation *call, const char *text);

/* What operands `first` up to `end` name. A glob gives its matches in order. */
bool invocation_paths(const Invocation *call, size_t first, size_t end, bool may_be_absent,
                      Paths *paths);

/* Whether `path` is `folder` or lies below it. */
bool path_contains(const char *folder, const char *path, Arena *arena);

bool run_cat(const Invocation *call);
bool run_list(const Invocation *call);
bool run_make_folder(const Invocation *call);
bool run_test(const Invocation *call);
bool run_touch(const Invocation *call);
bool run_copy(const Invocation *call);
bool run_merge(const Invocation *call);
bool run_move(const Invocation *call);

/* remove_commands.c */

bool run_remove(const Invocation *call);
bool run_remove_empty_folder(const Invocation *call);

/* Refuses what nobody means to lose: the root or all that is in it, the home folder, a folder that
 * we are in, and a path from which an empty parameter has taken a name. */
bool paths_check_removable(const Invocation *call, Paths paths);
