/* editor.h: reads entries from the terminal, with readline. An entry is as many lines as it takes
 * to finish a statement. Readline's state is the process's, so there is only one editor. */
#pragma once

#include "shell/repl/lookups.h"
#include "shell/session.h"

/* These are used for completion. */
void editor_open(const Session *session, Lookups *lookups);
void editor_close(void);

/* It lasts until the next call. Empty after Ctrl-C, and NULL at the end of the input. */
const char *editor_read(void);
