#include "planner/plan_hash.h"

#include "base/hash.h"
#include "base/wire.h"
#include "udf/stream_command.h"

static void add_exprs(Buffer *out, ExprList exprs) {
    wire_add_long(out, (int64_t)exprs.count);
    for (size_t i = 0; i < exprs.count; i++) {
        expr_format(out, exprs.at[i]);
        wire_add_long(out, exprs.at[i]->field.type);
    }
}

static void add_spec(Buffer *out, const StorageSpec *spec) {
    wire_add_string(out, spec->location);
    wire_add_string(out, spec->function);
    for (size_t i = 0; i < spec->option_count; i++)
        wire_add_string(out, spec->options[i]);
}

static void add_node(Buffer *out, const PlanNode *node) {
    const int64_t numbers[] = {node->kind,
                               node->span.offset,
                               node->limit,
                               node->scan.limit,
                               (int64_t)node->scalar_index,
                               (int64_t)node->build_input,
                               (int64_t)node->sieve.input,
                               (int64_t)node->key_count,
                               node->is_dense};
    buffer_add_bytes(out, numbers, sizeof numbers);
    schema_format(out, node->schema);
    for (size_t i = 0; i < node->input_count; i++) {
        wire_add_long(out, (int64_t)node->inputs[i].node->id);
        wire_add_long(out, node->inputs[i].is_kept);
        add_exprs(out, node->inputs[i].exprs);
    }
    for (size_t i = 0; i < node->fold_count; i++)
        wire_add_string(out, node->folds[i].name);
    add_exprs(out, node->final_keys);
    add_exprs(out, node->scan.filters);
    if (node->loader)
        add_spec(out, &node->loader->spec);
    if (node->storer)
        add_spec(out, &node->storer->spec);
    if (node->command)
        wire_add_string(out, node->command->text);
}

uint64_t plan_hash(const Plan *plan) {
    Buffer text = {0};
    wire_add_long(&text, plan->env->now);
    wire_add_long(&text, (int64_t)plan->env->random_seed);
    zone_add_name(&text, plan->env->zone);
    for (size_t i = 0; i < plan->node_count; i++)
        add_node(&text, plan->nodes[i]);
    uint64_t hash = hash_bytes(text.bytes, text.length);
    buffer_free(&text);
    return hash;
}
