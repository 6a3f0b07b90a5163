/* bash.h: runs a command line as Pig does, through bash, and waits for it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends the command's standard output to `output`, or lets it through if that is NULL. It may
 * read a terminal, but no other input of ours. Any exit code but 0 is an error, whose message
 * leaves out the command, as that may hold a secret. */
bool bash_run(const char *command, Buffer *output, Error *err);

/* Appends a blank, and `word` in quotes that keep it one word. */
void bash_add_word(Buffer *line, const char *word);
