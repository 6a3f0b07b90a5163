/* hand-driver: mpig with its segments divided into tasks, but with no Spark.
 *
 *   hand-driver ARGUMENT...          takes mpig's arguments, and does each task itself by a replay
 *   hand-driver --task IN OUT        does the task in the file IN, and writes its receipts to OUT
 *
 * A plan whose rows only stream from one LOAD gets a task for each split, and any other one task.
 * It prints "N tasks" on standard error. If TASKS names a folder, it then leaves them there as 0, 1
 * and so on, and reads from standard input a line with the files of receipts to take. */
#include "base/file.h"
#include "io/parts.h"
#include "io/splits.h"
#include "io/transport/surroundings.h"
#include "shell/replay.h"
#include "shell/report.h"

#include <stdio.h>
#include <stdlib.h>

static atomic_bool cancelled;

typedef struct StoreSink {
    ReceiptSink sink;
    Buffer *receipts;
    size_t store;
} StoreSink;

typedef struct Task {
    Wire order; /* Its number, its split, and a ticket for each STORE. */
    Buffer *receipts;
} Task;

static bool keep_receipt(ReceiptSink *base, Text receipt, Error *err) {
    const StoreSink *sink = (StoreSink *)base;
    wire_add_long(sink->receipts, (int64_t)sink->store);
    wire_add_text(sink->receipts, receipt);
    return true;
}

static bool run_plan(void *data, Plan *plan, const Journal *journal, Error *err) {
    Task *task = data;
    size_t number = (size_t)wire_take_long(&task->order);
    plan->nodes[0]->scan.split = wire_take_text(&task->order);
    for (size_t i = 0; i < plan->store_count; i++) {
        StoreSink *sink = ARENA_NEW(plan->arena, StoreSink);
        *sink = (StoreSink){{keep_receipt}, task->receipts, i};
        plan->stores[i]->storer =
            part_storer_new(plan->stores[i]->storer, wire_take_text(&task->order), number,
                            &sink->sink, plan->arena);
    }
    Pool *pool = pool_new(plan->env->thread_count);
    JobResult result;
    bool ok = job_run(plan, pool, NULL, &cancelled, &result, err);
    report_warnings(&result.warnings);
    warnings_free(&result.warnings);
    pool_free(pool);
    return ok;
}

static bool do_task(Text bytes, Buffer *receipts, Error *err) {
    Task task = {wire_of(bytes), receipts};
    const char *temporary = getenv("TMPDIR");
    Replayer replayer = {&cancelled, 1, 256 << 20, temporary ? temporary : "/tmp", run_plan, &task};
    return replay_run(wire_take_text(&task.order), &replayer, err);
}

typedef struct Segment {
    const Plan *plan;
    Context context;
    Splits splits;
    Collector **collectors;
    Buffer recording;
} Segment;

static bool only_streams(const Plan *plan) {
    for (size_t i = 1; i < plan->node_count; i++) {
        PlanKind kind = plan->nodes[i]->kind;
        if (kind != PLAN_PROJECT && kind != PLAN_UNNEST && kind != PLAN_FILTER &&
            kind != PLAN_STREAM && kind != PLAN_STORE)
            return false;
    }
    return true;
}

static bool prepare(Segment *segment, Session *session) {
    const Plan *plan = segment->plan;
    const PlanNode *load = plan->nodes[0];
    if (!only_streams(plan))
        splits_add(&segment->splits, text_of(""), -1);
    else if (!splits_list(load->loader, &load->scan, &segment->splits, &segment->context))
        return false;
    for (size_t i = 0; i < plan->store_count; i++)
        if (!(segment->collectors[i] =
                  collector_open(plan->stores[i]->storer, false, &segment->context)))
            return false;
    if (replay_save(session, plan, &segment->recording))
        return true;
    segment->context.err = session->err;
    return false;
}

static bool take_receipts(Segment *segment, Text receipts) {
    for (Wire wire = wire_of(receipts); wire_left(&wire);) {
        Collector *collector = segment->collectors[wire_take_long(&wire)];
        if (!collector_take(collector, wire_take_text(&wire), &segment->context))
            return false;
    }
    return true;
}

