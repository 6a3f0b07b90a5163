#include "shell/on_cluster.h"

#include "base/version.h"
#include "base/waiting.h"
#include "cluster/cluster.h"
#include "cluster/task.h"
#include "shell/progress.h"
#include "shell/replay.h"
#include "shell/report.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { WATCHING_MICROSECONDS = 200000, PIPE_BYTES = 1 << 20 };

static bool record(void *session, const Plan *plan, Buffer *recording, Error *err) {
    if (replay_save(session, plan, recording))
        return true;
    *err = ((Session *)session)->err;
    return false;
}

static void tell(const char *note) {
    progress_make_room();
    report_note(NO_SPAN, "note", note);
}

bool on_cluster_run(Session *session, Meter *meter, JobResult *result) {
    Cluster cluster = {&session->spark, session->pool, session->journal, record, session, tell};
    progress_start(meter);
    bool ok = cluster_run(&cluster, meter, session->cancelled, result, &session->err);
    progress_stop();
    return ok;
}

bool on_cluster_serve(Session *session) {
    Spark *spark = &session->spark;
    if (!spark_start(spark, &session->env, session->cancelled, &session->err))
        return false;
    report_note(NO_SPAN, "note", "Spark is ready for scripts that are run with --attach");
    while (spark_is_running(spark))
        if (!pause_until(monotonic_microseconds() + WATCHING_MICROSECONDS, session->cancelled))
            return true;
    error_set(&session->err, ERROR_IO, NO_SPAN, "the Spark application has ended");
    return spark_hint_log(spark, &session->err);
}

typedef struct TaskRun {
    Task task;
    atomic_bool *cancelled;
    int code;
} TaskRun;

static bool run_task(void *data, Plan *plan, const Journal *journal, Error *err) {
    TaskRun *run = data;
    run->code = task_run(&run->task, plan, run->cancelled);
    return true;
}

/* Spark stops a task by killing its Python worker. Nothing else may print among the blocks. */
static int take_over_output(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    fcntl(output, F_SETPIPE_SZ, PIPE_BYTES);
    return output;
}

int on_cluster_task(const char *version, atomic_bool *cancelled) {
    if (strcmp(version, mpig_version) != 0) /* The worker then asks which this is. */
        return EXIT_BAD_ARGUMENTS;
    Arena arena = {0};
    Error err;
    TaskRun run = {.cancelled = cancelled};
    Task *task = &run.task;
    bool ok = task_read(task, STDIN_FILENO, take_over_output(), &arena, &err);
    if (ok)
        memory_tune(task->memory_budget);
    Replayer replayer = {cancelled, 1, task->memory_budget, task->temporary_folder, run_task, &run};
    if (!ok || !replay_run(task->recording, &replayer, &err))
        run.code = task_fail(task, &err);
    arena_free(&arena);
    return run.code;
}
