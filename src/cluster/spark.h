/* spark.h: the Spark application that a session's jobs share.
 * It is driver.py, which the build puts inside the program, run by spark-submit. It starts when it
 * is first needed, with the settings of that moment, and ends with the session or with the process.
 * What Spark prints goes to a log, of which a line is shown if it fails. */
#pragma once

#include "cluster/channel.h"
#include "data/environment.h"
#include "udf/child.h"

#define SPARK_LOG_KEY "mpig.spark.log"
#define SPARK_PROGRAM_KEY "mpig.spark.program"

typedef struct SparkOptions {
    bool is_local;
    const char *home;        /* Where Spark is, or NULL to find spark-submit in PATH. */
    const char *socket;      /* Where the application listens, or NULL for a private place. */
    bool is_attached;        /* Another process has started it. */
    const char *script_name; /* May be NULL. */
    size_t task_memory;      /* 0 leaves it to the executors' settings. */
} SparkOptions;

/* A zeroed one, with its options, has not started. */
typedef struct Spark {
    const SparkOptions *options;
    Arena arena;
    const char *folder, *socket, *log;
    Child submit;
    Channel owner; /* The application ends when this is closed. */
} Spark;

/* Does nothing if it is running. */
bool spark_start(Spark *spark, const Environment *env, const atomic_bool *cancelled, Error *err);

/* Opens the channel of a new job, whose tasks will replay `recording`. The answer is still to come.
 */
bool spark_begin_job(Spark *spark, Channel *channel, Text recording, const Environment *env,
                     const atomic_bool *cancelled, Error *err);

/* False if the application that this process started is no more. */
bool spark_is_running(const Spark *spark);

/* Adds what Spark's log says of a failure, if anything. Returns false. */
bool spark_hint_log(const Spark *spark, Error *err);

void spark_stop(Spark *spark);
