/* job.h: runs a plan, and commits its STOREs once all of them are computed. */
#pragma once

#include "base/pool.h"
#include "exec/meter.h"

typedef struct JobResult {
    size_t committed_count; /* Of the plan's stores, from the first. */
    Warnings warnings;      /* The caller frees them. */
} JobResult;

/* Setting `cancelled`, from any thread or a signal handler, stops the job. So does a failure.
 * `meter` may be NULL. */
bool job_run(const Plan *plan, Pool *pool, Meter *meter, atomic_bool *cancelled, JobResult *result,
             Error *err);
