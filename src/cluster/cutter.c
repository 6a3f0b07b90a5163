#include "cluster/cutter.h"

#include "cluster/sizing.h"
#include "exec/schedule.h"
#include "io/transport/location.h"
#include "planner/rules/rule.h"
#include "planner/step.h"

#include <inttypes.h>

enum { SAMPLES_PER_RANGE = 64, SAMPLES_MIN = 16, SAMPLES_MAX = 4096 };

typedef struct NodeState {
    Exchange *waiting, *halves; /* By input: what was sent as PASS_ROWS, and as PASS_HALF. */
    uint64_t loaded_size;       /* Of all the LOADs below it. */
    size_t bucket_count;        /* 0 until it is needed. */
    size_t part_count;
    bool is_order_seen, is_cut;
} NodeState;

typedef struct Cutter {
    Schedule schedule;
    StageRunner *runner;
    Arena *arena;
    Sizing sizing;
    NodeState *nodes;
    size_t stage_count, task_count;
} Cutter;

/* What is known of the rows that come along an edge in one stage. */
typedef struct Flow {
    ClusterStage *stage;
    bool is_whole; /* One task has them all. */
    bool is_small; /* They come from no more than one task's worth of input. */
} Flow;

PlanNode *cutter_driver_node(const Plan *plan) {
    for (size_t i = 0; i < plan->node_count; i++)
        if (plan->nodes[i]->kind == PLAN_PATHS) /* Its paths are numbered in one process. */
            return plan->nodes[i];
    return NULL;
}

/* Putting all groups in order takes another shuffle, which is spent only where the order decides
 * what the rows are, or where somebody reads them. */
static bool sees_order(const PlanNode *node, size_t input, bool own_is_seen) {
    switch (node->kind) {
    case PLAN_STORE:
        return node_is_dump(node) || location_is_standard(node->storer->spec.location);
    case PLAN_AGGREGATE:
        return folds_see_order(node, &node->inputs[input]);
    case PLAN_GROUP:
    case PLAN_LIMIT:
    case PLAN_RANK:
        return true;
    default:
        return node->kind != PLAN_JOIN && own_is_seen;
    }
}

static uint64_t size_of_splits(const Cutter *cutter, const Splits *splits) {
    uint64_t size = 0;
    for (const Split *split = splits->at; split < splits->at + splits->count; split++)
        size += (uint64_t)(split->size < 0 ? cutter->sizing.task_size + 1 : split->size);
    return size;
}

static void survey(Cutter *cutter, const Plan *plan) {
    NodeState *states = cutter->nodes = ARENA_ARRAY(cutter->arena, NodeState, plan->node_count);
    for (size_t id = 0; id < plan->node_count; id++) {
        const PlanNode *node = plan->nodes[id];
        states[id].waiting = ARENA_ARRAY(cutter->arena, Exchange, node->input_count);
        states[id].halves = ARENA_ARRAY(cutter->arena, Exchange, node->input_count);
        uint64_t size = size_of_splits(cutter, &cutter->runner->splits[id]);
        for (size_t i = 0; i < node->input_count; i++)
            size = size_min(size + states[node->inputs[i].node->id].loaded_size, UINT64_C(1) << 56);
        states[id].loaded_size = size;
    }
    for (size_t id = plan->node_count; id-- > 0;)
        for (size_t i = 0; i < plan->nodes[id]->input_count; i++)
            states[plan->nodes[id]->inputs[i].node->id].is_order_seen |=
                sees_order(plan->nodes[id], i, states[id].is_order_seen);
}

static size_t tasks_for(const Cutter *cutter, uint64_t size) {
    return sizing_tasks(&cutter->sizing, size, cutter->runner->core_count);
}

/* It is fixed before the size is known, so it is generous. Tasks can take several buckets each. */
static size_t bucket_count_of(Cutter *cutter, const PlanNode *node) {
    NodeState *state = &cutter->nodes[node->id];
    if (!state->bucket_count)
        state->bucket_count = sizing_parallel(&cutter->sizing, node);
    if (!state->bucket_count)
        state->bucket_count =
            size_max(tasks_for(cutter, state->loaded_size),
                     size_min(cutter->runner->core_count, (size_t)cutter->sizing.task_count_max));
    return state->bucket_count;
}

static bool has_keys(const PlanNode *node) {
    return node->inputs->exprs.count > 0;
}

static bool needs_ranges(const Cutter *cutter, const PlanNode *node) {
    return node->kind == PLAN_GROUP
               ? cutter->nodes[node->id].is_order_seen
               : (node->kind == PLAN_SORT || node->kind == PLAN_RANK) && has_keys(node);
}

