/* push_to_loader.c: shows a loader the conditions that its rows will have to meet, so that it can
 * skip some at the source, provided that
 *   (1) only projections and filters lie between the LOAD and the FILTER,
 *   (2) where the rows go several ways, each way has a FILTER: a row must then meet one of them,
 *   (3) none of those uses a scalar, which could be computed from this very LOAD, and
 *   (4) nothing on the way is volatile.
 * The FILTER stays, so a loader may give more rows than were asked for, but never fewer. */
#include "planner/rules/rule.h"

enum { FORKS_MAX = 4 };

/* Takes in one consumer, whose input is `columns`, and makes those its own. False if it is the end.
 */
static bool pass(const PlanNode *node, ExprList *columns, int forks, ExprList *conditions,
                 Arena *arena) {
    if ((node->kind != PLAN_PROJECT && node->kind != PLAN_FILTER) /* (1) */ ||
        exprs_are_volatile(node->inputs->exprs) /* (4) */)
        return false;
    ExprList exprs = expr_list_copy(node->inputs->exprs, arena), parts = {0};
    for (size_t i = 0; i < exprs.count; i++) {
        uint32_t size = exprs.at[i]->size;
        exprs.at[i] = expr_substitute(exprs.at[i], columns->at, arena);
        if (exprs.at[i]->size > size + MERGED_SIZE_MAX)
            return false;
    }
    if (node->kind == PLAN_FILTER)
        add_conjuncts(&parts, exprs.at[0], arena);
    else
        *columns = exprs;
    for (size_t i = 0; i < parts.count; i++)
        if (!forks || !parts.at[i]->reads_scalar) /* (3) */
            expr_list_add(conditions, parts.at[i], arena);
    return true;
}

/* Adds the conditions that a row of `node` must meet to be of any use. */
static void gather(const PlanNode *node, ExprList columns, int forks, ExprList *conditions,
                   Arena *arena) {
    for (; node->consumer_count == 1; node = node->consumers->node)
        if (!pass(node->consumers->node, &columns, forks, conditions, arena))
            return;
    ExprList ways = {0};
    for (size_t i = 0; forks < FORKS_MAX && i < node->consumer_count; i++) {
        ExprList own_columns = columns, own = {0};
        if (pass(node->consumers[i].node, &own_columns, forks + 1, &own, arena))
            gather(node->consumers[i].node, own_columns, forks + 1, &own, arena);
        if (!own.count) /* (2) */
            return;
        expr_list_add(&ways, expr_junction(arena, EXPR_AND, own), arena);
    }
    if (ways.count)
        expr_list_add(conditions, expr_junction(arena, EXPR_OR, ways), arena);
}

static void push_to_loader(Plan *plan, PlanNode *load) {
    if (load->kind == PLAN_LOAD)
        gather(load, plan_all_columns(load, plan->arena), 0, &load->scan.filters, plan->arena);
}

const Rule rule_push_to_loader = {"push_to_loader", "PredicatePushdownOptimizer", push_to_loader};
