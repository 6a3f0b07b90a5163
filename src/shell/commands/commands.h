/* commands.h: Grunt's shell and file commands: sh, fs, rm, cp, ls and the like.
 * They act on local files at once and print to standard output, so the caller first commits any
 * pending STOREs. */
#pragma once

#include "data/environment.h"
#include "parser/ast.h"

/* `word` is in lower case. */
bool command_is_known(const char *word);

/* `statement` is a STATEMENT_COMMAND whose first word is known. */
bool command_run(const Statement *statement, const Environment *env, Error *err);

/* Likewise, but it only checks the options and the number of arguments, and touches nothing. */
bool command_check(const Statement *statement, Error *err);

/* Appends a line of help for the commands that `name` stands for, or for all if it is NULL. */
void commands_describe(Buffer *out, const char *name);
void command_add_help(Buffer *out, const char *name, const char *usage, const char *help);

/* What a command would do, for a rehearsal. */
typedef struct CommandEffect {
    bool only_reads;
    bool is_unknown;    /* It may do anything. */
    const char **paths; /* Those that it names and those that its globs match. */
    size_t path_count;
    size_t removed_count; /* Of the first paths. */
} CommandEffect;

/* Changes nothing. Fails on bad arguments, and where a removal would be refused. */
bool command_foresee(const Statement *statement, const Environment *env, CommandEffect *effect,
                     Arena *arena, Error *err);
