#include "planner/optimizer.h"

#include "base/suggest.h"
#include "planner/nesting.h"
#include "planner/rules/rule.h"
#include "udf/stream_command.h"

#include <assert.h>

/* Merging comes again after each rule that leaves projections next to each other. */
static const Rule *const passes[] = {
    &rule_isolate_volatile,   &rule_fold_constants, &rule_merge_projects,
    &rule_merge_unions,       &rule_push_filters,   &rule_push_limits,
    &rule_merge_projects,     &rule_narrow_bags,    &rule_aggregate_groups,
    &rule_sort_within_groups, &rule_narrow_bags,    &rule_drop_unseen_order,
    &rule_push_filters,       &rule_merge_projects, &rule_cancel_round_trips,
    &rule_fold_constants,     &rule_coarse_keys,    &rule_sift_groups,
    &rule_choose_build_side,  &rule_push_to_loader, &rule_prune_columns,
    &rule_share_expressions,
};

/* Pig's rules that have nothing to do here. */
static const char *const idle_pig_rules[] = {
    "AddForEach",
    "FilterLogicExpressionSimplifier",
    "GroupByConstParallelSetter",
    "MergeFilter",
    "NestedLimitOptimizer",
    "PartitionFilterOptimizer",
    "PushDownForEachFlatten",
    "SplitFilter",
};

bool rule_set_disable(RuleSet *set, const char *name, Error *err) {
    Suggestion suggestion = {.wanted = text_of(name)};
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(passes); i++) {
        const Rule *rule = passes[i];
        suggestion_offer(&suggestion, rule->name);
        if (strcasecmp(name, "All") == 0 || strcasecmp(name, rule->name) == 0 ||
            (rule->pig_name && strcasecmp(name, rule->pig_name) == 0)) {
            set->disabled |= 1U << i;
            is_known = true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(idle_pig_rules); i++)
        is_known |= strcasecmp(name, idle_pig_rules[i]) == 0;
    if (is_known)
        return true;
    error_set(err, ERROR_USAGE, NO_SPAN, "there is no optimiser rule \"%s\"", name);
    return suggestion_hint(&suggestion, err);
}

static void change_exprs(Plan *plan, PlanNode *node, ExprChange change) {
    for (PlanInput *input = node->inputs; input < node->inputs + node->input_count; input++)
        for (size_t i = 0; i < input->exprs.count; i++)
            if (!input->exprs.at[i]->is_volatile) /* Rebuilding would unshare its calls. */
                input->exprs.at[i] =
                    expr_rewrite_all(input->exprs.at[i], change, plan, plan->arena);
}

static bool columns_exist(const Expr *expr, const Schema *schema) {
    for (size_t i = 0; expr->reads_input && i < expr->arg_count; i++)
        if (!columns_exist(expr->args[i], schema))
            return false;
    return expr->kind != EXPR_COLUMN || expr->index < schema->count;
}

static bool is_sound(const Plan *plan) {
    for (size_t n = 0; n < plan->node_count; n++) {
        const PlanNode *node = plan->nodes[n];
        for (const PlanInput *input = node->inputs; input < node->inputs + node->input_count;
             input++)
            for (size_t i = 0; i < input->exprs.count; i++)
                if (!columns_exist(input->exprs.at[i], input->node->schema))
                    return false;
    }
    return true;
}

/* A loader may refuse a file for being narrower, and no rule may decide whether a script fails. */
static void note_expected_widths(Plan *plan) {
    Plan *pruned = NULL;
    for (size_t id = 0; id < plan->node_count; id++) {
        PlanNode *node = plan->nodes[id];
        const Loader *loader = node->command ? node->command->loader : node->loader;
        if (!loader || loader->schema)
            continue;
        if (!pruned)
            rule_prune_columns.change_plan(pruned = plan_copy(plan, plan->arena));
        node->scan.expected_width = usage_tuple_width(pruned->nodes[id]->usage);
    }
}

void optimize(Plan *plan, RuleSet set) {
    note_expected_widths(plan);
    for (size_t pass = 0; pass < COUNT_OF(passes); pass++) {
        const Rule *rule = passes[pass];
        if (set.disabled >> pass & 1)
            continue;
        if (rule->change_plan)
            rule->change_plan(plan);
        for (size_t i = 0; i < plan->node_count; i++) {
            if (rule->change_node)
                rule->change_node(plan, plan->nodes[i]);
            if (rule->change_expr)
                change_exprs(plan, plan->nodes[i], rule->change_expr);
        }
        plan_refresh(plan);
        assert(is_sound(plan));
    }
    plan_mark_deep_nesting(plan);
}
