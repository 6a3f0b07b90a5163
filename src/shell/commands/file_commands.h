/* file_commands.h: the work behind the rows of commands.c.
 * Paths may be globs, and remote where the work allows that. A file that is replaced is replaced
 * whole. */
#pragma once

#include "data/environment.h"
#include "io/transport/file_system.h"
#include "io/transport/listing.h"

/* A command whose options and number of operands have been checked. */
typedef struct Invocation {
    const char *const *operands;
    size_t operand_count;
    const char *options; /* Each with a space after it, as in "-r -f ". */
    const char *name;
    const char *line; /* What follows the name, as it was written. */
    Span span;
    const Environment *env;
    Arena *arena;
    Error *err;
} Invocation;

bool invocation_has(const Invocation *call, const char *option);
bool invocation_print(const Invocation *call, const char *text);

/* The path that an operand names, after --remap. NULL on failure. */
const char *invocation_path(const Invocation *call, size_t index);

/* Adds what operands `first` up to `end` name. A glob gives its matches in order. */
bool invocation_entries(const Invocation *call, size_t first, size_t end, bool may_be_absent,
                        Entries *entries);

/* The files that a LOAD of the first `count` operands would read. */
bool invocation_data_files(const Invocation *call, size_t count, Listing *files);

/* Whether `path` is `folder` or lies below it. */
bool path_contains(const char *folder, const char *path, Arena *arena);

bool run_cat(const Invocation *call);
bool run_head(const Invocation *call);
bool run_tail(const Invocation *call);
bool run_list(const Invocation *call);
bool run_disk_usage(const Invocation *call);
bool run_count(const Invocation *call);
bool run_test(const Invocation *call);

/* copy_commands.c */

bool run_make_folder(const Invocation *call);
bool run_touch(const Invocation *call);
bool run_copy(const Invocation *call);
bool run_merge(const Invocation *call);
bool run_append(const Invocation *call);
bool run_move(const Invocation *call);

/* remove_commands.c */

bool run_remove(const Invocation *call);
bool run_remove_empty_folder(const Invocation *call);

/* Refuses what nobody means to lose: the root or a bucket or all that is in it, the home folder, a
 * folder that we are in, and a path from which an empty parameter has taken a name. */
bool entries_check_removable(const Invocation *call, Entries entries);
