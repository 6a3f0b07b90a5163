/* task.h: one task of a stage, on a worker. It makes a plan of its own from the job's, and runs
 * that as any other, on one thread. */
#pragma once

#include "cluster/blocks.h"

/* What the Python worker puts in the inbox, before the blocks. */
typedef struct Task {
    Inbox inbox;
    int output; /* For its blocks and its report. */
    Text recording, stage, assignment;
    size_t index, memory_budget;
    const char *temporary_folder;
} Task;

bool task_read(Task *task, int input, int output, Arena *arena, Error *err);

/* Both end with the task's report. They return the exit code that tells the Python worker whether
 * another attempt might do better. */
int task_run(Task *task, const Plan *plan, atomic_bool *cancelled);
int task_fail(const Task *task, const Error *err);
