/* choose_build_side.c: a JOIN holds its smaller input in memory, and streams the other past it.
 * Sizes are guessed from the files. Without a guess it holds the second input, as Pig expects. */
#include "base/journal.h"
#include "planner/rules/rule.h"

/* A journal gets the sum, not the listing. */
static int64_t input_size(const Loader *loader, const Environment *env) {
    bool is_asked = loader->size && !journal_is_replaying();
    Journal *journal = journal_use(NULL);
    int64_t size = is_asked ? loader->size(loader, env) : -1;
    journal_use(journal);
    journal_fix_number("the size of an input", &size);
    return size;
}

static double guess_size(const Plan *plan, const PlanNode *node, const double *sizes) {
    if (node->kind == PLAN_LOAD) {
        int64_t size = input_size(node->loader, plan->env);
        return size < 0 ? INFINITY : (double)size;
    }
    double size = 0;
    for (size_t i = 0; i < node->input_count; i++)
        size += sizes[node->inputs[i].node->id];
    return size * plan_node_guess_share(node);
}

static void choose_build_side(Plan *plan) {
    size_t end = plan->node_count; /* Without a join, no file need be looked at. */
    while (end && plan->nodes[end - 1]->kind != PLAN_JOIN)
        end--;
    double *sizes = ARENA_ARRAY(plan->arena, double, end);
    for (size_t i = 0; i < end; i++) {
        PlanNode *node = plan->nodes[i];
        sizes[i] = guess_size(plan, node, sizes);
        if (node->kind == PLAN_JOIN)
            node->build_input =
                sizes[node->inputs[0].node->id] < sizes[node->inputs[1].node->id] ? 0 : 1;
    }
}

const Rule rule_choose_build_side = {"choose_build_side", .change_plan = choose_build_side};
