#include "cluster/cluster.h"

#include "base/file.h"
#include "cluster/cutter.h"
#include "cluster/dispatch.h"
#include "cluster/exchange.h"
#include "exec/operator.h"
#include "io/parts.h"

#include <unistd.h>

enum { ROUNDS_MAX = 3 };

/* A STORE, or the node from which the driver runs the rest. */
typedef struct Outcome {
    Collector *collector;
    Exchange sent;
} Outcome;

typedef struct ClusterJob {
    StageRunner runner;
    const Cluster *cluster;
    Meter *meter;
    Context context;
    ReportReader reader;
    Buffer recording;
    Dispatch dispatch;
    Outcome *outcomes; /* By node. */
} ClusterJob;

static bool blame(ClusterJob *job, const PlanNode *node) {
    return error_locate(&job->context.err, node->span);
}

static bool open_collectors(ClusterJob *job, const Plan *plan) {
    for (size_t i = 0; i < plan->store_count; i++) {
        const PlanNode *store = plan->stores[i];
        if (!(job->outcomes[store->id].collector =
                  collector_open(store->storer, store_is_sorted(store), &job->context)))
            return blame(job, store);
    }
    return true;
}

static bool list_splits(ClusterJob *job, const Plan *plan) {
    Splits *splits = ARENA_ARRAY(plan->arena, Splits, plan->node_count);
    job->runner.splits = splits;
    for (size_t id = 0; id < plan->node_count; id++) {
        const PlanNode *node = plan->nodes[id];
        splits[id].arena = plan->arena;
        if (node->kind == PLAN_LOAD &&
            !splits_list(node->loader, &node->scan, &splits[id], &job->context))
            return blame(job, node);
    }
    return true;
}

static bool run_stage(StageRunner *runner, ClusterStage *stage) {
    ClusterJob *job = (ClusterJob *)runner;
    stage->is_timed = job->meter->is_timed;
    for (size_t i = 0; i < stage->link_count; i++) {
        Link *link = stage->links[i];
        Outcome *outcome = &job->outcomes[link->edge.node->id];
        if (link->passage == PASS_RECEIPTS)
            link->ticket = collector_ticket(outcome->collector);
        if (link->passage == PASS_RECEIPTS || link->edge.node->kind == PLAN_PATHS)
            exchange_add(&outcome->sent, link, runner->plan->arena);
    }
    bool ok = dispatch_stage(&job->dispatch, stage);
    runner->core_count = job->dispatch.core_count;
    return ok;
}

static bool run_stages(ClusterJob *job) {
    const Plan *plan = job->runner.plan;
    Context *context = &job->context;
    channel_close(&job->dispatch.channel);
    job->dispatch = (Dispatch){{-1}, &job->reader, job->meter, context, job->cluster->tell};
    job->meter->spilled_size = 0;
    for (size_t id = 0; id < plan->node_count; id++) {
        job->outcomes[id].sent = (Exchange){0};
        job->meter->gauges[0][id].rows = job->meter->gauges[0][id].bytes = 0;
    }
    if (!spark_begin_job(job->cluster->spark, &job->dispatch.channel, buffer_text(&job->recording),
                         plan->env, context->cancelled, &context->err) ||
        !dispatch_begin(&job->dispatch))
        return false;
    job->runner.core_count = job->dispatch.core_count;
    return cutter_run(&job->runner, plan->arena, &context->err);
}

static bool fail_inconsistent(Error *err) {
    error_set(err, ERROR_IO, NO_SPAN, "tasks that Spark ran again gave other rows than before");
    return error_hint(err, "their input has changed, or a function or command is not repeatable");
}

static bool run_until_consistent(ClusterJob *job) {
    for (size_t round = 1; run_stages(job); round++) {
        if (dispatch_is_consistent(&job->dispatch))
            return true;
        if (round == ROUNDS_MAX)
            return fail_inconsistent(&job->context.err);
        job->cluster->tell("a task that Spark ran again gave other rows than before, so the job "
                           "starts over");
        warnings_free(&job->context.warnings);
    }
    return false;
}

/* As many of a link's buckets from `*next` on as make one fetch. */
static bool fetch_some(ClusterJob *job, const Link *link, size_t *next, int file) {
    size_t first = *next;
    uint64_t size = link->shipments[first].size;
    while (++*next < link->bucket_count && size + link->shipments[*next].size <= FETCH_SIZE)
        size += link->shipments[*next].size;
    return !size || dispatch_fetch(&job->dispatch, link, first, *next - first, file);
}

static bool open_inbox(ClusterJob *job, Inbox *inbox) {
    *inbox = (Inbox){file_open_temporary(job->context.env->temporary_folder, &job->context.err)};
    return inbox->fd >= 0;
}

static bool collect_some(ClusterJob *job, const Link *link, size_t *next) {
    Context *context = &job->context;
    Inbox inbox;
    if (!open_inbox(job, &inbox))
        return false;
    Arena arena = {0};
    Buffer receipt = {0};
    bool ok = fetch_some(job, link, next, inbox.fd) && inbox_sort(&inbox, &arena, &context->err) &&
              (dispatch_is_consistent(&job->dispatch) || fail_inconsistent(&context->err));
    for (size_t i = 0; ok && i < inbox.parcel_count; i++)
        ok = inbox_read(&inbox, &inbox.parcels[i], &receipt, &context->err) &&
             collector_take(job->outcomes[link->edge.node->id].collector, buffer_text(&receipt),
                            context);
    buffer_free(&receipt);
    arena_free(&arena);
    close(inbox.fd);
    return ok;
}

