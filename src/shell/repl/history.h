/* history.h: earlier entries, for readline to recall, and the file that keeps them.
 * The file is $MPIG_HISTORY or ~/.mpig_history. Only its owner can read it, and secrets are masked
 * before they reach it. Each entry is appended as it is made, so several shells can share it. An
 * entry's lines after the first start with a tab. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct History {
    const char *path; /* NULL if there is no file. */
} History;

/* After either fails, entries are kept only in memory. */
bool history_open(History *history, Arena *arena, Error *err);
bool history_add(History *history, const char *entry, Error *err);
