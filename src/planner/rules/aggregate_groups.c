/* aggregate_groups.c: does not build bags that nobody needs.
 *     GROUP, then COUNT(bag)    becomes    AGGREGATE, SORT on the keys, then the count's column
 * A nested FILTER becomes a condition on the value that is folded, a nested DISTINCT becomes one
 * more input that has no repeats, and a nested ORDER with a LIMIT becomes a fold that keeps the
 * best rows. It applies provided that (1) every reader of the groups, past any FILTER, sees them
 * only through expressions, (2) those use a bag only in these ways, with bodies that take nothing
 * from the group's row, and (3) none of that is volatile. */
#include "expr/top_rows.h"
#include "planner/rules/group_readers.h"
#include "planner/rules/rule.h"
#include "stdlib/library.h"

/* Beyond this a sorted array is no good for keeping the best rows. */
enum { TOP_ROWS_MAX = 100 };

typedef struct Fusion {
    Arena *arena;
    const PlanNode *group;
    PlanNode *aggregate;
    ExprList results; /* A column for each fold, as the readers will see it. */
    Map by_hash;      /* The same, by what they fold. */
    Map fused;        /* Of Fused, by the hash of the call. */
    bool has_failed;
} Fusion;

typedef struct Fused {
    const Expr *call, *column;
    const struct Fused *next; /* With the same hash. */
} Fused;

/* A bag as the rows that would go into it. */
typedef struct Members {
    PlanNode *node;
    ExprList keys;
    const Expr *tuple, *condition;
    size_t input;         /* Of the aggregate, unless `node` is new. */
    const Expr *sort_key; /* Of the last nested ORDER. */
    bool is_ordered_twice;
} Members;

/* COGROUP keeps each input's null keys apart, so the input's number is one more key for those. */
static ExprList keys_of(const PlanNode *group, size_t input, Arena *arena) {
    ExprList keys =
                 expr_list_copy((ExprList){group->inputs[input].exprs.at, group->key_count}, arena),
             tests = {0};
    if (group->input_count == 1)
        return keys;
    for (size_t i = 0; i < keys.count; i++)
        expr_list_add(&tests, expr_logic(arena, EXPR_IS_NULL, keys.at[i]), arena);
    expr_list_add(&keys,
                  expr_if(arena, expr_junction(arena, EXPR_OR, tests),
                          expr_constant(arena, group->span, value_int((int32_t)input)),
                          expr_constant(arena, group->span, value_int(0))),
                  arena);
    return keys;
}

static void drop_repeats(Members *members, const PlanNode *like, Arena *arena) {
    const Schema *schema = members->tuple->field.inner;
    size_t key_count = members->keys.count;
    ExprList columns = expr_list_copy(members->keys, arena);
    for (size_t i = 0; i < (schema ? schema->count : 1); i++)
        expr_list_add(&columns, schema ? expr_field(arena, members->tuple, i) : members->tuple,
                      arena);
    PlanNode *rows = members->condition
                         ? plan_filter(like, members->node, members->condition, arena)
                         : members->node;
    PlanNode *distinct = plan_distinct(like, rows, columns, arena);
    ExprList fields =
        plan_columns(distinct, key_count, columns.count - key_count, like->span, arena);
    *members =
        (Members){distinct, plan_columns(distinct, 0, key_count, like->span, arena),
                  schema ? expr_tuple(arena, like->span, fields) : fields.at[0], .input = SIZE_MAX};
}

static bool find_members(const Fusion *fusion, const Expr *bag, Members *members) {
    Arena *arena = fusion->arena;
    const PlanNode *group = fusion->group;
    if (bag->kind == EXPR_COLUMN && bag->index >= 1 && bag->index <= group->input_count) {
        const PlanInput *input = &group->inputs[bag->index - 1];
        *members = (Members){input->node, keys_of(group, bag->index - 1, arena),
                             input->exprs.at[group->key_count], .input = bag->index - 1};
        return true;
    }
    bool is_streamed = bag->kind == EXPR_BAG_FILTER || bag->kind == EXPR_BAG_DISTINCT ||
                       bag->kind == EXPR_BAG_SORT ||
                       (bag->kind == EXPR_BAG_MAP && bag->body->field.type == TYPE_TUPLE);
    if (!is_streamed || !takes_only_bag(bag) || !find_members(fusion, bag->args[0], members))
        return false;
    const Expr *body = bag->body ? inline_body(bag, members->tuple, arena) : NULL;
    if (bag->kind == EXPR_BAG_DISTINCT) {
        drop_repeats(members, group, arena);
    } else if (bag->kind == EXPR_BAG_MAP) {
        members->tuple = body;
    } else if (bag->kind == EXPR_BAG_FILTER) {
        /* Not AND, which goes on to the second condition when the first is null. */
        members->condition = members->condition ? expr_if(arena, members->condition, body,
                                                          expr_null(arena, body->field))
                                                : body;
    } else {
        members->is_ordered_twice |= members->sort_key != NULL;
        members->sort_key = body;
    }
    return true;
}

