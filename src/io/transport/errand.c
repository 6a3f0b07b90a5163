#include "io/transport/errand.h"

#include "base/memory.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { STACK_SIZE = 1 << 20 };

static void *errand_main(void *argument) {
    Errand *errand = argument;
    errand->has_failed = !errand->run(errand, &errand->err);
    return NULL;
}

bool errand_start(Errand *errand, bool (*run)(Errand *errand, Error *err), Error *err) {
    *errand = (Errand){.run = run};
    errand->is_started = thread_start(&errand->thread, STACK_SIZE, errand_main, errand);
    return errand->is_started ||
           error_set(err, ERROR_IO, NO_SPAN, "cannot start a thread for a request");
}

bool errand_wait(Errand *errand, Error *err) {
    if (errand->is_started)
        pthread_join(errand->thread, NULL);
    errand->is_started = false;
    if (errand->has_failed)
        *err = errand->err;
    return !errand->has_failed;
}

typedef struct Loop {
    IndexedErrand run;
    void *data;
    size_t count;
    atomic_size_t next;
} Loop;

typedef struct Looper {
    Errand errand;
    Loop *loop;
} Looper;

static bool take_turns(Loop *loop, Error *err) {
    for (size_t index; (index = loop->next++) < loop->count;) {
        if (!loop->run(loop->data, index, err)) {
            loop->next = loop->count;
            return false;
        }
    }
    return true;
}

static bool run_looper(Errand *errand, Error *err) {
    return take_turns(((Looper *)errand)->loop, err);
}

bool errands_for_each(size_t count, IndexedErrand run, void *data, Error *err) {
    Loop loop = {run, data, count};
    size_t looper_count = size_min(count, ERRANDS_AT_ONCE);
    Looper *loopers = NEW_ARRAY(Looper, ERRANDS_AT_ONCE);
    for (size_t i = 1; i < looper_count; i++) {
        loopers[i].loop = &loop;
        errand_start(&loopers[i].errand, run_looper, &(Error){0}); /* Fewer will do. */
    }
    bool ok = take_turns(&loop, err);
    for (size_t i = 1; i < looper_count; i++)
        ok &= errand_wait(&loopers[i].errand, err);
    free(loopers);
    return ok;
}
