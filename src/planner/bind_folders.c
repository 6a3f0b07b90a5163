/* The columns that folders such as "year=2012" give a LOAD. Pig has none, and `*` or a STORE must
 * mean what it does there. So they are added only for a statement that fails without them. */
#include "io/folder_columns.h"
#include "planner/bind.h"

static bool is_as_of_load(const PlanNode *node) {
    const PlanNode *input = node->inputs->node;
    return node->kind == PLAN_PROJECT && input->kind == PLAN_LOAD &&
           node->span.source == input->span.source && node->span.offset == input->span.offset;
}

/* A copy of a LOAD and the filters on it. The new columns come last, so their expressions hold. */
static PlanNode *widen(Binder *binder, const PlanNode *node, const Schema *taken) {
    Arena *arena = binder->arena;
    if (node->kind == PLAN_LOAD) {
        PlanNode *load = plan_node_new(PLAN_LOAD, node, 0, arena);
        if (!(load->loader = folder_columns_add(node->loader, taken, binder->env, arena)))
            return NULL;
        load->schema = load->loader->schema;
        return load;
    }
    if (node->kind != PLAN_FILTER && !is_as_of_load(node))
        return NULL;
    PlanNode *input = widen(binder, node->inputs->node, taken);
    if (!input)
        return NULL;
    ExprList exprs = expr_list_copy(node->inputs->exprs, arena);
    for (size_t i = node->inputs->node->schema->count;
         node->kind == PLAN_PROJECT && i < input->schema->count; i++)
        expr_list_add(&exprs, expr_column(arena, node->span, i, input->schema->fields[i]), arena);
    return plan_node_on(node->kind, node, input, exprs, arena);
}

bool add_folder_columns(Binder *binder, Relation *inputs, size_t count) {
    bool has_added = false;
    for (Relation *input = inputs; binder->err->kind == ERROR_SCRIPT && input < inputs + count;
         input++) {
        PlanNode *node = input->schema && !input->hides_schema
                             ? widen(binder, input->node, input->schema)
                             : NULL;
        if (node) {
            input->node = node;
            input->schema = node->schema;
            has_added = true;
        }
    }
    if (has_added)
        *binder->err = (Error){0};
    return has_added;
}