static const Expr *add_fold(Fusion *fusion, const Members *members, Fold fold, const Expr *value,
                            const Expr *result) {
    Arena *arena = fusion->arena;
    PlanNode *node = fusion->aggregate;
    if (members->condition)
        value = expr_if(arena, members->condition, value, expr_null(arena, value->field));
    uint64_t hash[] = {expr_hash(value), (uintptr_t)fold.aggregate, members->input};
    Text key = {(const char *)hash, sizeof hash};
    const Expr *column = map_get(&fusion->by_hash, key);
    const Fold *known = column ? &node->folds[column->index - fusion->group->schema->count] : NULL;
    if (known && known->input == members->input &&
        expr_equal(node->inputs[known->input].exprs.at[node->key_count + known->value], value))
        return column;
    fold.input = members->input == SIZE_MAX ? node->input_count : members->input;
    if (fold.input == node->input_count)
        ARENA_APPEND(arena, node->inputs, node->input_count,
                     (PlanInput){members->node, members->keys});
    ExprList *exprs = &node->inputs[fold.input].exprs;
    fold.value = exprs->count - node->key_count;
    expr_list_add(exprs, value, arena);
    column = expr_column(arena, result->span, fusion->group->schema->count + node->fold_count,
                         field_named(result->field, fold.name));
    ARENA_APPEND(arena, node->folds, node->fold_count, fold);
    expr_list_add(&fusion->results, column, arena);
    map_put(&fusion->by_hash, key, column, arena);
    return column;
}

/* A call that is repeated is looked up, since each DISTINCT would otherwise be a new input. */
static const Expr *fuse_aggregate(Fusion *fusion, const Expr *expr) {
    uint64_t hash = expr_hash(expr);
    Text key = {(const char *)&hash, sizeof hash};
    for (const Fused *known = map_get(&fusion->fused, key); known; known = known->next)
        if (expr_equal(known->call, expr))
            return known->column;
    Members members;
    if (!takes_only_bag(expr) || !find_members(fusion, expr->args[0], &members))
        return NULL;
    Fold fold = {expr->callee->function->name, expr->callee->overload->aggregate};
    Fused *fused = ARENA_NEW(fusion->arena, Fused);
    *fused = (Fused){
        expr,
        add_fold(fusion, &members, fold, inline_body(expr, members.tuple, fusion->arena), expr),
        map_get(&fusion->fused, key)};
    if (members.input == SIZE_MAX)
        map_put(&fusion->fused, key, fused, fusion->arena);
    return fused->column;
}

static const Expr *fuse_top_rows(Fusion *fusion, const Expr *limit) {
    Arena *arena = fusion->arena;
    const Expr *count = limit->args[1];
    Members members;
    if (count->kind != EXPR_CONSTANT || count->constant.integer < 1 ||
        count->constant.integer > TOP_ROWS_MAX || !find_members(fusion, limit->args[0], &members) ||
        !members.sort_key || members.is_ordered_twice || members.input == SIZE_MAX)
        return NULL;
    Expr key = *members.sort_key;
    key.op = true;
    const Expr *parts[] = {
        [TOP_COUNT] = count, [TOP_KEY] = expr_new(arena, key), [TOP_ROW] = members.tuple};
    const Expr *value = expr_tuple(arena, limit->span, (ExprList){parts, COUNT_OF(parts)});
    return add_fold(fusion, &members, (Fold){"TOP", &top_rows}, value, limit);
}

/* SIZE and IsEmpty of a bag are a count. */
static const Expr *fuse_size(Fusion *fusion, const Expr *call) {
    Arena *arena = fusion->arena;
    bool is_size = call->callee->function == library_find("SIZE");

    Error err;
    const Expr *bag = call->args[0];
    const Expr *size = fuse_aggregate(
        fusion, function_bind(&(Binding){library_find("COUNT_STAR"), .args = &bag, .arg_count = 1,
                                         .span = call->span, .arena = arena, .err = &err}));
    if (!size || is_size)
        return size;
    const Expr *args[] = {size, expr_constant(arena, call->span, value_long(0))};
    return expr_new(arena,
                    (Expr){EXPR_COMPARE, call->span, call->field, args, 2, .op = COMPARE_EQUAL});
}

