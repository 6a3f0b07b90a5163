#include "cluster/stage.h"

Link *stage_link_at(const ClusterStage *stage, PlanEdge edge) {
    for (size_t i = 0; i < stage->link_count; i++)
        if (edge_equal(stage->links[i]->edge, edge))
            return stage->links[i];
    return NULL;
}

Shipment exchange_total(const Exchange *exchange) {
    Shipment total = {0};
    for (size_t i = 0; i < exchange->link_count; i++) {
        const Link *link = exchange->links[i];
        for (size_t task = 0; task < link->stage->task_count; task++) {
            total.size += link->shipments[task].size;
            total.digest += link->shipments[task].digest;
        }
    }
    return total;
}

static void add_edge(Buffer *out, PlanEdge edge) {
    wire_add_size(out, edge.node->id);
    wire_add_size(out, edge.input);
}

static PlanEdge take_edge(Wire *wire, const Plan *plan) {
    PlanNode *node = plan->nodes[wire_take_size(wire)];
    return (PlanEdge){node, wire_take_size(wire)};
}

static size_t cut_count(const Link *link) {
    return link->dealing == DEAL_BY_RANGE ? link->bucket_count - 1 : 0;
}

void stage_write(Buffer *out, const ClusterStage *stage) {
    wire_add_size(out, stage->source);
    add_edge(out, stage->head);
    wire_add_size(out, stage->first_task);
    wire_add_size(out, stage->is_timed);
    wire_add_size(out, stage->link_count);
    for (size_t i = 0; i < stage->link_count; i++) {
        const Link *link = stage->links[i];
        add_edge(out, link->edge);
        wire_add_size(out, link->passage);
        wire_add_size(out, link->dealing);
        wire_add_size(out, link->first_bucket);
        wire_add_size(out, link->bucket_count);
        wire_add_size(out, link->sample_count);
        wire_add_size(out, link->first_part);
        wire_add_text(out, link->ticket);
        for (size_t cut = 0; cut < cut_count(link); cut++)
            wire_add_text(out, link->cuts[cut]);
    }
}

ClusterStage *stage_read(Text bytes, const Plan *plan, Arena *arena) {
    Wire *wire = &(Wire){bytes.bytes, text_end(bytes)};
    ClusterStage *stage = ARENA_NEW(arena, ClusterStage);
    stage->source = (StageSource)wire_take_size(wire);
    stage->head = take_edge(wire, plan);
    stage->first_task = wire_take_size(wire);
    stage->is_timed = wire_take_size(wire);
    for (size_t left = wire_take_count(wire); left; left--) {
        Link *link = ARENA_NEW(arena, Link);
        link->edge = take_edge(wire, plan);
        link->passage = (Passage)wire_take_size(wire);
        link->dealing = (Dealing)wire_take_size(wire);
        link->first_bucket = wire_take_size(wire);
        link->bucket_count = wire_take_size(wire);
        link->sample_count = wire_take_size(wire);
        link->first_part = wire_take_size(wire);
        link->ticket = wire_take_text(wire);
        link->cuts = ARENA_ARRAY(arena, Text, cut_count(link));
        for (size_t cut = 0; cut < cut_count(link); cut++)
            link->cuts[cut] = wire_take_text(wire);
        ARENA_APPEND(arena, stage->links, stage->link_count, link);
    }
    return stage;
}
