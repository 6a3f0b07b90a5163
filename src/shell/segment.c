#include "shell/segment.h"

#include "io/transport/remap.h"
#include "shell/progress.h"
#include "shell/replay.h"
#include "shell/report.h"
#include "shell/settings.h"
#include "shell/stats.h"

Plan *segment_plan(Session *session, PlanNode *const *stores, size_t count, Arena *arena) {
    if (!settings_prepare(&session->env, &session->err))
        return NULL;
    Plan *plan = plan_new(stores, count, session->binder.scalars, session->binder.scalar_count,
                          &session->env, arena);
    if (!plan->too_deep)
        return plan;
    error_set(&session->err, ERROR_SCRIPT, plan->too_deep->span,
              "this is in a chain of more than %d operators", PLAN_DEPTH_MAX);
    error_hint(&session->err, "STORE a relation along the way, and LOAD it again");
    return NULL;
}

static Meter *prepare(Session *session, Plan *plan, bool is_timed) {
    if (!session->pool)
        session->pool = pool_new(session->env.thread_count);
    optimize(plan, session->options->rules);
    return meter_new(plan, pool_size(session->pool), is_timed, plan->arena);
}

static bool run_watched(Session *session, Meter *meter, JobResult *result) {
    progress_start(meter);
    bool ok = job_run(meter->plan, session->pool, meter, session->cancelled, result, &session->err);
    progress_stop();
    return ok;
}

static InputLock *lock_of(const PlanNode *node) {
    return node->kind == PLAN_LOAD ? node->loader->lock : NULL;
}

static bool lock_inputs(const Plan *plan, Error *err) {
    for (size_t i = 0; i < plan->node_count; i++) {
        InputLock *lock = lock_of(plan->nodes[i]);
        if (lock && !lock->take(lock, err))
            return error_locate(err, plan->nodes[i]->span);
    }
    return true;
}

static void unlock_inputs(const Plan *plan) {
    for (size_t i = 0; i < plan->node_count; i++) {
        InputLock *lock = lock_of(plan->nodes[i]);
        if (lock)
            lock->release(lock);
    }
}

bool segment_run_plan(Session *session, Plan *plan, JobResult *result) {
    Meter *meter = prepare(session, plan, false);
    bool ok = lock_inputs(plan, &session->err) && run_watched(session, meter, result);
    unlock_inputs(plan);
    return ok;
}

/* Here, on a cluster, or in a replay not at all. */
static bool run_job(Session *session, Meter *meter, JobResult *result) {
    bool (*runner)(Session *, Meter *, JobResult *) =
        session->run_elsewhere ? session->run_elsewhere : run_watched;
    Fact job = {.err = &session->err};
    return fact_end(&job, fact_begin(&job) && runner(session, meter, result));
}

/* `*stats` is left with what to report once the rows have been shown. */
static bool run(Session *session, PlanNode *const *stores, size_t count, size_t *committed_count,
                Stats *stats) {
    JobResult result = {0};
    Plan *plan = segment_plan(session, stores, count, &stats->arena);
    if (!plan)
        return false;
    bool shows_stats = session->options->shows_stats;
    stats->written = shows_stats ? segment_plan(session, stores, count, &stats->arena) : NULL;
    stats->meter = prepare(session, plan, shows_stats);
    bool ok = lock_inputs(plan, &session->err) && !replay_takes_plan(session, plan) &&
              run_job(session, stats->meter, &result);
    unlock_inputs(plan);
    if (ok || result.committed_count)
        report_warnings(&result.warnings);
    *committed_count += result.committed_count;
    if (!ok && result.committed_count)
        error_hint(&session->err, "%zu earlier %s%s committed", *committed_count,
                   session->options->is_hive ? "INSERT" : "STORE",
                   *committed_count == 1 ? " was" : "s were");
    warnings_free(&result.warnings);
    return ok;
}

static bool finish(Stats *stats, bool ok) {
    if (ok && stats->written && !journal_is_replaying())
        stats_report(stats);
    arena_free(&stats->arena);
    return ok;
}

bool segment_add(Session *session, PlanNode *store) {
    const StorageSpec *spec = &store->storer->spec;
    if (!session->pending_count)
        session->targets = (Targets){0};
    const StorageSpec *earlier =
        store->storer->appends ? NULL
                               : targets_find(&session->targets, spec->location, &session->env);
    if (earlier)
        return error_set(&session->err, ERROR_SCRIPT, spec->location_span,
                         "the STORE on line %zu already writes \"%s\"",
                         span_position(earlier->span).line, earlier->location);
    targets_add(&session->targets, spec->location, spec, &session->env, session->arena);
    ARENA_APPEND(session->arena, session->pending, session->pending_count, store);
    return !session->options->stores_one_by_one || segment_end(session);
}

bool segment_end(Session *session) {
    size_t count = session->pending_count;
    session->pending_count = 0;
    if (count == 0)
        return true;
    Stats stats = {0};
    if (!session->env.is_rehearsal)
        return finish(&stats,
                      run(session, session->pending, count, &session->committed_count, &stats));
    PlanNode **stand_ins = rehearsal_begin(&session->rehearsal, session->pending, count);
    bool ok = run(session, stand_ins, count, &(size_t){0}, &stats);
    rehearsal_end(&session->rehearsal, stand_ins, count, ok);
    return finish(&stats, ok);
}

bool segment_store_aside(void *data, PlanNode *store) {
    Arena arena = {0};
    JobResult result = {0};
    Plan *plan = segment_plan(data, &store, 1, &arena);
    bool ok = plan && segment_run_plan(data, plan, &result);
    warnings_free(&result.warnings); /* They were told when it was rehearsed. */
    arena_free(&arena);
    return ok;
}

bool segment_end_before_load(void *data, const char **location, Span span, Error *err) {
    Session *session = data;
    const char *moved = remap_list(*location, &session->env, session->arena);
    if (session->pending_count && targets_find(&session->targets, moved, &session->env) &&
        !segment_end(session))
        return false;
    return !session->env.is_rehearsal || rehearsal_before_load(&session->rehearsal, location, span,
                                                               segment_store_aside, session, err);
}

bool segment_compute(Session *session, PlanNode *const *stores, size_t count) {
    Stats stats = {0};
    return finish(&stats, run(session, stores, count, &(size_t){0}, &stats));
}

bool segment_dump(Session *session, PlanNode *dump) {
    Stats stats = {0};
    Display display;
    const Storer *printer = dump->storer;
    if (!display_open(
            &display, &printer->spec,
            format_chosen(&session->env, session->options->is_hive ? FORMAT_HIVE : FORMAT_PIG),
            session->is_interactive, session->cancelled, &session->err))
        return false;
    dump->storer = &display.sink.storer;
    bool ok = run(session, &dump, 1, &(size_t){0}, &stats);
    dump->storer = printer;
    ok = display_close(&display, ok, &session->shown, &session->err);
    Fact outcome = {"the end of a DUMP",
                    .err = &session->err}; /* To leave a pager is no failure. */
    fact_begin(&outcome);
    return finish(&stats, fact_end(&outcome, ok));
}
