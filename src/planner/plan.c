#include "planner/plan.h"

PlanNode *plan_node_new(PlanKind kind, const PlanNode *like, size_t input_count, Arena *arena) {
    PlanNode *node = ARENA_NEW(arena, PlanNode);
    *node = (PlanNode){kind,
                       like->span,
                       like->alias,
                       schema_new(0, arena),
                       ARENA_ARRAY(arena, PlanInput, input_count),
                       input_count,
                       like->parallel,
                       like->checks_nesting,
                       .keyword = like->keyword,
                       .scan = {&usage_whole, .limit = -1},
                       .limit = -1,
                       .usage = &usage_whole,
                       .consumer_count = 1};
    return node;
}

PlanNode *plan_node_on(PlanKind kind, const PlanNode *like, PlanNode *input, ExprList exprs,
                       Arena *arena) {
    PlanNode *node = plan_node_new(kind, like, 1, arena);
    node->inputs[0] = (PlanInput){input, exprs};
    node->schema = input->schema;
    if (plan_node_hides_inputs(node)) {
        Schema *schema = schema_new(exprs.count, arena);
        for (size_t i = 0; i < exprs.count; i++)
            schema->fields[i] = exprs.at[i]->field;
        node->schema = schema;
    }
    return node;
}

PlanNode *plan_filter(const PlanNode *like, PlanNode *input, const Expr *condition, Arena *arena) {
    size_t plain_count = 0;
    while (condition->kind == EXPR_AND && condition->is_volatile &&
           !condition->args[plain_count]->is_volatile)
        plain_count++;
    if (!plain_count)
        return plan_node_on(PLAN_FILTER, like, input, expr_list_of(condition, arena), arena);
    ExprList plain = {condition->args, plain_count},
             rest = {condition->args + plain_count, condition->arg_count - plain_count};
    input = plan_filter(like, input, expr_junction(arena, EXPR_AND, plain), arena);
    return plan_filter(like, input, expr_junction(arena, EXPR_AND, rest), arena);
}

PlanNode *plan_unnest(const PlanNode *like, PlanNode *input, ExprList values,
                      const bool *is_unnested, Arena *arena) {
    PlanNode *node = plan_node_on(PLAN_UNNEST, like, input, values, arena);
    Schema *schema = schema_of(node->schema->fields, values.count, arena);
    for (size_t i = 0; i < values.count; i++)
        if (is_unnested[i])
            schema->fields[i].type = TYPE_TUPLE;
    node->schema = schema;
    node->is_unnested = is_unnested;
    return node;
}

PlanNode *plan_join(const PlanNode *like, PlanInput first, PlanInput second, Arena *arena) {
    PlanNode *node = plan_node_new(PLAN_JOIN, like, 2, arena);
    node->inputs[0] = first;
    node->inputs[1] = second;
    node->build_input = 1;
    node->schema = schema_concat(first.node->schema, second.node->schema, arena);
    return node;
}

PlanNode *plan_distinct(const PlanNode *like, PlanNode *input, ExprList keys, Arena *arena) {
    PlanNode *node = plan_node_on(PLAN_AGGREGATE, like, input, keys, arena);
    node->key_count = keys.count;
    return node;
}

PlanNode *plan_sort_groups(PlanNode *groups, size_t key_count, Arena *arena) {
    ExprList keys = plan_columns(groups, 0, key_count, groups->span, arena);
    PlanNode *sort = plan_node_on(PLAN_SORT, groups, groups, keys, arena);
    KeyOrder *orders = ARENA_ARRAY(arena, KeyOrder, key_count);
    for (size_t i = 0; i < key_count; i++)
        orders[i] = KEY_GROUPED;
    sort->orders = orders;
    sort->is_implied = true;
    return sort;
}

ExprList plan_columns(const PlanNode *node, size_t first, size_t count, Span span, Arena *arena) {
    ExprList columns = {0};
    for (size_t i = first; i < first + count; i++)
        expr_list_add(&columns, expr_column(arena, span, i, node->schema->fields[i]), arena);
    return columns;
}

void plan_node_become(PlanNode *node, const PlanNode *replacement) {
    PlanNode before = *node;
    *node = *replacement;
    node->id = before.id;
    node->consumers = before.consumers;
    node->consumer_count = before.consumer_count;
}

static void link_inputs(PlanNode *node, Arena *arena) {
    for (size_t i = 0; i < node->input_count; i++) {
        PlanNode *input = node->inputs[i].node;
        if (!input->consumers) {
            input->consumer_count = 0;
            link_inputs(input, arena);
        }
        ARENA_APPEND(arena, input->consumers, input->consumer_count, (PlanEdge){node, i});
    }
}

