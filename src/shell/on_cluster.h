/* on_cluster.h: the shell's side of -x spark, in the user's process and in a task. */
#pragma once

#include "shell/session.h"

/* For a session's `run_elsewhere`. */
bool on_cluster_run(Session *session, Meter *meter, JobResult *result);

/* For --serve: keeps the session's application until it is interrupted. */
bool on_cluster_serve(Session *session);

/* For --task, which only a Spark worker gives. `version` is the driver's. Returns the exit code. */
int on_cluster_task(const char *version, atomic_bool *cancelled);
