/* aftermath.h: what must be known if the process has to end at once, as when memory runs out: the
 * scratch files that it would leave, and whether it has changed anything that a user can see.
 * Any thread may call these. Paths are copied. */
#pragma once

#include <stdbool.h>

/* As mkdtemp. The folder is removed if the process ends before `scratch_remove` or `_keep`. */
char *scratch_folder_create(char *pattern);

/* The same for a file that is about to be made. */
void scratch_file_announce(const char *path);

/* As mkstemp and unlink, with no end of the process between them. */
int scratch_open_unnamed(char *pattern);

/* Removes the file or tree, if it is there. */
void scratch_remove(const char *path);
void scratch_keep(const char *path);

/* Spares it for a while, or no longer, without allocating. */
void scratch_spare(const char *path, bool is_spared);

/* Call this straight after the step that makes a STORE visible: what follows can still fail. */
void aftermath_note_commit(void);
void aftermath_retract_commit(void); /* It has been undone. */
bool aftermath_has_commit(void);

/* Removes all scratch, and ends the process. It allocates nothing. */
_Noreturn void aftermath_exit(int code);
