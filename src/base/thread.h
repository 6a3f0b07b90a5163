/* thread.h: starts a thread that takes no signals, since those are the front end's business. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* A `stack_size` of 0 is the usual one. False, with errno set, if the system refuses. */
bool thread_start(pthread_t *thread, size_t stack_size, void *(*run)(void *), void *argument);
