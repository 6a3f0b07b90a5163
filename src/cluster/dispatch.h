/* dispatch.h: has Spark run a job's stages, and hears what their tasks report.
 * Spark runs a task again when it fails, is slow, or loses its output. That is exact if the task
 * gives the same blocks again. One that reads a live collection or calls a program may not, and
 * then some readers could have the old blocks and others the new. So every task reports the digests
 * of what it read and sent, and `dispatch_is_consistent` compares them. */
#pragma once

#include "cluster/channel.h"
#include "cluster/task_report.h"
#include "exec/meter.h"

/* Zeroed, but for the members down to `tell`. */
typedef struct Dispatch {
    Channel channel;
    ReportReader *reader;
    Meter *meter;
    Context *context; /* For the error, and the tasks' warnings. */
    void (*tell)(const char *note);

    size_t core_count;
    struct StageRun *runs;
    size_t run_count;
    bool is_lost; /* The application has ended. */
} Dispatch;

/* Waits for the answer to "job". */
bool dispatch_begin(Dispatch *dispatch);

bool dispatch_stage(Dispatch *dispatch, const ClusterStage *stage);

/* Writes the blocks of some of a link's buckets to a file, as an inbox has them. */
bool dispatch_fetch(Dispatch *dispatch, const Link *link, size_t first, size_t count, int file);

/* Whether what the tasks read is just what the last attempts of the others sent. */
bool dispatch_is_consistent(const Dispatch *dispatch);

/* A fetch of more than this comes in slices. */
enum { FETCH_SIZE = 32 << 20 };
