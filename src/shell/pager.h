/* pager.h: standard output, through $PAGER once there is more than a screen of it.
 * The pager takes text only as fast as it is read, so the query waits for the reader. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

typedef struct Pager {
    atomic_bool *cancelled;
    atomic_bool was_left; /* The reader quit early, and that is what set `cancelled`. */
    int64_t reading_time; /* Microseconds spent waiting for the reader. */
    size_t lines_free;    /* On the first screen. 0 once nothing is held back. */
    size_t columns;
    Buffer held;
    FILE *process;
    pthread_t watcher;
    atomic_bool is_closing;
} Pager;

/* Text goes straight out unless `may_page` is set and standard output is a terminal. */
void pager_open(Pager *pager, bool may_page, atomic_bool *cancelled);
bool pager_write(Pager *pager, Text text, Error *err);

/* Prints what was held back, and waits for the reader. Always called, once or more. */
bool pager_close(Pager *pager, Error *err);

/* All three, for text that is complete. Frees the buffer. */
bool pager_show(Buffer *text, bool may_page, atomic_bool *cancelled, Error *err);
