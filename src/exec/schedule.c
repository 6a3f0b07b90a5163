#include "exec/schedule.h"

typedef struct Standing {
    bool *input_is_done;
    bool is_running, is_done;
    size_t search; /* The last search that came by. */
} Standing;

void schedule_init(Schedule *schedule, const Plan *plan, Arena *arena) {
    schedule->standings = ARENA_ARRAY(arena, Standing, plan->node_count);
    for (size_t i = 0; i < plan->node_count; i++)
        schedule->standings[i].input_is_done =
            ARENA_ARRAY(arena, bool, plan->nodes[i]->input_count);
}

static bool run_input(Schedule *schedule, const PlanNode *node, size_t input) {
    PlanEdge edge = {(PlanNode *)node, input};
    bool *is_done = &schedule->standings[node->id].input_is_done[input];
    return *is_done ||
           (*is_done = (!schedule->begin_input || schedule->begin_input(schedule, edge)) &&
                       schedule_run(schedule, node->inputs[input].node) &&
                       schedule->end_input(schedule, edge));
}

bool schedule_run(Schedule *schedule, const PlanNode *node) {
    Standing *standing = &schedule->standings[node->id];
    if (standing->is_done)
        return true;
    standing->is_running = true;
    for (size_t i = 0; i < node->scalar_count; i++)
        if (!schedule_run(schedule, node->scalars[i]))
            return false;
    if (node->kind == PLAN_JOIN && !run_input(schedule, node, node->build_input))
        return false;
    if (node->sieve.kind && !run_input(schedule, node, node->sieve.input))
        return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (!run_input(schedule, node, i))
            return false;
    return standing->is_done = schedule->finish(schedule, node);
}

static bool must_precede(const PlanNode *node, size_t earlier, size_t input) {
    if (node->kind == PLAN_JOIN)
        return earlier == node->build_input && input != earlier;
    return node->kind == PLAN_UNION && earlier < input;
}

bool schedule_is_ready(const Schedule *schedule, PlanEdge edge) {
    for (size_t i = 0; i < edge.node->scalar_count; i++)
        if (!schedule->standings[edge.node->scalars[i]->id].is_done)
            return false;
    const Standing *standing = &schedule->standings[edge.node->id];
    for (size_t i = 0; i < edge.node->input_count; i++)
        if (must_precede(edge.node, i, edge.input) && !standing->input_is_done[i])
            return false;
    return true;
}

static bool search_for_running(Schedule *schedule, const PlanNode *node) {
    Standing *standing = &schedule->standings[node->id];
    if (standing->is_done || standing->search == schedule->search_count)
        return false;
    standing->search = schedule->search_count;
    bool found = standing->is_running;
    for (size_t i = 0; !found && i < node->scalar_count; i++)
        found = search_for_running(schedule, node->scalars[i]);
    for (size_t i = 0; !found && i < node->input_count; i++)
        found = search_for_running(schedule, node->inputs[i].node);
    return found;
}

static bool can_run_now(Schedule *schedule, const PlanNode *node) {
    schedule->search_count++;
    return !search_for_running(schedule, node);
}

bool schedule_make_ready(Schedule *schedule, PlanEdge edge) {
    const PlanNode *node = edge.node;
    for (size_t i = 0; i < node->scalar_count; i++)
        if (!can_run_now(schedule, node->scalars[i]))
            return true;
        else if (!schedule_run(schedule, node->scalars[i]))
            return false;
    if (node->kind != PLAN_JOIN || edge.input == node->build_input ||
        schedule->standings[node->id].is_running ||
        !can_run_now(schedule, node->inputs[node->build_input].node))
        return true;
    return run_input(schedule, node, node->build_input);
}
