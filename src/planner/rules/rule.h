/* rule.h: a rewrite of the plan. Every rule can be switched off, and the answer is the same. */
#pragma once

#include "planner/plan.h"

typedef struct Rule {
    const char *name;
    const char *pig_name; /* Of the rule in Pig that does the same, for -t; or NULL. */

    /* A rule has one of these. The first is called for each node, inputs first, and may change the
     * node and what is below it. The second is applied to every expression that is not volatile. */
    void (*change_node)(Plan *plan, PlanNode *node);
    ExprChange change_expr; /* Its data is the Plan. */
    void (*change_plan)(Plan *plan);
} Rule;

/* Rules that merge expressions stop here, so that the cost of planning stays in proportion. */
enum { MERGED_SIZE_MAX = 500 };

extern const Rule rule_aggregate_groups, rule_cancel_round_trips, rule_choose_build_side,
    rule_coarse_keys, rule_drop_unseen_order, rule_fold_constants, rule_isolate_volatile,
    rule_merge_projects, rule_merge_unions, rule_narrow_bags, rule_prune_columns, rule_push_filters,
    rule_push_limits, rule_push_to_loader, rule_share_expressions, rule_sift_groups,
    rule_sort_within_groups;

static inline bool exprs_are_volatile(ExprList exprs) {
    for (size_t i = 0; i < exprs.count; i++)
        if (exprs.at[i]->is_volatile)
            return true;
    return false;
}

/* The GROUP whose rows `node` gives, past any filters; or NULL. */
static inline const PlanNode *group_behind(const PlanNode *node) {
    while (node->kind == PLAN_FILTER)
        node = node->inputs->node;
    return node->kind == PLAN_GROUP ? node : NULL;
}

/* Appends the parts of `condition` that must all be true. */
static inline void add_conjuncts(ExprList *out, const Expr *condition, Arena *arena) {
    if (condition->kind != EXPR_AND)
        expr_list_add(out, condition, arena);
    for (size_t i = 0; condition->kind == EXPR_AND && i < condition->arg_count; i++)
        add_conjuncts(out, condition->args[i], arena);
}

/* Whether the order of an input's rows can change what an AGGREGATE gives, as by breaking ties. */
bool folds_see_order(const PlanNode *aggregate, const PlanInput *input);