static bool collect(ClusterJob *job, const PlanNode *store) {
    const Exchange *sent = &job->outcomes[store->id].sent;
    for (size_t i = 0; i < sent->link_count; i++)
        for (size_t next = 0; next < sent->links[i]->bucket_count;)
            if (!collect_some(job, sent->links[i], &next))
                return false;
    return true;
}

static bool commit(ClusterJob *job, const PlanNode *store) {
    const Outcome *outcome = &job->outcomes[store->id];
    const Link *last = outcome->sent.links[outcome->sent.link_count - 1];
    return *job->context.cancelled
               ? context_give_up(&job->context)
               : collector_commit(outcome->collector, last->first_part + last->bucket_count,
                                  &job->context);
}

static bool for_each_store(ClusterJob *job, bool (*step)(ClusterJob *, const PlanNode *),
                           size_t *done_count) {
    const Plan *plan = job->runner.plan;
    for (; *done_count < plan->store_count; ++*done_count) {
        const PlanNode *store = plan->stores[*done_count];
        meter_begin_phase(job->meter, store->id);
        bool ok = step(job, store);
        meter_end_phase(job->meter);
        if (!ok)
            return blame(job, store);
    }
    return true;
}

/* In both plans, the nodes from `first` on come last, and in the same order. */
static bool run_rest(ClusterJob *job, PlanNode *first, const Inbox *inbox, JobResult *result) {
    const Plan *plan = job->runner.plan;
    PlanNode *input = first->inputs->node;
    first->inputs->node = receive_node_new(inbox, (PlanEdge){first}, input, plan->arena);
    Plan *rest = plan_new(plan->stores, plan->store_count, NULL, 0, plan->env, plan->arena);
    first->inputs->node = input;
    Pool *pool = job->cluster->pool;
    Meter *meter = meter_new(rest, pool_size(pool), job->meter->is_timed, plan->arena);
    bool ok = job_run(rest, pool, meter, job->context.cancelled, result, &job->context.err);
    for (size_t id = 1; id < rest->node_count; id++) {
        job->meter->gauges[0][first->id + id - 1].rows = meter_read(meter, id).rows;
        job->meter->times[first->id + id - 1] += meter->times[id];
    }
    return ok;
}

static bool finish_in_driver(ClusterJob *job, PlanNode *first, JobResult *result) {
    const Exchange *sent = &job->outcomes[first->id].sent;
    Error *err = &job->context.err;
    Inbox inbox;
    if (!open_inbox(job, &inbox))
        return false;
    bool ok = true;
    for (size_t i = 0; i < sent->link_count; i++)
        for (size_t next = 0; ok && next < sent->links[i]->bucket_count;)
            ok = fetch_some(job, sent->links[i], &next, inbox.fd);
    ok = ok && inbox_sort(&inbox, job->runner.plan->arena, err) &&
         (dispatch_is_consistent(&job->dispatch) || fail_inconsistent(err)) &&
         run_rest(job, first, &inbox, result);
    close(inbox.fd);
    return ok;
}

static bool run_job(ClusterJob *job, JobResult *result) {
    const Plan *plan = job->runner.plan;
    const Cluster *cluster = job->cluster;
    PlanNode *driver_node = cutter_driver_node(plan);
    if ((!driver_node && !open_collectors(job, plan)) || !list_splits(job, plan) ||
        !cluster->record(cluster->data, plan, &job->recording, &job->context.err))
        return false;
    Warnings of_splits = job->context.warnings;
    job->context.warnings = (Warnings){0};
    bool ok = run_until_consistent(job) &&
              (driver_node ? finish_in_driver(job, driver_node, result)
                           : for_each_store(job, collect, &(size_t){0}) &&
                                 for_each_store(job, commit, &result->committed_count));
    warnings_merge(&job->context.warnings, &of_splits);
    return ok;
}

bool cluster_run(const Cluster *cluster, Meter *meter, atomic_bool *cancelled, JobResult *result,
                 Error *err) {
    const Plan *plan = meter->plan;
    ClusterJob job = {
        {plan, .run = run_stage},
        cluster,
        meter,
        {plan->env, ARENA_ARRAY(plan->arena, Value, plan->scalar_count), cancelled,
         budget_new(plan->env->memory_budget, plan->env->temporary_folder)},
        {cluster->journal, plan->arena},
        .dispatch.channel.fd = -1,
        .outcomes = ARENA_ARRAY(plan->arena, Outcome, plan->node_count),
    };
    *result = (JobResult){0};
    bool ok = run_job(&job, result);
    if (job.dispatch.is_lost)
        spark_hint_log(cluster->spark, &job.context.err);
    if (!ok)
        *err = job.context.err;
    channel_close(&job.dispatch.channel);
    for (size_t id = 0; id < plan->node_count; id++)
        if (job.outcomes[id].collector)
            collector_close(job.outcomes[id].collector);
    warnings_merge(&result->warnings, &job.context.warnings);
    buffer_free(&job.recording);
    budget_free(job.context.budget);
    return ok;
}
