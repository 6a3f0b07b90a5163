/* cluster.h: runs a plan on Spark, and commits its STOREs here once all of them are computed. */
#pragma once

#include "base/journal.h"
#include "cluster/spark.h"
#include "exec/job.h"

typedef struct Cluster {
    Spark *spark;
    Pool *pool; /* For what only the driver can run. */

    const Journal *journal; /* The one that the workers replay. */

    /* Appends what takes a worker to the same plan. */
    bool (*record)(void *data, const Plan *plan, Buffer *recording, Error *err);
    void *data;

    void (*tell)(const char *note); /* To the user, while the job runs. */
} Cluster;

/* As job_run, for the meter's plan. */
bool cluster_run(const Cluster *cluster, Meter *meter, atomic_bool *cancelled, JobResult *result,
                 Error *err);