/* The inputs of one node share their buckets. Others start at a multiple of their number, so that
 * the driver can line them up with those of another stage. */
static void place_link(ClusterStage *stage, Link *link) {
    for (size_t i = 0; link->dealing != DEAL_IN_ORDER && i < stage->link_count; i++) {
        if (stage->links[i]->edge.node == link->edge.node &&
            stage->links[i]->dealing == link->dealing) {
            link->first_bucket = stage->links[i]->first_bucket;
            return;
        }
    }
    size_t step = link->dealing == DEAL_IN_ORDER ? 1 : link->bucket_count;
    link->first_bucket = (stage->bucket_count + step - 1) / step * step;
    stage->bucket_count = link->first_bucket + link->bucket_count;
}

static Link *add_link(Cutter *cutter, ClusterStage *stage, Link model) {
    Link *link = arena_copy(cutter->arena, &model, sizeof model);
    if (link->dealing == DEAL_IN_ORDER)
        link->bucket_count = stage->task_count;
    link->stage = stage;
    link->shipments = ARENA_ARRAY(cutter->arena, Shipment, stage->task_count);
    place_link(stage, link);
    ARENA_APPEND(cutter->arena, stage->links, stage->link_count, link);
    return link;
}

static void add_broadcast(Cutter *cutter, ClusterStage *stage, const PlanNode *node, size_t input) {
    const Exchange *exchange = &cutter->nodes[node->id].halves[input];
    for (size_t i = 0; i < stage->broadcast_count; i++)
        if (stage->broadcasts[i] == exchange)
            return;
    ARENA_APPEND(cutter->arena, stage->broadcasts, stage->broadcast_count, exchange);
}

static void add_scalars(Cutter *cutter, ClusterStage *stage, const PlanNode *node) {
    for (size_t i = 0; i < node->scalar_count; i++)
        add_broadcast(cutter, stage, node->scalars[i], 0);
}

static void send_half(Cutter *cutter, ClusterStage *stage, PlanEdge edge) {
    const PlanNode *node = edge.node;
    Link link = {edge, PASS_HALF};
    if (needs_ranges(cutter, node)) {
        size_t wanted = SAMPLES_PER_RANGE * bucket_count_of(cutter, node) / stage->task_count;
        link.sample_count = size_max(size_min(wanted, SAMPLES_MAX), SAMPLES_MIN);
    } else if (node->kind == PLAN_JOIN || node->kind == PLAN_GROUP ||
               node->kind == PLAN_AGGREGATE) {
        link.dealing = node->kind == PLAN_JOIN && !has_keys(node) ? DEAL_EVENLY : DEAL_BY_HASH;
        link.bucket_count = bucket_count_of(cutter, node);
    }
    NodeState *state = &cutter->nodes[node->id];
    state->is_cut |=
        node->kind == PLAN_JOIN ? edge.input != node->build_input : node->kind != PLAN_SCALAR;
    exchange_add(&state->halves[edge.input], add_link(cutter, stage, link), cutter->arena);
}

/* With several tasks, none could tell which of the held rows found no match at all. */
static bool can_broadcast(const Cutter *cutter, const PlanNode *join, Flow flow) {
    const Exchange *held = &cutter->nodes[join->id].halves[join->build_input];
    return (flow.is_whole || !join->inputs[join->build_input].is_kept) &&
           (has_keys(join) || join->parallel <= 1) &&
           exchange_total(held).size <= (uint64_t)cutter->sizing.broadcast_size;
}

static bool can_pass_on(const Cutter *cutter, PlanEdge edge, Flow flow) {
    const PlanNode *node = edge.node;
    bool can_run_whole = flow.is_whole && flow.is_small && node->input_count == 1 &&
                         sizing_parallel(&cutter->sizing, node) <= 1;
    switch (node->kind) {
    case PLAN_JOIN:
        return edge.input != node->build_input && can_broadcast(cutter, node, flow);
    case PLAN_SORT:
        return can_run_whole || (node->is_implied && !cutter->nodes[node->id].is_order_seen);
    case PLAN_RANK:
    case PLAN_GROUP:
    case PLAN_AGGREGATE:
        return can_run_whole;
    case PLAN_LIMIT:
        return flow.is_whole;
    default:
        return node->kind != PLAN_SCALAR;
    }
}

static bool route_consumers(Cutter *cutter, const PlanNode *node, Flow flow);

