/* A node's rows go straight to each consumer that is ready for them. One that is not, because it
 * waits for a scalar, a join's other side or a union's earlier input, gets them later from a spool.
 */
#include "exec/job.h"

#include "exec/drive.h"
#include "exec/schedule.h"

#include <stdlib.h>

typedef struct Task {
    Operator *op;
    Operator **spools; /* By input, or NULL. */
    bool is_open;
    bool is_spooled; /* For every consumer, ready or not. */
} Task;

typedef struct Job {
    Schedule schedule;
    const Plan *plan;
    Pool *pool;
    Meter *meter;
    Arena arena;
    Task *tasks; /* By node. */
    Worker *workers;
    Context *context; /* The first worker's, which is this thread. */
} Job;

static const OperatorClass *const classes[PLAN_KIND_COUNT] = {
    [PLAN_LOAD] = &load_operator,     [PLAN_PROJECT] = &project_operator,
    [PLAN_UNNEST] = &unnest_operator, [PLAN_FILTER] = &filter_operator,
    [PLAN_ASSERT] = &assert_operator, [PLAN_LIMIT] = &limit_operator,
    [PLAN_UNION] = &union_operator,   [PLAN_SORT] = &sort_operator,
    [PLAN_RANK] = &sort_operator,     [PLAN_JOIN] = &join_operator,
    [PLAN_GROUP] = &group_operator,   [PLAN_AGGREGATE] = &aggregate_operator,
    [PLAN_SCALAR] = &scalar_operator, [PLAN_STORE] = &store_operator,
    [PLAN_STREAM] = &stream_operator,
};

static bool end_phase(Job *job, const Operator *op, bool ok) {
    meter_end_phase(job->meter);
    return ok || error_locate(&job->context->err, op->node->span);
}

static bool open_operator(Job *job, Operator *op) {
    if (!op->class->open)
        return true;
    meter_begin_phase(job->meter, op->node->id);
    return end_phase(job, op, op->class->open(op, job->context));
}

static bool open_node(Job *job, const PlanNode *node) {
    Task *task = &job->tasks[node->id];
    bool was_open = task->is_open;
    task->is_open = true;
    return was_open || open_operator(job, task->op);
}

static bool is_ready(const Job *job, PlanEdge edge) {
    return schedule_is_ready(&job->schedule, edge) &&
           !job->tasks[edge.node->id].spools[edge.input] &&
           !job->tasks[edge.node->inputs[edge.input].node->id].is_spooled;
}

/* A spool has the shape of a sort with no keys. */
static Operator *spool_for(Job *job, PlanEdge edge) {
    Operator **spool = &job->tasks[edge.node->id].spools[edge.input];
    if (!*spool) {
        PlanNode *producer = edge.node->inputs[edge.input].node;
        PlanNode *node = plan_node_on(PLAN_SORT, producer, producer, (ExprList){0}, &job->arena);
        node->usage = producer->usage;
        node->id = job->plan->node_count + edge.node->id; /* Its slot in the meter. */
        *spool = operator_new(&spool_operator, node, job->pool, job->context->budget);
        open_operator(job, *spool);
    }
    return *spool;
}

static bool route_consumers(Job *job, const PlanNode *node, Route *route, Arena *arena);

static bool route_into(Job *job, PlanEdge edge, Route *route, Arena *arena) {
    *route = (Route){job->tasks[edge.node->id].op, edge.input};
    return open_node(job, edge.node) && (!operator_streams(route->op, edge.input) ||
                                         route_consumers(job, edge.node, route, arena));
}

static bool route_consumers(Job *job, const PlanNode *node, Route *route, Arena *arena) {
    route->next = ARENA_ARRAY(arena, Route, node->consumer_count);
    route->next_count = node->consumer_count;
    for (size_t i = 0; i < node->consumer_count; i++) {
        PlanEdge edge = node->consumers[i];
        if (!is_ready(job, edge) && !schedule_make_ready(&job->schedule, edge))
            return false;
        if (!is_ready(job, edge))
            route->next[i] = (Route){spool_for(job, edge)};
        else if (!route_into(job, edge, &route->next[i], arena))
            return false;
    }
    return true;
}

static bool end_input(Job *job, Operator *op, size_t input) {
    if (!op->class->end_input)
        return true;
    meter_begin_phase(job->meter, op->node->id);
    return end_phase(job, op, op->class->end_input(op, input, job->context));
}

static bool begin_edge(Schedule *schedule, PlanEdge edge) {
    return open_node((Job *)schedule, edge.node);
}

static bool end_edge(Schedule *schedule, PlanEdge edge) {
    Job *job = (Job *)schedule;
    Task *task = &job->tasks[edge.node->id];
    Operator *spool = task->spools[edge.input];
    if (spool) {
        Route next, route = {spool, .next = &next, .next_count = 1};
        Arena routes = {0};
        bool ok = end_input(job, spool, 0) && route_into(job, edge, &next, &routes) &&
                  drive(&route, job->workers, job->meter);
        arena_free(&routes);
        if (!ok)
            return false;
        operator_free(spool);
        task->spools[edge.input] = NULL;
    }
    return end_input(job, task->op, edge.input);
}

static void skip_sort(Job *job, const PlanNode *sort) {
    Task *task = &job->tasks[sort->id];
    operator_free(task->op);
    task->op = operator_new(&union_operator, sort, job->pool, job->context->budget);
}

