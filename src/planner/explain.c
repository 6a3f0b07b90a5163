#include "planner/explain.h"

#include "base/redact.h"
#include "planner/step.h"

typedef struct Explainer {
    Buffer *out;
    const Plan *plan;
    ExplainStyle style;
    bool *is_shown; /* By node. */
} Explainer;

static void add_list(Buffer *out, const char *label, ExprList exprs, const PlanNode *node) {
    if (exprs.count == 0)
        return;
    buffer_add(out, label);
    size_t shown = 0;
    for (size_t i = 0; i < exprs.count; i++) {
        if (node && (node->kind == PLAN_PROJECT || node->kind == PLAN_UNNEST) &&
            !usage_of_position(node->usage, i) && exprs.at[i]->kind == EXPR_CONSTANT)
            continue;
        buffer_add(out, shown++ ? ", " : "");
        expr_format(out, exprs.at[i]);
        if (node && node->orders && node->orders[i] == KEY_DESCENDING)
            buffer_add(out, " DESC");
    }
    buffer_add(out, shown ? "\n" : "no field is read\n");
}

static void add_folds(Buffer *out, const PlanNode *node, Arena *arena) {
    add_list(out, "by ", (ExprList){node->inputs->exprs.at, node->key_count}, NULL);
    add_list(out, "then once for each group, by ", node->final_keys, NULL);
    for (const Fold *fold = node->folds; fold < node->folds + node->fold_count; fold++) {
        ExprList value = {&node->inputs[fold->input].exprs.at[node->key_count + fold->value], 1};
        add_list(out, arena_printf(arena, "%s of ", fold->name), value, NULL);
    }
}

static void add_input(Buffer *out, const PlanNode *node, size_t index, Arena *arena) {
    const PlanInput *input = &node->inputs[index];
    const char *label = node->input_count == 1 ? ""
                                               : arena_printf(arena, "input %zu%s ", index + 1,
                                                              input->is_kept ? " (all kept)" : "");
    bool has_keys = node->kind == PLAN_GROUP || node->kind == PLAN_JOIN ||
                    node->kind == PLAN_SORT || node->kind == PLAN_RANK;
    ExprList exprs = input->exprs;
    size_t first_count = node->kind == PLAN_GROUP ? node->key_count : exprs.count;
    add_list(out, arena_printf(arena, "%s%s", label, has_keys ? "by " : ""),
             (ExprList){exprs.at, first_count}, node);
    if (node->kind == PLAN_GROUP)
        add_list(out, arena_printf(arena, "%sinto bags of ", label),
                 (ExprList){exprs.at + first_count, exprs.count - first_count}, node);
}

/* What the node computes, as lines that each end with a newline. */
static const char *details_of(const Explainer *explainer, const PlanNode *node) {
    Arena *arena = explainer->plan->arena;
    Buffer lines = {0};
    if (explainer->style.is_brief)
        return "";
    if (node->kind == PLAN_LOAD && node->loader->explain)
        node->loader->explain(node->loader, &node->scan, explainer->plan->env, &lines);
    else if (node->kind == PLAN_AGGREGATE)
        add_folds(&lines, node, arena);
    for (size_t i = 0; node->kind != PLAN_AGGREGATE && i < node->input_count; i++)
        add_input(&lines, node, i, arena);
    return buffer_finish(&lines, arena);
}

void explain_add_heading(Buffer *out, const PlanNode *node) {
    static const char *const titles[PLAN_KIND_COUNT] = {
        [PLAN_LOAD] = "LOAD",     [PLAN_PROJECT] = "GENERATE", [PLAN_UNNEST] = "FLATTEN",
        [PLAN_FILTER] = "FILTER", [PLAN_ASSERT] = "ASSERT",    [PLAN_LIMIT] = "LIMIT",
        [PLAN_UNION] = "UNION",   [PLAN_SORT] = "SORT",        [PLAN_RANK] = "RANK",
        [PLAN_JOIN] = "JOIN",     [PLAN_GROUP] = "GROUP",      [PLAN_AGGREGATE] = "AGGREGATE",
        [PLAN_PATHS] = "PATHS",   [PLAN_SCALAR] = "SCALAR",    [PLAN_STORE] = "STORE",
        [PLAN_STREAM] = "STREAM",
    };
    const StorageSpec *spec = node->loader   ? &node->loader->spec
                              : node->storer ? &node->storer->spec
                                             : NULL;
    bool is_cross = node->kind == PLAN_JOIN && !node->inputs->exprs.count;
    buffer_add(out, node_is_dump(node) ? "DUMP" : is_cross ? "CROSS" : titles[node->kind]);
    if (spec && !node_is_dump(node))
        buffer_printf(out, " '%s'", spec->location);
    if (node->limit >= 0)
        buffer_printf(out, ", keeping the first %lld", (long long)node->limit);
    if (node->kind == PLAN_JOIN)
        buffer_printf(out, ", holding the %s input", node->build_input ? "second" : "first");
    if (node->sieve.kind)
        buffer_printf(out, ", of the keys that input %zu %s", node->sieve.input + 1,
                      node->sieve.kind == SIEVE_KEEPS_MATCHES ? "has" : "lacks");
    buffer_printf(out, "  (%s%sline %zu)", node->alias ? node->alias : "", node->alias ? ", " : "",
                  span_position(node->span).line);
}