static bool route_into(Cutter *cutter, PlanEdge edge, Flow flow) {
    const PlanNode *node = edge.node;
    add_scalars(cutter, flow.stage, node);
    if (node->kind == PLAN_STORE) {
        size_t *part_count = &cutter->nodes[node->id].part_count;
        add_link(cutter, flow.stage, (Link){edge, PASS_RECEIPTS, .first_part = *part_count});
        *part_count += flow.stage->task_count;
        return true;
    }
    if (!can_pass_on(cutter, edge, flow)) {
        send_half(cutter, flow.stage, edge);
        return true;
    }
    if (node->kind == PLAN_JOIN)
        add_broadcast(cutter, flow.stage, node, node->build_input);
    flow.is_whole &= node->kind != PLAN_UNION;
    return route_consumers(cutter, node, flow);
}

static bool route_consumers(Cutter *cutter, const PlanNode *node, Flow flow) {
    for (size_t i = 0; i < node->consumer_count; i++) {
        PlanEdge edge = node->consumers[i];
        Exchange *waiting = &cutter->nodes[edge.node->id].waiting[edge.input];
        bool must_wait = waiting->link_count || edge.node->kind == PLAN_PATHS;
        if (!must_wait && !schedule_make_ready(&cutter->schedule, edge))
            return false;
        if (must_wait || !schedule_is_ready(&cutter->schedule, edge))
            exchange_add(waiting, add_link(cutter, flow.stage, (Link){edge, PASS_ROWS}),
                         cutter->arena);
        else if (!route_into(cutter, edge, flow))
            return false;
    }
    return true;
}

static ClusterStage *stage_new(Cutter *cutter, StageSource source, PlanEdge head,
                               size_t task_count) {
    ClusterStage *stage = ARENA_NEW(cutter->arena, ClusterStage);
    *stage = (ClusterStage){source, head, .task_count = task_count};
    return stage;
}

/* Each task reads some neighbouring buckets of `inputs`, which were dealt in order. */
static ClusterStage *stage_over(Cutter *cutter, StageSource source, PlanEdge head,
                                Exchange inputs) {
    size_t bucket_count = 0;
    for (size_t i = 0; i < inputs.link_count; i++)
        bucket_count += inputs.links[i]->bucket_count;
    ClusterStage *stage =
        stage_new(cutter, source, head,
                  size_min(tasks_for(cutter, exchange_total(&inputs).size), bucket_count));
    stage->inputs = inputs;
    return stage;
}

static Flow flow_from(const Cutter *cutter, ClusterStage *stage, uint64_t size) {
    return (Flow){stage, stage->task_count == 1, size <= (uint64_t)cutter->sizing.task_size};
}

static bool run_stage(Cutter *cutter, ClusterStage *stage) {
    stage->number = cutter->stage_count++;
    stage->first_task = cutter->task_count;
    cutter->task_count += stage->task_count;
    return cutter->runner->run(cutter->runner, stage);
}

static bool run_from_head(Cutter *cutter, ClusterStage *stage, uint64_t size) {
    add_scalars(cutter, stage, stage->head.node);
    return route_consumers(cutter, stage->head.node, flow_from(cutter, stage, size)) &&
           run_stage(cutter, stage);
}

static bool run_load(Cutter *cutter, PlanEdge head) {
    const Splits *splits = &cutter->runner->splits[head.node->id];
    ClusterStage *stage = stage_new(cutter, SOURCE_LOAD, head, splits->count);
    stage->assignments = ARENA_ARRAY(cutter->arena, Text, splits->count);
    for (size_t i = 0; i < splits->count; i++)
        stage->assignments[i] = splits->at[i].bytes;
    return run_from_head(cutter, stage, cutter->nodes[head.node->id].loaded_size);
}

static bool resume_rows(Schedule *schedule, PlanEdge edge) {
    Cutter *cutter = (Cutter *)schedule;
    const Exchange *waiting = &cutter->nodes[edge.node->id].waiting[edge.input];
    if (!waiting->link_count)
        return true;
    ClusterStage *stage = stage_over(cutter, SOURCE_ROWS, edge, *waiting);
    return route_into(cutter, edge, flow_from(cutter, stage, exchange_total(waiting).size)) &&
           run_stage(cutter, stage);
}

static Exchange all_halves(const Cutter *cutter, const PlanNode *node) {
    Exchange all = {0};
    for (const Exchange *input = cutter->nodes[node->id].halves;
         input < cutter->nodes[node->id].halves + node->input_count; input++)
        for (size_t i = 0; i < input->link_count; i++)
            exchange_add(&all, input->links[i], cutter->arena);
    return all;
}