/* The form that a function offers for a group's bag, or else the call itself. */
static const Expr *call_of_group(const Fusion *fusion, const Expr *call) {
    for (size_t i = 0; call->callee->function->of_group && i < call->arg_count; i++) {
        if (call->args[i]->field.type != TYPE_BAG ||
            !find_members(fusion, call->args[i], &(Members){0}))
            continue;
        const Expr *other = call->callee->function->of_group(call, fusion->arena);
        return other ? expr_with_field(fusion->arena, other, call->field) : call;
    }
    return call;
}

static const Expr *fuse(Fusion *fusion, const Expr *expr) {
    if (!expr->reads_input || fusion->has_failed)
        return expr;
    if (expr->kind == EXPR_CALL)
        expr = call_of_group(fusion, expr);
    const Expr *fused = expr->kind == EXPR_AGGREGATE   ? fuse_aggregate(fusion, expr)
                        : expr->kind == EXPR_BAG_LIMIT ? fuse_top_rows(fusion, expr)
                        : only_counts_bag(expr)        ? fuse_size(fusion, expr)
                                                       : NULL;
    if (fused)
        return fused;
    fusion->has_failed = expr->kind == EXPR_COLUMN && expr->index > 0; /* (2) */
    Expr model = *expr;
    model.args = ARENA_ARRAY(fusion->arena, const Expr *, expr->arg_count);
    for (size_t i = 0; i < expr->arg_count; i++)
        model.args[i] = fuse(fusion, expr->args[i]);
    return expr_new(fusion->arena, model);
}

/* The group's columns, with null for each bag, and then the folds. */
static PlanNode *finish(const Fusion *fusion) {
    Arena *arena = fusion->arena;
    const PlanNode *group = fusion->group;
    PlanNode *aggregate = fusion->aggregate;
    Schema *schema = schema_new(aggregate->key_count + aggregate->fold_count, arena);
    for (size_t i = 0; i < schema->count; i++)
        schema->fields[i] = i < aggregate->key_count
                                ? aggregate->inputs->exprs.at[i]->field
                                : fusion->results.at[i - aggregate->key_count]->field;
    aggregate->schema = schema;
    PlanNode *sorted = plan_sort_groups(aggregate, aggregate->key_count, arena);
    ExprList columns = plan_columns(sorted, 0, schema->count, group->span, arena);
    const Expr *key = expr_group_key(arena, (ExprList){columns.at, group->key_count});
    ExprList exprs = expr_list_of(expr_with_field(arena, key, group->schema->fields[0]), arena);
    for (size_t i = 1; i < group->schema->count; i++)
        expr_list_add(&exprs, expr_null(arena, group->schema->fields[i]), arena);
    for (size_t i = aggregate->key_count; i < columns.count; i++)
        expr_list_add(&exprs, columns.at[i], arena);
    return plan_node_on(PLAN_PROJECT, group, sorted, exprs, arena);
}

static void aggregate_group(PlanNode *group, Arena *arena) {
    PlanNode *aggregate = plan_node_new(PLAN_AGGREGATE, group, 0, arena);
    for (size_t i = 0; i < group->input_count; i++) {
        const PlanInput *input = &group->inputs[i];
        /* A tuple with a null inside counts as a null key too, which keys_of cannot tell. */
        bool has_tuple_key = group->input_count > 1 && input->exprs.at[0]->field.type == TYPE_TUPLE;
        if (has_tuple_key || exprs_are_volatile(input->exprs))
            return;
        ARENA_APPEND(arena, aggregate->inputs, aggregate->input_count,
                     (PlanInput){input->node, keys_of(group, i, arena)});
    }
    aggregate->key_count = aggregate->inputs->exprs.count;
    Fusion fusion = {arena, group, aggregate};
    GroupReaders readers = {0};
    fusion.has_failed = !group_readers_find(group, &readers, arena); /* (1), (3) */
    for (size_t i = 0; i < readers.exprs.count; i++)
        readers.exprs.at[i] = fuse(&fusion, readers.exprs.at[i]);
    if (fusion.has_failed)
        return;
    plan_node_replace(group, finish(&fusion), arena);
    group_readers_update(&readers, group);
}

/* Readers first, so that a GROUP of groups has let go of the bags that it does not need. */
static void aggregate_groups(Plan *plan) {
    for (size_t id = plan->node_count; id-- > 0;) {
        PlanNode *node = plan->nodes[id];
        if (node->kind == PLAN_GROUP)
            aggregate_group(node, plan->arena);
        node->needs_bags = node->kind == PLAN_GROUP;
    }
}

const Rule rule_aggregate_groups = {"aggregate_groups", .change_plan = aggregate_groups};
