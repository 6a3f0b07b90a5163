#include "shell/segment.h"

#include "exec/job.h"
#include "io/registry.h"
#include "io/transport/remap.h"
#include "planner/explain.h"
#include "shell/report.h"
#include "shell/settings.h"

static Plan *make_plan(Session *session, PlanNode *const *stores, size_t count, Arena *arena) {
    if (!settings_prepare(&session->env, &session->err))
        return NULL;
    Plan *plan = plan_new(stores, count, session->binder.scalars, session->binder.scalar_count,
                          &session->env, arena);
    optimize(plan, session->options->rules);
    return plan;
}

static bool run(Session *session, PlanNode *const *stores, size_t count, size_t *committed_count) {
    Arena arena = {0};
    JobResult result = {0};
    if (!session->pool)
        session->pool = pool_new(session->env.thread_count);
    const Plan *plan = make_plan(session, stores, count, &arena);
    bool ok = plan && job_run(plan, session->pool, session->cancelled, &result, &session->err);
    if (ok || result.committed_count)
        report_warnings(&result.warnings);
    *committed_count += result.committed_count;
    if (!ok && result.committed_count)
        error_hint(&session->err, "%zu earlier STORE%s committed", *committed_count,
                   *committed_count == 1 ? " was" : "s were");
    warnings_free(&result.warnings);
    arena_free(&arena);
    return ok;
}

bool segment_add(Session *session, PlanNode *store) {
    const Storer *storer = store->storer;
    for (size_t i = 0; !storer->appends && i < session->pending_count; i++) {
        const StorageSpec *earlier = &session->pending[i]->storer->spec;
        if (registry_locations_overlap(storer->spec.location, earlier->location, &session->env))
            return error_set(&session->err, ERROR_SCRIPT, storer->spec.location_span,
                             "the STORE on line %zu already writes \"%s\"",
                             span_position(earlier->span).line, earlier->location);
    }
    ARENA_APPEND(session->arena, session->pending, session->pending_count, store);
    return !session->options->stores_one_by_one || segment_end(session);
}

bool segment_end(Session *session) {
    size_t count = session->pending_count;
    session->pending_count = 0;
    return count == 0 || run(session, session->pending, count, &session->committed_count);
}

bool segment_end_before_load(void *data, const char *location, Error *err) {
    Session *session = data;
    location = remap_list(location, &session->env, session->arena);
    for (size_t i = 0; i < session->pending_count; i++)
        if (registry_locations_overlap(location, session->pending[i]->storer->spec.location,
                                       &session->env))
            return segment_end(session);
    return true;
}

bool segment_compute(Session *session, PlanNode *const *stores, size_t count) {
    return run(session, stores, count, &(size_t){0});
}

bool segment_dump(Session *session, PlanNode *dump) {
    size_t ignored = 0;
    Display display;
    const Storer *printer = dump->storer;
    if (!display_open(&display, &printer->spec, format_chosen(&session->env, FORMAT_PIG),
                      session->is_interactive, session->cancelled, &session->err))
        return false;
    dump->storer = &display.storer;
    bool ok = run(session, &dump, 1, &ignored);
    dump->storer = printer;
    return display_close(&display, ok, &session->shown, &session->err);
}

bool segment_explain(Session *session, PlanNode *dump) {
    Arena arena = {0};
    Buffer text = {0};
    const Plan *plan = make_plan(session, &dump, 1, &arena);
    if (plan)
        explain(&text, plan);
    arena_free(&arena);
    return plan && report_output(&text, &session->err);
}
