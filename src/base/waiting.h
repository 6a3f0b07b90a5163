/* waiting.h: ways to wait that Ctrl-C can end. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* From a clock that never goes back. */
int64_t monotonic_microseconds(void);

/* False if it was cancelled. */
bool pause_until(int64_t microseconds, const atomic_bool *cancelled);

/* As pthread_cond_wait, but it returns in time for the caller to look at a flag. */
void wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);

/* Lets a thread go on alone. The process will then exit without tearing down libraries under it. */
void abandon_thread(pthread_t thread);

/* A call into a library that cannot be interrupted. It may touch only what its `data` owns. */
typedef struct BlockingCall {
    void (*run)(void *data);
    void (*discard)(void *data); /* Optional. Follows `run`, if nobody waits for it any more. */
    void *data;
} BlockingCall;

/* Runs it on another thread and waits, but for no more than `patience_ms` once `cancelled` is set.
 * False if it gave up: then `data` is no longer the caller's. */
bool blocking_call(BlockingCall call, const atomic_bool *cancelled, int patience_ms);

/* The same, as if it had been cancelled from the start. */
bool blocking_call_briefly(BlockingCall call, int patience_ms);
