/* child.h: a program that mpig feeds and reads through a pair of pipes.
 * Lifetime: it runs in a session of its own, so Ctrl-C reaches only mpig. It and all that it starts
 *           are killed by child_stop, or by the kernel when mpig ends in any other way.
 *           That holds once child_start has returned, so it should wait for input to begin.
 * Threads:  one at a time, and not necessarily the one that started it. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdatomic.h>
#include <sys/types.h>

enum { CHILD_SIDE_INPUT = 3, CHILD_SIDE_OUTPUT = 4 };

typedef struct ChildSpec {
    const char *const *arguments; /* Ends with NULL. The first is looked for in PATH. */
    const char *folder;           /* Where it runs. NULL for where mpig does. */
    const char *const *variables; /* Optional. NAME=VALUE, in place of mpig's. Ends with NULL. */
    int errors;                   /* What becomes its standard error. 0 for mpig's own. */

    /* The pipes are its CHILD_SIDE descriptors. It has no standard input, and what it prints goes
     * to mpig's standard error. */
    bool has_side_pipes;
} ChildSpec;

typedef struct Child {
    pid_t pid;  /* 0 if it is not running, as in a zeroed Child. */
    int input;  /* -1 once either side has closed it. */
    int output; /* -1 once it has all been read. */
    int lifeline;
} Child;

bool child_start(Child *child, const ChildSpec *spec, Error *err);

/* Waits until some bytes have moved either way, so that neither side can block the other: takes
 * what was written off the front of `unsent`, and appends what was read to `received`. It also
 * returns when a pipe closes, or if there is nothing to wait for. Input that the child no longer
 * reads is dropped. */
bool child_exchange(Child *child, Text *unsent, Buffer *received, const atomic_bool *cancelled,
                    Error *err);

void child_close_input(Child *child);

/* Closes its input, waits for it to end, and stops it. `status` is as waitpid gives it. */
bool child_wait(Child *child, int *status, const atomic_bool *cancelled, Error *err);

/* Kills what is left of it, and releases everything. Does nothing if it is not running. */
void child_stop(Child *child);

/* Adds "exited with code 1" or "was killed by signal 9 (Killed)". */
void child_format_status(Buffer *out, int status);
