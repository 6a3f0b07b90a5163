/* push_to_loader.c: shows a loader the conditions that its rows will have to meet, so that it can
 * skip some at the source, provided that
 *   (1) only projections and filters lie between the LOAD and the FILTER,
 *   (2) nothing else reads any of them, since that branch would lose rows, and
 *   (3) nothing on the way is volatile.
 * The FILTER stays, so a loader may give more rows than were asked for, but never fewer. */
#include "planner/rules/rule.h"

static void push_to_loader(Plan *plan, PlanNode *load) {
    if (load->kind != PLAN_LOAD)
        return;
    Arena *arena = plan->arena;
    ExprList columns = plan_columns(load, 0, load->schema->count, load->span, arena);
    for (const PlanNode *node = load; node->consumer_count == 1 /* (2) */;) {
        node = node->consumers->node;
        if ((node->kind != PLAN_PROJECT && node->kind != PLAN_FILTER) /* (1) */ ||
            exprs_are_volatile(node->inputs->exprs) /* (3) */)
            return;
        ExprList exprs = expr_list_copy(node->inputs->exprs, arena);
        for (size_t i = 0; i < exprs.count; i++) {
            uint32_t size = exprs.at[i]->size;
            exprs.at[i] = expr_substitute(exprs.at[i], columns.at, arena);
            if (exprs.at[i]->size > size + MERGED_SIZE_MAX)
                return;
        }
        if (node->kind == PLAN_FILTER)
            add_conjuncts(&load->scan.filters, exprs.at[0], arena);
        else
            columns = exprs;
    }
}

const Rule rule_push_to_loader = {"push_to_loader", "PredicatePushdownOptimizer", push_to_loader};