static bool give_task(Segment *segment, size_t number, const char *folder) {
    Buffer task = {0}, receipts = {0};
    Error *err = &segment->context.err;
    wire_add_text(&task, buffer_text(&segment->recording));
    wire_add_long(&task, (int64_t)number);
    wire_add_text(&task, segment->splits.at[number].bytes);
    for (size_t i = 0; i < segment->plan->store_count; i++)
        wire_add_text(&task, collector_ticket(segment->collectors[i]));
    bool ok = folder ? file_overwrite(arena_printf(segment->plan->arena, "%s/%zu", folder, number),
                                      buffer_text(&task), err)
                     : do_task(buffer_text(&task), &receipts, err) &&
                           take_receipts(segment, buffer_text(&receipts));
    buffer_free(&task);
    buffer_free(&receipts);
    return ok;
}

static bool take_named_receipts(Segment *segment) {
    char *line = NULL;
    Error *err = &segment->context.err;
    bool ok = getline(&line, &(size_t){0}, stdin) > 0 ||
              error_set(err, ERROR_IO, NO_SPAN, "the tasks were given up");
    char *rest = line;
    for (const char *path; ok && (path = strtok_r(NULL, " \n", &rest));) {
        Buffer receipts = {0};
        ok = file_read(path, &receipts, err) && take_receipts(segment, buffer_text(&receipts));
        buffer_free(&receipts);
    }
    free(line);
    return ok;
}

static bool run_segment(Session *session, Meter *meter, JobResult *result) {
    const Plan *plan = meter->plan;
    const char *folder = getenv("TASKS");
    Segment segment = {plan,
                       {plan->env, .cancelled = &cancelled},
                       {plan->arena},
                       ARENA_ARRAY(plan->arena, Collector *, plan->store_count)};
    bool ok = prepare(&segment, session);
    for (size_t i = 0; ok && i < segment.splits.count; i++)
        ok = give_task(&segment, i, folder);
    fprintf(stderr, "%zu tasks\n", ok ? segment.splits.count : 0);
    ok = ok && (!folder || take_named_receipts(&segment));
    for (size_t i = 0; i < plan->store_count && segment.collectors[i]; i++) {
        ok = ok && collector_commit(segment.collectors[i], segment.splits.count, &segment.context);
        result->committed_count += ok;
        collector_close(segment.collectors[i]);
    }
    result->warnings = segment.context.warnings;
    session->err = segment.context.err;
    buffer_free(&segment.recording);
    return ok;
}

static int drive(int argc, char **argv, Arena *arena, Error *err) {
    Options options;
    const Source *source = NULL;
    if (!replay_parse_options(&options, argc, argv, arena, err) ||
        !(source = options.commands ? source_new("-e", text_of(options.commands), arena, err)
                                    : source_read(options.script_path, arena, err)))
        return EXIT_BAD_ARGUMENTS;
    Session session;
    surroundings = (Surroundings){&session.env, &cancelled};
    bool ok = session_open(&session, &options, &cancelled, arena);
    session.run_elsewhere = run_segment;
    ExitCode code =
        ok && session_run(&session, source) ? EXIT_OK : session_report_failure(&session);
    session_close(&session);
    return (int)code;
}

static int work(const char *task_path, const char *receipts_path, Error *err) {
    Buffer task = {0}, receipts = {0};
    bool ok = file_read(task_path, &task, err) && do_task(buffer_text(&task), &receipts, err) &&
              file_overwrite(receipts_path, buffer_text(&receipts), err);
    buffer_free(&task);
    buffer_free(&receipts);
    return ok ? EXIT_OK : EXIT_FAILED;
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Error err = {0};
    int code = argc == 4 && strcmp(argv[1], "--task") == 0 ? work(argv[2], argv[3], &err)
                                                           : drive(argc, argv, &arena, &err);
    if (err.kind)
        report_error(&err);
    if (journal_in_use())
        journal_free(journal_in_use());
    arena_free(&arena);
    return code;
}