static bool finish_node(Schedule *schedule, const PlanNode *node) {
    Job *job = (Job *)schedule;
    Task *task = &job->tasks[node->id];
    if (task->op->gives_key_order)
        skip_sort(job, node->consumers->node);
    Route route = {task->op};
    const OperatorClass *class = task->op->class;
    bool produces =
        class->produce && !(class->has_nothing_left && class->has_nothing_left(task->op));
    Arena routes = {0};
    bool ok = !produces || (route_consumers(job, node, &route, &routes) && open_node(job, node) &&
                            drive(&route, job->workers, job->meter));
    arena_free(&routes);
    if (!ok)
        return false;
    if (node->kind != PLAN_STORE && node->kind != PLAN_SCALAR) {
        operator_free(task->op);
        task->op = NULL;
    }
    return true;
}

/* Each source sets up a stage for every later operator. Where many meet before a long chain, their
 * rows are gathered, so that the chain is set up once. */
static void spool_busy_unions(Job *job) {
    enum { SOURCES_MIN = 32, CHAIN_MIN = 32, STAGES_MIN = 50000 };
    const Plan *plan = job->plan;
    size_t *chains = ARENA_ARRAY(&job->arena, size_t, plan->node_count);
    size_t *sources = ARENA_ARRAY(&job->arena, size_t, plan->node_count);
    for (size_t id = plan->node_count; id-- > 0;)
        for (size_t i = 0; i < plan->nodes[id]->consumer_count; i++) {
            PlanEdge edge = plan->nodes[id]->consumers[i];
            bool goes_on = operator_streams(job->tasks[edge.node->id].op, edge.input);
            chains[id] = size_max(chains[id], 1 + (goes_on ? chains[edge.node->id] : 0));
        }
    for (size_t id = 0; id < plan->node_count; id++) {
        Task *task = &job->tasks[id];
        const PlanNode *node = plan->nodes[id];
        for (size_t i = 0; i < node->input_count; i++)
            sources[id] += operator_streams(task->op, i) ? sources[node->inputs[i].node->id] : 0;
        task->is_spooled = node->kind == PLAN_UNION && sources[id] >= SOURCES_MIN &&
                           chains[id] >= CHAIN_MIN && sources[id] * chains[id] >= STAGES_MIN;
        sources[id] = task->is_spooled ? 1 : size_max(sources[id], 1);
    }
}

static bool run_stores(Job *job, size_t *committed_count) {
    const Plan *plan = job->plan;
    for (size_t i = 0; i < plan->store_count; i++)
        if (!open_node(job, plan->stores[i]))
            return false;
    for (size_t i = 0; i < plan->store_count; i++)
        if (!schedule_run(&job->schedule, plan->stores[i]))
            return false;
    for (; *committed_count < plan->store_count; ++*committed_count) {
        Operator *store = job->tasks[plan->stores[*committed_count]->id].op;
        meter_begin_phase(job->meter, store->node->id);
        if (!end_phase(job, store, !*job->context->cancelled && store_commit(store, job->context)))
            return false;
    }
    return true;
}

/* The real cause, not the cancellations that it brought about; of several, the first in the input.
 */
static void find_error(const Job *job, Error *err) {
    const Context *first = NULL;
    for (size_t i = 0; i < pool_size(job->pool); i++) {
        const Context *context = &job->workers[i].context;
        if (context_failed(context) && context->err.kind != ERROR_CANCELLED &&
            (!first || context->split < first->split))
            first = context;
    }
    if (first || context_failed(job->context)) /* An interrupted commit says what it wrote. */
        *err = (first ? first : job->context)->err;
    else
        error_interrupted(err);
}

bool job_run(const Plan *plan, Pool *pool, Meter *meter, atomic_bool *cancelled, JobResult *result,
             Error *err) {
    Job job = {{begin_edge, end_edge, finish_node}, plan, pool};
    schedule_init(&job.schedule, plan, &job.arena);
    job.meter = meter ? meter : meter_new(plan, pool_size(pool), false, &job.arena);
    Budget *budget = budget_new(plan->env->memory_budget, plan->env->temporary_folder);
    Value *scalars = ARENA_ARRAY(&job.arena, Value, plan->scalar_count);
    job.workers = ARENA_ARRAY(&job.arena, Worker, pool_size(pool));
    for (size_t i = 0; i < pool_size(pool); i++)
        job.workers[i] =
            (Worker){{plan->env, scalars, cancelled, budget, plan->first_split, plan->first_split},
                     i,
                     .gauges = job.meter->gauges[i]};
    job.context = &job.workers->context;
    job.tasks = ARENA_ARRAY(&job.arena, Task, plan->node_count);
    for (size_t i = 0; i < plan->node_count; i++) {
        const PlanNode *node = plan->nodes[i];
        const OperatorClass *class =
            node->operator_class ? node->operator_class : classes[node->kind];
        job.tasks[i] = (Task){operator_new(class, node, pool, budget),
                              ARENA_ARRAY(&job.arena, Operator *, node->input_count)};
    }

    spool_busy_unions(&job);

    *result = (JobResult){0};
    bool ok = run_stores(&job, &result->committed_count);
    if (!ok)
        find_error(&job, err);

    for (size_t i = 0; i < pool_size(pool); i++)
        warnings_merge(&result->warnings, &job.workers[i].context.warnings);
    for (size_t i = 0; i < plan->node_count; i++) {
        operator_free(job.tasks[i].op);
        for (size_t input = 0; input < plan->nodes[i]->input_count; input++)
            operator_free(job.tasks[i].spools[input]);
    }
    job.meter->spilled_size = budget_spilled_size(budget);
    arena_free(&job.arena);
    budget_free(budget);
    return ok;
}