void plan_node_replace(PlanNode *node, const PlanNode *replacement, Arena *arena) {
    for (size_t i = 0; i < node->input_count; i++) {
        PlanNode *input = node->inputs[i].node;
        PlanEdge *edge = input->consumers + input->consumer_count - 1, *last = edge;
        while (edge->node != node || edge->input != i)
            edge--;
        *edge = *last;
        input->consumer_count--;
    }
    plan_node_become(node, replacement);
    link_inputs(node, arena);
}

bool plan_node_hides_inputs(const PlanNode *node) {
    return node->kind == PLAN_PROJECT || node->kind == PLAN_UNNEST || node->kind == PLAN_GROUP ||
           node->kind == PLAN_AGGREGATE || node->kind == PLAN_PATHS || node->kind == PLAN_SCALAR;
}

double plan_node_guess_share(const PlanNode *node) {
    static const double filtered_share = 0.3, grouped_share = 0.1, limited_share = 0.001;
    return node->kind == PLAN_FILTER      ? filtered_share
           : node->kind == PLAN_AGGREGATE ? grouped_share
           : node->kind == PLAN_LIMIT     ? limited_share
                                          : 1;
}

typedef struct Walk {
    Plan *plan;
    Arena scratch;
    Map visited;
    PlanNode *const *scalars;
    bool copies;
    size_t depth;
} Walk;

static PlanNode *visit(Walk *walk, PlanNode *original);

static void visit_scalars(Walk *walk, PlanNode *node, const Expr *expr) {
    if (!expr || !expr->reads_scalar)
        return;
    if (expr->kind == EXPR_SCALAR) {
        PlanNode *scalar = walk->plan->scalars[expr->index] =
            visit(walk, walk->scalars[expr->index]);
        ARENA_APPEND(walk->plan->arena, node->scalars, node->scalar_count, scalar);
        node->depth = size_max(node->depth, scalar->depth + 1);
    }
    for (size_t i = 0; i < expr->arg_count; i++)
        visit_scalars(walk, node, expr->args[i]);
    visit_scalars(walk, node, expr->body);
}

static void visit_list(Walk *walk, PlanNode *node, ExprList exprs) {
    for (size_t i = 0; i < exprs.count; i++)
        visit_scalars(walk, node, exprs.at[i]);
}

PlanNode *plan_node_copy(const PlanNode *original, Arena *arena) {
    PlanNode *node = arena_copy(arena, original, sizeof *node);
    node->inputs = arena_copy(arena, node->inputs, node->input_count * sizeof(PlanInput));
    for (size_t i = 0; i < node->input_count; i++)
        node->inputs[i].exprs = expr_list_copy(node->inputs[i].exprs, arena);
    return node;
}

static PlanNode *visit(Walk *walk, PlanNode *original) {
    PlanNode *node = map_get_by_address(&walk->visited, original);
    if (node)
        return node;
    Plan *plan = walk->plan;
    node = walk->copies ? plan_node_copy(original, plan->arena) : original;
    map_put_by_address(&walk->visited, original, node, &walk->scratch);
    node->consumer_count = node->scalar_count = node->depth = 0;
    if (++walk->depth > PLAN_DEPTH_MAX && walk->copies && !plan->too_deep)
        plan->too_deep = node;
    if (plan->too_deep)
        return node;
    for (size_t i = 0; i < node->input_count; i++) {
        PlanNode *input = node->inputs[i].node = visit(walk, node->inputs[i].node);
        ARENA_APPEND(plan->arena, input->consumers, input->consumer_count, (PlanEdge){node, i});
        node->depth = size_max(node->depth, input->depth + 1);
        visit_list(walk, node, node->inputs[i].exprs);
    }
    visit_list(walk, node, node->scan.filters);
    visit_list(walk, node, node->final_keys);
    walk->depth--;
    if (node->depth >= PLAN_DEPTH_MAX && walk->copies && !plan->too_deep)
        plan->too_deep = node;
    node->id = plan->node_count;
    ARENA_APPEND(plan->arena, plan->nodes, plan->node_count, node);
    return node;
}

static void visit_stores(Walk walk) {
    walk.plan->node_count = 0;
    for (size_t i = 0; i < walk.plan->store_count; i++)
        walk.plan->stores[i] = visit(&walk, walk.plan->stores[i]);
    arena_free(&walk.scratch);
}

Plan *plan_new(PlanNode *const *stores, size_t store_count, PlanNode *const *scalars,
               size_t scalar_count, const Environment *env, Arena *arena) {
    Plan *plan = ARENA_NEW(arena, Plan);
    *plan = (Plan){arena,
                   env,
                   arena_copy(arena, stores, store_count * sizeof(PlanNode *)),
                   store_count,
                   ARENA_ARRAY(arena, PlanNode *, scalar_count),
                   scalar_count};
    visit_stores((Walk){plan, .scalars = scalars, .copies = true});
    return plan;
}

void plan_refresh(Plan *plan) {
    visit_stores((Walk){plan, .scalars = plan->scalars});
}
