/* pool.h: the threads that do all the work. Only the thread that made the pool may call it. */
#pragma once

#include <stddef.h>

/* A batch is pushed through a script's operators by nested calls, and scripts can be long. */
enum { POOL_STACK_SIZE = 64 << 20 };

typedef struct Pool Pool;
typedef void (*PoolTask)(void *argument, size_t worker);

/* The caller counts as a worker. The pool is smaller if the system refuses more threads. */
Pool *pool_new(size_t workers);
size_t pool_size(const Pool *pool);

/* Calls `task` once on every worker, and waits for all of them. */
void pool_run(Pool *pool, PoolTask task, void *argument);

/* Calls `task` for each index below `count`, which it gets in place of the worker's number. */
void pool_for_each(Pool *pool, size_t count, PoolTask task, void *argument);

void pool_free(Pool *pool);
