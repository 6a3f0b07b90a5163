#include "base/pool.h"

#include "base/memory.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t task_ready, task_done;
    PoolTask task; /* NULL tells the threads to end. */
    void *argument;
    size_t round, busy_count;
    size_t thread_count, named_count;
    pthread_t threads[];
};

static void *thread_main(void *argument) {
    Pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    size_t worker = ++pool->named_count;
    for (size_t seen = 0;; seen++) {
        while (pool->round == seen)
            pthread_cond_wait(&pool->task_ready, &pool->lock);
        if (!pool->task)
            break;
        pthread_mutex_unlock(&pool->lock);
        pool->task(pool->argument, worker);
        pthread_mutex_lock(&pool->lock);
        if (--pool->busy_count == 0)
            pthread_cond_signal(&pool->task_done);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

Pool *pool_new(size_t workers) {
    Pool *pool = memory_zeroed(1, sizeof *pool + workers * sizeof(pthread_t));
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->task_ready, NULL);
    pthread_cond_init(&pool->task_done, NULL);

    while (pool->thread_count + 1 < workers &&
           thread_start(&pool->threads[pool->thread_count], POOL_STACK_SIZE, thread_main, pool))
        pool->thread_count++;
    return pool;
}

size_t pool_size(const Pool *pool) {
    return pool->thread_count + 1;
}

static void start_round(Pool *pool, PoolTask task, void *argument) {
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->argument = argument;
    pool->busy_count = pool->thread_count;
    pool->round++;
    pthread_cond_broadcast(&pool->task_ready);
    pthread_mutex_unlock(&pool->lock);
}

void pool_run(Pool *pool, PoolTask task, void *argument) {
    start_round(pool, task, argument);
    task(argument, 0);
    pthread_mutex_lock(&pool->lock);
    while (pool->busy_count)
        pthread_cond_wait(&pool->task_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

typedef struct Loop {
    atomic_size_t next;
    size_t count;
    PoolTask task;
    void *argument;
} Loop;

static void run_loop(void *argument, size_t worker) {
    Loop *loop = argument;
    for (size_t index; (index = loop->next++) < loop->count;)
        loop->task(loop->argument, index);
}

void pool_for_each(Pool *pool, size_t count, PoolTask task, void *argument) {
    Loop loop = {.count = count, .task = task, .argument = argument};
    if (count > 1)
        pool_run(pool, run_loop, &loop);
    else
        run_loop(&loop, 0);
}

void pool_free(Pool *pool) {
    start_round(pool, NULL, NULL);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}
