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