static bool deal_by_ranges(Cutter *cutter, ClusterStage *last) {
    PlanNode *node = last->head.node;
    Text *cuts = sizing_cuts(&last->inputs, last->task_count, cutter->arena);
    last->inputs = (Exchange){0};
    last->is_zipped = true;
    for (PlanEdge edge = {node}; edge.input < node->input_count; edge.input++) {
        ClusterStage *stage =
            stage_over(cutter, SOURCE_RANGES, edge, cutter->nodes[node->id].halves[edge.input]);
        Link link = {edge, PASS_HALF, DEAL_BY_RANGE, .bucket_count = last->task_count,
                     .cuts = cuts};
        exchange_add(&last->inputs, add_link(cutter, stage, link), cutter->arena);
        if (!run_stage(cutter, stage))
            return false;
    }
    return true;
}

static bool count_ranks(Cutter *cutter, ClusterStage *last) {
    ClusterStage *stage = stage_new(cutter, SOURCE_COUNTS, last->head, last->task_count);
    stage->inputs = last->inputs;
    stage->is_zipped = last->is_zipped;
    const Link *link = add_link(cutter, stage, (Link){last->head, PASS_HALF});
    if (!run_stage(cutter, stage))
        return false;
    last->assignments = ARENA_ARRAY(cutter->arena, Text, last->task_count);
    for (uint64_t task = 0, before = 0; task < last->task_count;
         before += link->shipments[task++].row_count)
        last->assignments[task] = text_of(arena_printf(cutter->arena, "%" PRIu64, before));
    return true;
}

/* Now that both sizes are known, the smaller input is held. Without keys, each task needs all of
 * it.
 */
static void arrange_join(Cutter *cutter, ClusterStage *stage) {
    const PlanNode *join = stage->head.node;
    const Exchange *halves = cutter->nodes[join->id].halves;
    size_t held = stage->head.input =
        exchange_total(&halves[0]).size < exchange_total(&halves[1]).size ? 0 : 1;
    if (has_keys(join))
        return;
    stage->task_count = join->inputs[held].is_kept ? 1 : bucket_count_of(cutter, join);
    stage->inputs = halves[1 - held];
    add_broadcast(cutter, stage, join, held);
}

static bool run_second_half(Cutter *cutter, PlanEdge head) {
    const PlanNode *node = head.node;
    Exchange inputs = all_halves(cutter, node);
    uint64_t size = exchange_total(&inputs).size;
    size_t parallel = sizing_parallel(&cutter->sizing, node);
    ClusterStage *stage = stage_over(cutter, SOURCE_HALF, head, inputs);
    if (inputs.links[0]->dealing != DEAL_IN_ORDER) {
        stage->is_zipped = true;
        stage->task_count =
            parallel ? parallel : size_min(stage->task_count, bucket_count_of(cutter, node));
    } else if (needs_ranges(cutter, node) || node->kind == PLAN_LIMIT) {
        stage->task_count = parallel ? parallel : tasks_for(cutter, size);
        if (stage->task_count > 1 && !deal_by_ranges(cutter, stage))
            return false;
    }
    if (node->kind == PLAN_JOIN)
        arrange_join(cutter, stage);
    return (node->kind != PLAN_RANK || stage->task_count == 1 || count_ranks(cutter, stage)) &&
           run_from_head(cutter, stage, size);
}

static bool finish_node(Schedule *schedule, const PlanNode *node) {
    Cutter *cutter = (Cutter *)schedule;
    PlanEdge head = {(PlanNode *)node};
    if (node->kind == PLAN_LOAD)
        return run_load(cutter, head);
    return !cutter->nodes[node->id].is_cut || run_second_half(cutter, head);
}

bool cutter_run(StageRunner *runner, Arena *arena, Error *err) {
    const Plan *plan = runner->plan;
    Cutter cutter = {{NULL, resume_rows, finish_node}, runner, arena};
    if (!sizing_read(&cutter.sizing, plan->env, err))
        return false;
    schedule_init(&cutter.schedule, plan, arena);
    survey(&cutter, plan);
    const PlanNode *driver_node = cutter_driver_node(plan);
    if (driver_node)
        return schedule_run(&cutter.schedule, driver_node->inputs->node);
    for (size_t i = 0; i < plan->store_count; i++)
        if (!schedule_run(&cutter.schedule, plan->stores[i]))
            return false;
    return true;
}
