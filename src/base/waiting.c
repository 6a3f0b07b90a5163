#include "base/waiting.h"

#include "base/memory.h"
#include "base/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 10000 };

typedef struct Runner {
    BlockingCall call;
    pthread_mutex_t lock;
    pthread_cond_t finished;
    bool is_finished, is_abandoned;
} Runner;

int64_t monotonic_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

bool pause_until(int64_t microseconds, const atomic_bool *cancelled) {
    for (int64_t left; !*cancelled && (left = microseconds - monotonic_microseconds()) > 0;)
        usleep((useconds_t)size_min((size_t)left, POLL_MICROSECONDS));
    return !*cancelled;
}

void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock) {
    int64_t until = monotonic_microseconds() + POLL_MICROSECONDS;
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC,
                           &(struct timespec){until / 1000000, until % 1000000 * 1000});
}

static void exit_at_once(int status, void *unused) {
    fflush(NULL);
    _exit(status);
}

void abandon_thread(pthread_t thread) {
    pthread_detach(thread);
    on_exit(exit_at_once, NULL);
}

static void runner_free(Runner *runner) {
    pthread_mutex_destroy(&runner->lock);
    pthread_cond_destroy(&runner->finished);
    free(runner);
}

static void *runner_main(void *argument) {
    Runner *runner = argument;
    runner->call.run(runner->call.data);
    pthread_mutex_lock(&runner->lock);
    runner->is_finished = true;
    bool is_abandoned = runner->is_abandoned;
    pthread_cond_signal(&runner->finished);
    pthread_mutex_unlock(&runner->lock);
    if (is_abandoned) {
        if (runner->call.discard)
            runner->call.discard(runner->call.data);
        runner_free(runner);
    }
    return NULL;
}

static bool await(Runner *runner, const atomic_bool *cancelled, int patience_ms) {
    pthread_mutex_lock(&runner->lock);
    while (!runner->is_finished && !*cancelled)
        wait_briefly(&runner->finished, &runner->lock);
    int64_t deadline = monotonic_microseconds() + (int64_t)patience_ms * 1000;
    while (!runner->is_finished && monotonic_microseconds() < deadline)
        wait_briefly(&runner->finished, &runner->lock);
    bool is_finished = runner->is_finished;
    runner->is_abandoned = !is_finished;
    pthread_mutex_unlock(&runner->lock);
    return is_finished;
}

bool blocking_call(BlockingCall call, const atomic_bool *cancelled, int patience_ms) {
    Runner *runner = NEW(Runner);
    *runner = (Runner){call, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    pthread_t thread;
    if (!thread_start(&thread, 0, runner_main, runner)) {
        call.run(call.data);
    } else if (await(runner, cancelled, patience_ms)) {
        pthread_join(thread, NULL);
    } else {
        abandon_thread(thread);
        return false;
    }
    runner_free(runner);
    return true;
}

bool blocking_call_briefly(BlockingCall call, int patience_ms) {
    static const atomic_bool cancelled = true;
    return blocking_call(call, &cancelled, patience_ms);
}
