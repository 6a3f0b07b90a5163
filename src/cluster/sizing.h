/* sizing.h: how many tasks some rows call for, and where to cut them into ranges. */
#pragma once

#include "cluster/stage.h"

#define BROADCAST_SIZE_KEY "mpig.spark.broadcast_size"

/* From the settings. Sizes are in bytes. */
typedef struct Sizing {
    int64_t task_size, task_count_max;
    int64_t default_parallel; /* 0 if there is none. */
    int64_t broadcast_size;
} Sizing;

bool sizing_read(Sizing *sizing, const Environment *env, Error *err);

/* The number of tasks that the script, or the operator itself, fixes for a second half; or 0. */
size_t sizing_parallel(const Sizing *sizing, const PlanNode *node);

/* Idle cores are given work only in pieces that are worth a task. */
size_t sizing_tasks(const Sizing *sizing, uint64_t size, size_t core_count);

/* The `count - 1` keys that divide the exchanges' samples into ranges of about equal weight. */
Text *sizing_cuts(const Exchange *exchange, size_t count, Arena *arena);
