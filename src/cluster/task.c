#include "cluster/task.h"

#include "cluster/exchange.h"
#include "cluster/halves.h"
#include "cluster/task_report.h"
#include "exec/job.h"
#include "io/parts.h"

#include <stdlib.h>
#include <sysexits.h>

typedef struct Builder {
    const Task *task;
    const ClusterStage *stage;
    Plan *plan;
    Outlet *outlets; /* For each link. */
    Map givers;      /* Of each node that gives a job's node's rows, that node. */
    Map sinks;       /* Of each sink, the job's node that it works for. */
} Builder;

typedef struct Receipts {
    ReceiptSink base;
    Outlet *outlet;
} Receipts;

bool task_read(Task *task, int input, int output, Arena *arena, Error *err) {
    *task = (Task){{input}, output};
    Text index, memory, folder;
    Text *fields[] = {&task->recording, &task->stage, &index, &task->assignment, &memory, &folder};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!inbox_take(&task->inbox, fields[i], arena, err))
            return false;
    task->index = strtoull(index.bytes, NULL, 10);
    task->memory_budget = strtoull(memory.bytes, NULL, 10);
    task->temporary_folder = folder.bytes;
    return inbox_sort(&task->inbox, arena, err);
}

static PlanNode *producer_of(PlanEdge edge) {
    return edge.node->inputs[edge.input].node;
}

static PlanNode *receive_half(const Builder *builder, PlanEdge edge) {
    Arena *arena = builder->plan->arena;
    return receive_node_new(&builder->task->inbox, edge,
                            first_half(edge, producer_of(edge), arena).node, arena);
}

/* `rows`, if it is given, streams into the input that the edge names. */
static PlanNode *finish_halves(const Builder *builder, PlanEdge edge, PlanNode *rows) {
    PlanNode *node = edge.node;
    PlanNode **inputs = ARENA_ARRAY(builder->plan->arena, PlanNode *, node->input_count);
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = rows && i == edge.input ? rows : receive_half(builder, (PlanEdge){node, i});
    int64_t ranks_before =
        node->kind == PLAN_RANK ? strtoll(builder->task->assignment.bytes, NULL, 10) : 0;
    return second_half(node, inputs, rows ? edge.input : SIZE_MAX, ranks_before,
                       builder->plan->arena);
}

static Outlet *outlet_at(const Builder *builder, PlanEdge edge) {
    for (size_t i = 0; i < builder->stage->link_count; i++)
        if (edge_equal(builder->outlets[i].link->edge, edge))
            return &builder->outlets[i];
    return NULL;
}

static void add_sink(Builder *builder, PlanNode *sink, const PlanNode *owner) {
    Plan *plan = builder->plan;
    map_put_by_address(&builder->sinks, sink, owner, plan->arena);
    ARENA_APPEND(plan->arena, plan->stores, plan->store_count, sink);
}

static void send_half(Builder *builder, Outlet *outlet, Half half) {
    const PlanNode *owner = outlet->link->edge.node;
    add_sink(builder, send_node_new(outlet, half.node, half.keys, builder->plan->arena), owner);
}

static bool send_receipt(ReceiptSink *sink, Text receipt, Error *err) {
    Outlet *outlet = ((Receipts *)sink)->outlet;
    Buffer block = {0};
    block_begin(&block);
    buffer_add_text(&block, receipt);
    bool ok = outlet_send(outlet, outlet->index, &block, 0, err);
    buffer_free(&block);
    return ok;
}

static void store_part(Builder *builder, Outlet *outlet, PlanNode *rows) {
    Arena *arena = builder->plan->arena;
    const Link *link = outlet->link;
    Receipts *receipts = arena_copy(arena, &(Receipts){{send_receipt}, outlet}, sizeof *receipts);
    PlanNode *store = plan_node_copy(link->edge.node, arena);
    store->inputs->node = rows;
    store->storer = part_storer_new(store->storer, link->ticket, link->first_part + outlet->index,
                                    &receipts->base, arena);
    add_sink(builder, store, link->edge.node);
}

static void follow_node(Builder *builder, const PlanNode *original, PlanNode *rows);

/* Of a UNION's inputs, only one is in a stage. */
static PlanNode *pass_on(const Builder *builder, PlanEdge edge, PlanNode *rows) {
    if (edge.node->kind == PLAN_JOIN)
        return finish_halves(builder, edge, rows);
    PlanNode *node = plan_node_copy(edge.node, builder->plan->arena);
    node->inputs[0] = (PlanInput){rows, node->inputs[edge.input].exprs};
    node->input_count = 1;
    return node;
}

static void follow_edge(Builder *builder, PlanEdge edge, PlanNode *rows) {
    Outlet *outlet = outlet_at(builder, edge);
    if (!outlet)
        follow_node(builder, edge.node, pass_on(builder, edge, rows));
    else if (outlet->link->passage == PASS_RECEIPTS)
        store_part(builder, outlet, rows);
    else
        send_half(builder, outlet,
                  outlet->link->passage == PASS_HALF ? first_half(edge, rows, builder->plan->arena)
                                                     : (Half){rows});
}