/* A node with one input has it below at the same depth, so a long script stays narrow. The first
 * line has been begun, and the others begin with `margin`. */
static void add_tree(Explainer *explainer, const PlanNode *node, const char *margin) {
    Buffer *out = explainer->out;
    for (;; node = node->inputs->node) {
        bool is_repeat = explainer->is_shown[node->id];
        explainer->is_shown[node->id] = true;
        explain_add_heading(out, node);
        buffer_add(out, is_repeat ? ", shared with the one above\n" : "\n");
        if (is_repeat)
            return;
        for (const char *at = details_of(explainer, node), *end; (end = strchr(at, '\n'));
             at = end + 1)
            buffer_printf(out, "%s%s %.*s\n", margin, node->input_count ? "│" : " ",
                          TEXT_ARGS(text_between(at, end)));
        if (node->input_count != 1)
            break;
        buffer_add(out, margin);
    }
    for (size_t i = 0; i < node->input_count; i++) {
        bool is_last = i + 1 == node->input_count;
        buffer_printf(out, "%s%s", margin, is_last ? "└─ " : "├─ ");
        add_tree(explainer, node->inputs[i].node,
                 arena_printf(explainer->plan->arena, "%s%s", margin, is_last ? "   " : "│  "));
    }
}

static void add_trees(Explainer *explainer) {
    const Plan *plan = explainer->plan;
    for (size_t i = 0; i < plan->node_count; i++) {
        if (plan->nodes[i]->kind == PLAN_STORE || plan->nodes[i]->kind == PLAN_SCALAR) {
            add_tree(explainer, plan->nodes[i], "");
            buffer_add_char(explainer->out, '\n');
        }
    }
    buffer_add(explainer->out, "time zone: ");
    zone_add_name(explainer->out, plan->env->zone);
    buffer_add_char(explainer->out, '\n');
}

/* Graphviz reads both escapes and entities in a label. */
static void add_dot_label(const Explainer *explainer, const PlanNode *node) {
    Buffer lines = {0}, label = {0}, *out = explainer->out;
    explain_add_heading(&lines, node);
    buffer_printf(&lines, "\n%s", details_of(explainer, node));
    redact(&label, buffer_text(&lines), NULL, 0);
    for (const char *at = buffer_string(&label); *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_add_char(out, '\\');
        if (*at == '\n' || *at == '&')
            buffer_add(out, *at == '&' ? "&amp;" : "\\l");
        else
            buffer_add_char(out, *at);
    }
    buffer_free(&lines);
    buffer_free(&label);
}

static void add_dot_edges(Buffer *out, const PlanNode *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        buffer_printf(out, "  n%zu -> n%zu", node->inputs[i].node->id, node->id);
        if (node->input_count > 1)
            buffer_printf(out, " [label=\" %zu\"]", i + 1);
        buffer_add(out, ";\n");
    }
    for (size_t i = 0; i < node->scalar_count; i++) {
        size_t first = 0;
        while (node->scalars[first] != node->scalars[i])
            first++;
        if (first == i)
            buffer_printf(out, "  n%zu -> n%zu [style=dashed];\n", node->scalars[i]->id, node->id);
    }
}

static void add_graph(const Explainer *explainer) {
    Buffer *out = explainer->out;
    const Plan *plan = explainer->plan;
    buffer_add(out, "digraph plan {\n  label=\"time zone: ");
    zone_add_name(out, plan->env->zone);
    buffer_add(out, "\";\n  node [shape=box, fontname=monospace];\n");
    for (size_t i = 0; i < plan->node_count; i++) {
        buffer_printf(out, "  n%zu [label=\"", i);
        add_dot_label(explainer, plan->nodes[i]);
        buffer_add(out, "\"];\n");
        add_dot_edges(out, plan->nodes[i]);
    }
    buffer_add(out, "}\n");
}

void explain(Buffer *out, const Plan *plan, ExplainStyle style) {
    if (style.is_dot) {
        add_graph(&(Explainer){out, plan, style});
        return;
    }
    Buffer text = {0};
    add_trees(&(Explainer){&text, plan, style, ARENA_ARRAY(plan->arena, bool, plan->node_count)});
    redact(out, buffer_text(&text), NULL, 0);
    buffer_free(&text);
}
