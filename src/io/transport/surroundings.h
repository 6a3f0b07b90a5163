/* surroundings.h: what every remote request of the process shares.
 * Files are listed and opened while a script is planned, while it runs, and by commands, so these
 * are set once rather than passed down each of those ways. */
#pragma once

#include "data/environment.h"

#include <stdatomic.h>

typedef struct Surroundings {
    const Environment *env; /* Does not change while a request is under way. */
    atomic_bool *cancelled;
} Surroundings;

/* The front end sets this before any thread starts. Until then there are no settings. */
extern Surroundings surroundings;
