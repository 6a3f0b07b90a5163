/* errand.h: work that mostly waits for a server, and so gets a thread of its own. */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* How many requests one job keeps under way. */
enum { ERRANDS_AT_ONCE = 16 };

/* What it works on starts with one of these, and stays in place until it has been waited for. */
typedef struct Errand {
    bool (*run)(struct Errand *errand, Error *err);
    pthread_t thread;
    bool is_started, has_failed;
    Error err;
} Errand;

/* Fails only if the system refuses another thread. */
bool errand_start(Errand *errand, bool (*run)(Errand *errand, Error *err), Error *err);

/* One that was never started has succeeded. */
bool errand_wait(Errand *errand, Error *err);

/* Calls `run` for each index below `count`, several at once. None begins after one has failed. */
typedef bool (*IndexedErrand)(void *data, size_t index, Error *err);
bool errands_for_each(size_t count, IndexedErrand run, void *data, Error *err);
