/* merge_projects.c: a node takes over the expressions of a projection below it, so that other rules
 * see whole expressions, provided that
 *   (1) the node sees its input only through its expressions,
 *   (2) nothing else reads the projection, since its work would then be done twice,
 *   (3) neither is volatile, since a value that is used twice must be drawn once, and
 *   (4) no expression grows large, since repeated merging could double it each time. */
#include "planner/rules/rule.h"

static void merge(PlanInput *input, Arena *arena) {
    const PlanNode *project = input->node;
    if (project->kind != PLAN_PROJECT || project->consumer_count > 1 /* (2) */ ||
        exprs_are_volatile(project->inputs->exprs) || exprs_are_volatile(input->exprs) /* (3) */)
        return;
    ExprList merged = {0};
    for (size_t i = 0; i < input->exprs.count; i++) {
        const Expr *before = input->exprs.at[i];
        const Expr *after = expr_substitute(before, project->inputs->exprs.at, arena);
        if (after->size > before->size + MERGED_SIZE_MAX || after->depth > EXPR_DEPTH_MAX) /* (4) */
            return;
        expr_list_add(&merged, after, arena);
    }
    *input = (PlanInput){project->inputs->node, merged};
}

static void merge_projects(Plan *plan, PlanNode *node) {
    for (size_t i = 0; plan_node_hides_inputs(node) /* (1) */ && i < node->input_count; i++)
        merge(&node->inputs[i], plan->arena);
}

const Rule rule_merge_projects = {"merge_projects", "MergeForEach", merge_projects};
