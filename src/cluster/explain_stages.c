#include "cluster/explain_stages.h"

#include "base/redact.h"
#include "cluster/cutter.h"
#include "io/transport/file_splits.h"
#include "planner/explain.h"

/* For a source whose size is not cheap to know. */
enum { UNKNOWN_SPLIT_COUNT = 2, UNKNOWN_SPLIT_SIZE = 1 << 30 };

typedef struct Guesser {
    StageRunner runner;
    Buffer text;
} Guesser;

static void add_line(Buffer *out, size_t depth, const char *before, const PlanNode *node,
                     const char *after) {
    buffer_repeat(out, ' ', 2 * depth);
    buffer_add(out, before);
    explain_add_heading(out, node);
    buffer_printf(out, "%s\n", after);
}

static const char *label_of(const Link *link) {
    const PlanNode *node = link->edge.node;
    if (link->passage != PASS_HALF)
        return link->passage == PASS_ROWS ? "kept for " : "a part of ";
    if (link->dealing == DEAL_BY_HASH)
        return node->kind == PLAN_AGGREGATE ? "combined, and sent by hash to " : "sent by hash to ";
    if (link->dealing != DEAL_IN_ORDER)
        return link->dealing == DEAL_BY_RANGE ? "sent by range to " : "dealt out to ";
    return link->stage->source == SOURCE_COUNTS           ? "counted for "
           : node->kind == PLAN_LIMIT || node->limit >= 0 ? "its first rows are kept for "
           : link->sample_count                           ? "sampled, and kept for "
                                                          : "kept for ";
}

static void follow_node(Guesser *guesser, const ClusterStage *stage, const PlanNode *node,
                        double size, size_t depth);

static void follow_edge(Guesser *guesser, const ClusterStage *stage, PlanEdge edge, double size,
                        size_t depth) {
    Link *link = stage_link_at(stage, edge);
    if (!link || link->passage == PASS_HALF)
        size *= edge.node->limit >= 0 ? 0 : plan_node_guess_share(edge.node);
    add_line(&guesser->text, depth, link ? label_of(link) : "", edge.node,
             !link && edge.node->kind == PLAN_JOIN ? ", which is broadcast" : "");
    if (link)
        link->shipments->size = (uint64_t)size + 1;
    else
        follow_node(guesser, stage, edge.node, size, depth);
}

static void follow_node(Guesser *guesser, const ClusterStage *stage, const PlanNode *node,
                        double size, size_t depth) {
    for (size_t i = 0; i < node->consumer_count; i++) {
        if (node->consumer_count > 1)
            buffer_printf(&guesser->text, "%*sbranch %zu:\n", (int)(2 * depth), "", i + 1);
        follow_edge(guesser, stage, node->consumers[i], size, depth + (node->consumer_count > 1));
    }
}

static void add_origins(Buffer *out, const char *label, const Exchange *exchange) {
    for (size_t i = 0; i < exchange->link_count; i++)
        if (!i || exchange->links[i]->stage != exchange->links[i - 1]->stage)
            buffer_printf(out, "%s%zu", i ? " and " : label, exchange->links[i]->stage->number + 1);
}

static bool guess_stage(StageRunner *runner, ClusterStage *stage) {
    Guesser *guesser = (Guesser *)runner;
    Buffer *out = &guesser->text;
    const PlanNode *head = stage->head.node;
    const Splits *splits = &runner->splits[head->id];
    bool is_unknown = stage->source == SOURCE_LOAD && splits->at->size < 0;
    double size = (double)exchange_total(&stage->inputs).size;
    for (size_t i = 0; stage->source == SOURCE_LOAD && i < splits->count; i++)
        size += is_unknown ? UNKNOWN_SPLIT_SIZE : (double)splits->at[i].size;
    buffer_printf(out, "stage %zu: ", stage->number + 1);
    if (is_unknown)
        buffer_add(out, "a task for each split");
    else
        buffer_printf(out, "%zu task%s", stage->task_count, stage->task_count == 1 ? "" : "s");
    add_origins(out, ", reading stage ", &stage->inputs);
    for (size_t i = 0; i < stage->broadcast_count; i++)
        add_origins(out, ", with a broadcast of stage ", stage->broadcasts[i]);
    buffer_add_char(out, '\n');
    if (stage->source == SOURCE_LOAD || stage->source == SOURCE_HALF) {
        add_line(out, 1, "", head, "");
        follow_node(guesser, stage, head, size, 1);
    } else {
        follow_edge(guesser, stage, stage->head, size, 1);
    }
    return true;
}

static bool guess_splits(const Plan *plan, const Loader *loader, Splits *splits, Error *err) {
    int64_t split_size, size = loader->size ? loader->size(loader, plan->env) : -1;
    if (!file_split_size(plan->env, &split_size, err))
        return false;
    int64_t count = size < 0 ? UNKNOWN_SPLIT_COUNT : size ? (size - 1) / split_size + 1 : 1;
    splits->count = (size_t)count;
    splits->at = ARENA_ARRAY(plan->arena, Split, splits->count);
    for (size_t i = 0; i < splits->count; i++)
        splits->at[i].size = size < 0 ? -1 : size / count;
    return true;
}

bool explain_stages(Buffer *out, const Plan *plan, Error *err) {
    Splits *splits = ARENA_ARRAY(plan->arena, Splits, plan->node_count);
    for (size_t id = 0; id < plan->node_count; id++)
        if (plan->nodes[id]->kind == PLAN_LOAD &&
            !guess_splits(plan, plan->nodes[id]->loader, &splits[id], err))
            return false;
    Guesser guesser = {{plan, splits, 1, guess_stage}};
    buffer_add(&guesser.text, "\nOn Spark, if sizes turn out as they are guessed:\n");
    bool ok = cutter_run(&guesser.runner, plan->arena, err);
    redact(out, buffer_text(&guesser.text), NULL, 0);
    buffer_free(&guesser.text);
    return ok;
}
