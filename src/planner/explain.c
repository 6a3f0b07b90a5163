#include "planner/explain.h"

typedef struct Explainer {
    Buffer *out;
    const Plan *plan;
    bool *is_shown; /* By node. */
} Explainer;

static void indent(Explainer *explainer, size_t depth) {
    buffer_repeat(explainer->out, ' ', 2 * depth);
}

static void add_list(Explainer *explainer, size_t depth, const char *label, ExprList exprs,
                     const PlanNode *node) {
    if (exprs.count == 0)
        return;
    indent(explainer, depth);
    buffer_add(explainer->out, label);
    for (size_t i = 0, shown = 0; i < exprs.count; i++) {
        if (node && (node->kind == PLAN_PROJECT || node->kind == PLAN_UNNEST) &&
            !usage_of_position(node->usage, i) && exprs.at[i]->kind == EXPR_CONSTANT)
            continue;
        buffer_add(explainer->out, shown++ ? ", " : " ");
        expr_format(explainer->out, exprs.at[i]);
        if (node && node->orders && node->orders[i] == KEY_DESCENDING)
            buffer_add(explainer->out, " DESC");
    }
    buffer_add_char(explainer->out, '\n');
}

static void add_folds(Explainer *explainer, size_t depth, const PlanNode *node) {
    add_list(explainer, depth, "| by", (ExprList){node->inputs->exprs.at, node->key_count}, NULL);
    add_list(explainer, depth, "| then once for each group, by", node->final_keys, NULL);
    for (const Fold *fold = node->folds; fold < node->folds + node->fold_count; fold++) {
        ExprList value = {&node->inputs[fold->input].exprs.at[node->key_count + fold->value], 1};
        add_list(explainer, depth, arena_printf(explainer->plan->arena, "| %s of", fold->name),
                 value, NULL);
    }
}

static void add_loader(Explainer *explainer, size_t depth, const PlanNode *node) {
    Buffer lines = {0};
    if (node->loader->explain)
        node->loader->explain(node->loader, &node->scan, explainer->plan->env, &lines);
    for (const char *at = buffer_string(&lines), *end; (end = strchr(at, '\n')); at = end + 1) {
        indent(explainer, depth);
        buffer_printf(explainer->out, "| %.*s\n", TEXT_ARGS(text_between(at, end)));
    }
    buffer_free(&lines);
}

static void add_heading(Explainer *explainer, const PlanNode *node) {
    static const char *const titles[PLAN_KIND_COUNT] = {
        [PLAN_LOAD] = "LOAD",     [PLAN_PROJECT] = "GENERATE", [PLAN_UNNEST] = "FLATTEN",
        [PLAN_FILTER] = "FILTER", [PLAN_ASSERT] = "ASSERT",    [PLAN_LIMIT] = "LIMIT",
        [PLAN_UNION] = "UNION",   [PLAN_SORT] = "SORT",        [PLAN_RANK] = "RANK",
        [PLAN_JOIN] = "JOIN",     [PLAN_GROUP] = "GROUP",      [PLAN_AGGREGATE] = "AGGREGATE",
        [PLAN_PATHS] = "PATHS",   [PLAN_SCALAR] = "SCALAR",    [PLAN_STORE] = "STORE",
        [PLAN_STREAM] = "STREAM",
    };
    Buffer *out = explainer->out;
    const StorageSpec *spec = node->loader   ? &node->loader->spec
                              : node->storer ? &node->storer->spec
                                             : NULL;
    bool is_dump = node->storer && !node->storer->spec.location_span.source;
    buffer_add(out, is_dump ? "DUMP" : titles[node->kind]);
    if (spec && !is_dump)
        buffer_printf(out, " '%s'", spec->location);
    if (node->limit >= 0)
        buffer_printf(out, ", keeping the first %lld", (long long)node->limit);
    if (node->kind == PLAN_JOIN)
        buffer_printf(out, ", holding the %s input", node->build_input ? "second" : "first");
    buffer_printf(out, "  (%s%sline %zu)", node->alias ? node->alias : "", node->alias ? ", " : "",
                  span_position(node->span).line);
}

/* A node with one input has it below at the same depth, so a long script stays narrow. */
static void add_nodes(Explainer *explainer, const PlanNode *node, size_t depth) {
    for (;; node = node->inputs->node) {
        bool is_repeat = explainer->is_shown[node->id];
        explainer->is_shown[node->id] = true;
        indent(explainer, depth);
        add_heading(explainer, node);
        buffer_add(explainer->out, is_repeat ? ", shared with the one above\n" : "\n");
        if (is_repeat)
            return;
        if (node->kind == PLAN_LOAD)
            add_loader(explainer, depth, node);
        else if (node->kind == PLAN_AGGREGATE)
            add_folds(explainer, depth, node);
        for (size_t i = 0; node->kind != PLAN_AGGREGATE && i < node->input_count; i++)
            add_list(explainer, depth, "|", node->inputs[i].exprs, node);
        if (node->input_count != 1)
            break;
    }
    for (size_t i = 0; i < node->input_count; i++) {
        indent(explainer, depth);
        buffer_printf(explainer->out, "input %zu:\n", i + 1);
        add_nodes(explainer, node->inputs[i].node, depth + 1);
    }
}

void explain(Buffer *out, const Plan *plan) {
    Explainer explainer = {out, plan, ARENA_ARRAY(plan->arena, bool, plan->node_count)};
    for (size_t i = 0; i < plan->node_count; i++) {
        if (plan->nodes[i]->kind == PLAN_STORE || plan->nodes[i]->kind == PLAN_SCALAR) {
            add_nodes(&explainer, plan->nodes[i], 0);
            buffer_add_char(out, '\n');
        }
    }
    buffer_add(out, "time zone: ");
    zone_add_name(out, plan->env->zone);
    buffer_add_char(out, '\n');
}