static void follow_node(Builder *builder, const PlanNode *original, PlanNode *rows) {
    map_put_by_address(&builder->givers, rows, original, builder->plan->arena);
    for (size_t i = 0; i < original->consumer_count; i++)
        follow_edge(builder, original->consumers[i], rows);
}

static void follow_source(Builder *builder) {
    Arena *arena = builder->plan->arena;
    PlanEdge head = builder->stage->head;
    PlanNode *node = plan_node_copy(head.node, arena);
    switch (builder->stage->source) {
    case SOURCE_LOAD:
        node->scan.split = builder->task->assignment;
        follow_node(builder, head.node, node);
        break;
    case SOURCE_ROWS:
        follow_edge(builder, head,
                    receive_node_new(&builder->task->inbox, head, producer_of(head), arena));
        break;
    case SOURCE_HALF:
        node->build_input = head.input;
        follow_node(builder, head.node, finish_halves(builder, (PlanEdge){node}, NULL));
        break;
    case SOURCE_RANGES:
        node = receive_half(builder, head);
        receive_as_senders(node);
        send_half(builder, builder->outlets,
                  (Half){node, first_half(head, producer_of(head), arena).keys});
        break;
    case SOURCE_COUNTS:
        send_half(builder, builder->outlets,
                  (Half){ranks_used(node, receive_half(builder, head), arena)});
        break;
    }
}

static void build_plan(Builder *builder, const Plan *whole) {
    Arena *arena = whole->arena;
    const ClusterStage *stage = builder->stage;
    size_t index = builder->task->index, number = stage->first_task + index;
    Plan *plan = builder->plan = ARENA_NEW(arena, Plan);
    *plan =
        (Plan){arena, whole->env, .scalars = ARENA_ARRAY(arena, PlanNode *, whole->scalar_count),
               .scalar_count = whole->scalar_count, .first_split = (uint64_t)number << TASK_SHIFT};
    for (size_t i = 0; i < whole->scalar_count; i++)
        if (whole->scalars[i])
            plan->scalars[i] = finish_halves(builder, (PlanEdge){whole->scalars[i]}, NULL);
    builder->outlets = ARENA_ARRAY(arena, Outlet, stage->link_count);
    for (size_t i = 0; i < stage->link_count; i++)
        builder->outlets[i] =
            (Outlet){builder->task->output, stage->links[i], number, index, .arena = arena};
    follow_source(builder);
    plan_refresh(plan);
}

/* A node that the job's plan does not have works for its consumer. */
static void report_nodes(const Builder *builder, const Meter *meter, TaskReport *report) {
    const Plan *plan = builder->plan;
    const PlanNode **owners = ARENA_ARRAY(plan->arena, const PlanNode *, plan->node_count);
    for (size_t id = plan->node_count; id-- > 0;) {
        const PlanNode *node = plan->nodes[id], *given = map_get_by_address(&builder->givers, node);
        const PlanNode *owner = given                  ? given
                                : node->consumer_count ? owners[node->consumers->node->id]
                                                       : map_get_by_address(&builder->sinks, node);
        Reading reading = given ? meter_read(meter, id) : (Reading){0};
        if ((owners[id] = owner))
            ARENA_APPEND(plan->arena, report->nodes, report->node_count,
                         (NodeReport){owner->id, reading.rows, reading.bytes, meter->times[id],
                                      given && meter_was_stopped(meter, id)});
    }
}

static int send_report(const Task *task, const TaskReport *report) {
    Buffer bytes = {0};
    task_report_write(&bytes, report);
    bool is_sent = block_send_report(task->output, buffer_text(&bytes), &(Error){0});
    buffer_free(&bytes);
    ErrorKind kind = report->err.kind;
    return !is_sent ? EX_IOERR : kind == ERROR_IO || kind == ERROR_CANCELLED ? EX_TEMPFAIL : EX_OK;
}

int task_fail(const Task *task, const Error *err) {
    return send_report(task, &(TaskReport){*err});
}

int task_run(Task *task, const Plan *plan, atomic_bool *cancelled) {
    Builder builder = {task, stage_read(task->stage, plan, plan->arena)};
    build_plan(&builder, plan);
    Meter *meter = meter_new(builder.plan, 1, builder.stage->is_timed, plan->arena);
    Pool *pool = pool_new(1);
    JobResult result;
    TaskReport report = {.read_digest = task->inbox.digest};
    job_run(builder.plan, pool, meter, cancelled, &result, &report.err);
    pool_free(pool);

    report.warnings = result.warnings;
    report.spilled_size = meter->spilled_size;
    for (size_t i = 0; i < builder.stage->link_count; i++)
        ARENA_APPEND(plan->arena, report.shipments, report.shipment_count,
                     builder.outlets[i].shipment);
    report_nodes(&builder, meter, &report);
    int code = send_report(task, &report);
    warnings_free(&report.warnings);
    return code;
}
