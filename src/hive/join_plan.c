/* join_plan.c: turns a JoinTree into nodes. The JOIN operator knows only equal keys, so any other
 * condition is a filter after it; an outer join then finds its unmatched rows by their numbers. */
#include "hive/join_tree.h"

/* Some of a tree's inputs, joined. */
typedef struct Joined {
    PlanNode *node;
    size_t first;
    const Expr **columns; /* For each of the tree's from `first` on: one of `node`, or NULL. */
} Joined;

static Joined joined_new(const JoinTree *tree, Arena *arena) {
    return (Joined){NULL, tree->first, ARENA_ARRAY(arena, const Expr *, tree->end - tree->first)};
}

/* Notes that the columns of `part` are those of the node from `position` on. */
static void place(Joined *joined, const JoinTree *part, size_t position, Arena *arena) {
    ExprList columns =
        plan_columns(joined->node, position, part->end - part->first, part->span, arena);
    memcpy(joined->columns + (part->first - joined->first), columns.at,
           columns.count * sizeof(const Expr *));
}

static Joined first_input(const JoinTree *tree, Arena *arena) {
    Joined joined = joined_new(tree, arena);
    joined.node = join_tree_plan(tree->inputs[0], arena);
    place(&joined, tree->inputs[0], 0, arena);
    return joined;
}

/* `expr` on the node that join_tree_plan makes of `tree`. */
static const Expr *on_tree(const JoinTree *tree, const Expr *expr, Arena *arena) {
    return expr_from_column(expr, tree->first, arena);
}

static const Expr *move_column(const Expr *expr, void *data, Arena *arena) {
    const Joined *joined = data;
    if (expr->kind != EXPR_COLUMN)
        return expr;
    return expr_column(arena, expr->span, joined->columns[expr->index - joined->first]->index,
                       expr->field);
}

static const Expr *on_joined(Joined joined, const Expr *expr, Arena *arena) {
    return expr_rewrite(expr, move_column, &joined, arena);
}

static bool has_columns(const Joined *joined, const Expr *expr) {
    for (size_t i = 0; expr->reads_input && i < expr->arg_count; i++)
        if (!has_columns(joined, expr->args[i]))
            return false;
    return expr->kind != EXPR_COLUMN || joined->columns[expr->index - joined->first];
}

static PlanNode *filtered(PlanNode *node, ExprList conditions, Arena *arena) {
    if (!conditions.count)
        return node;
    return plan_filter(&(PlanNode){.span = conditions.at[0]->span, .keyword = "WHERE"}, node,
                       expr_junction(arena, EXPR_AND, conditions), arena);
}

/* With the columns as the tree numbers them, and null for any that it lacks. */
static PlanNode *in_tree_order(Joined joined, const Schema *schema, Arena *arena) {
    ExprList columns = {0};
    bool is_in_order = joined.node->schema->count == schema->count;
    for (size_t i = 0; i < schema->count; i++) {
        const Expr *column = joined.columns[i];
        is_in_order = is_in_order && column && column->index == i;
        expr_list_add(&columns, column ? column : expr_null(arena, schema->fields[i]), arena);
    }
    return is_in_order ? joined.node
                       : plan_node_on(PLAN_PROJECT, joined.node, joined.node, columns, arena);
}

/* Which side of `condition` is a key of `joined` whose other side is one of `next`; or -1. */
static int key_side(const Condition *condition, const Joined *joined, const JoinTree *next) {
    for (int side = 0; condition->sides[0] && side < 2; side++)
        if (join_tree_has_columns(next, condition->sides[!side]) &&
            has_columns(joined, condition->sides[side]))
            return side;
    return -1;
}

/* Moves the conditions that can be keys to `inputs`. */
static void take_keys(Conditions *pending, Joined joined, const JoinTree *next, PlanInput *inputs,
                      Arena *arena) {
    size_t kept = 0;
    for (size_t i = 0; i < pending->count; i++) {
        Condition condition = pending->at[i];
        int side = key_side(&condition, &joined, next);
        if (side < 0) {
            pending->at[kept++] = condition;
            continue;
        }
        expr_list_add(&inputs[0].exprs, on_joined(joined, condition.sides[side], arena), arena);
        expr_list_add(&inputs[1].exprs, on_tree(next, condition.sides[!side], arena), arena);
    }
    pending->count = kept;
}

/* Filters by the conditions whose columns are all there, and removes them. */
static void apply_ready(Conditions *pending, Joined *joined, Arena *arena) {
    ExprList ready = {0};
    size_t kept = 0;
    for (size_t i = 0; i < pending->count; i++) {
        if (has_columns(joined, pending->at[i].test))
            expr_list_add(&ready, on_joined(*joined, pending->at[i].test, arena), arena);
        else
            pending->at[kept++] = pending->at[i];
    }
    pending->count = kept;
    joined->node = filtered(joined->node, ready, arena);
}

static Conditions conditions_copy(Conditions conditions, Arena *arena) {
    return (Conditions){arena_copy(arena, conditions.at, conditions.count * sizeof(Condition)),
                        conditions.count};
}

/* The first input not yet joined that has a key in common with those that are, or else the first.
 */
static const JoinTree *choose_next(const JoinTree *tree, const Joined *joined, Conditions pending) {
    const JoinTree *first = NULL;
    for (size_t i = 0; i < tree->input_count; i++) {
        const JoinTree *input = tree->inputs[i];
        if (joined->columns[input->first - tree->first])
            continue;
        for (size_t c = 0; c < pending.count; c++)
            if (key_side(&pending.at[c], joined, input) >= 0)
                return input;
        first = first ? first : input;
    }
    return first;
}

static PlanNode *plan_inner(const JoinTree *tree, Arena *arena) {
    Conditions pending = conditions_copy(tree->on, arena);
    Joined joined = first_input(tree, arena);
    for (const JoinTree *next; (next = choose_next(tree, &joined, pending));) {
        PlanInput inputs[] = {{joined.node}, {join_tree_plan(next, arena)}};
        take_keys(&pending, joined, next, inputs, arena);
        joined.node = plan_join(&(PlanNode){.span = next->span, .keyword = "JOIN"}, inputs[0],
                                inputs[1], arena);
        place(&joined, next, inputs[0].node->schema->count, arena);
        apply_ready(&pending, &joined, arena);
    }
    return in_tree_order(joined, joined.node->schema, arena);
}

/* A condition on one input of an outer join is one more key, which matches only where it is true.
 * So is the lack of any, since a JOIN without keys is a CROSS. */
static void take_one_sided(Conditions *pending, const JoinTree *tree, PlanInput *inputs,
                           Arena *arena) {
    const Expr *truth = expr_constant(arena, tree->span, value_boolean(true));
    ExprList tests[2] = {0};
    size_t kept = 0;
    for (size_t i = 0; i < pending->count; i++) {
        const Expr *test = pending->at[i].test;
        size_t side = !join_tree_has_columns(tree->inputs[0], test);
        if (test->is_volatile || !join_tree_has_columns(tree->inputs[side], test))
            pending->at[kept++] = pending->at[i];
        else
            expr_list_add(&tests[side], on_tree(tree->inputs[side], test, arena), arena);
    }
    pending->count = kept;
    if (!tests[0].count && !tests[1].count && (inputs->exprs.count || kept))
        return;
    for (size_t side = 0; side < 2; side++)
        expr_list_add(&inputs[side].exprs,
                      tests[side].count
                          ? expr_if(arena, expr_junction(arena, EXPR_AND, tests[side]), truth,
                                    expr_null(arena, truth->field))
                          : truth,
                      arena);
}

/* `node` with a last column that tells its rows apart. */
static PlanNode *numbered(PlanNode *node, const PlanNode *like, Arena *arena) {
    PlanNode *rank = plan_node_on(PLAN_RANK, like, node, (ExprList){0}, arena);
    rank->schema =
        schema_concat(schema_of(&(Field){"row_number", TYPE_LONG}, 1, arena), node->schema, arena);
    ExprList columns = plan_columns(rank, 1, node->schema->count, like->span, arena);
    expr_list_add(&columns, plan_columns(rank, 0, 1, like->span, arena).at[0], arena);
    return plan_node_on(PLAN_PROJECT, like, rank, columns, arena);
}

/* The numbered `rows` whose number is not in that column of `matches`. */
static PlanNode *unmatched(PlanNode *rows, PlanNode *matches, size_t column, Arena *arena) {
    Span span = rows->span;
    size_t width = rows->schema->count;
    PlanNode *numbers =
        plan_distinct(rows, matches, plan_columns(matches, column, 1, span, arena), arena);
    PlanNode *join =
        plan_join(rows, (PlanInput){rows, plan_columns(rows, width - 1, 1, span, arena), true},
                  (PlanInput){numbers, plan_columns(numbers, 0, 1, span, arena)}, arena);
    const Expr *found = plan_columns(join, width, 1, span, arena).at[0];
    return plan_filter(rows, join, expr_logic(arena, EXPR_IS_NULL, found), arena);
}

/* The pairs that meet every condition, and then each kept row that is in none of them. */
static PlanNode *plan_outer_with_test(const JoinTree *tree, PlanInput *inputs, Conditions tests,
                                      Arena *arena) {
    const PlanNode like = {.span = tree->span, .keyword = "JOIN"};
    PlanNode *all = plan_node_new(PLAN_UNION, &like, 0, arena);
    all->schema = schema_concat(inputs[0].node->schema, inputs[1].node->schema, arena);
    for (size_t side = 0; side < 2; side++)
        if (tree->is_kept[side])
            inputs[side].node = numbered(inputs[side].node, &like, arena);
    size_t starts[] = {0, inputs[0].node->schema->count};
    Joined matches = joined_new(tree, arena);
    matches.node = plan_join(&like, inputs[0], inputs[1], arena);
    for (size_t side = 0; side < 2; side++)
        place(&matches, tree->inputs[side], starts[side], arena);
    apply_ready(&tests, &matches, arena);
    ARENA_APPEND(arena, all->inputs, all->input_count,
                 (PlanInput){in_tree_order(matches, all->schema, arena)});
    for (size_t side = 0; side < 2; side++) {
        if (!tree->is_kept[side])
            continue;
        PlanNode *rows = inputs[side].node;
        Joined alone = joined_new(tree, arena);
        alone.node = unmatched(rows, matches.node, starts[side] + rows->schema->count - 1, arena);
        place(&alone, tree->inputs[side], 0, arena);
        ARENA_APPEND(arena, all->inputs, all->input_count,
                     (PlanInput){in_tree_order(alone, all->schema, arena)});
    }
    return all;
}

static PlanNode *plan_outer(const JoinTree *tree, Arena *arena) {
    Conditions pending = conditions_copy(tree->on, arena);
    Joined left = first_input(tree, arena);
    PlanInput inputs[] = {{left.node}, {join_tree_plan(tree->inputs[1], arena)}};
    take_keys(&pending, left, tree->inputs[1], inputs, arena);
    take_one_sided(&pending, tree, inputs, arena);
    if (pending.count)
        return plan_outer_with_test(tree, inputs, pending, arena);
    for (size_t side = 0; side < 2; side++)
        inputs[side].is_kept = tree->is_kept[side];
    return plan_join(&(PlanNode){.span = tree->span, .keyword = "JOIN"}, inputs[0], inputs[1],
                     arena);
}

static PlanNode *plan_explode(const JoinTree *tree, Arena *arena) {
    const PlanNode like = {.span = tree->span, .keyword = "EXPLODE"};
    PlanNode *input = join_tree_plan(tree->inputs[0], arena);
    size_t width = input->schema->count;
    ExprList values = plan_columns(input, 0, width, tree->span, arena);
    expr_list_add(&values, on_tree(tree, tree->bag, arena), arena);
    bool *is_unnested = ARENA_ARRAY(arena, bool, values.count);
    is_unnested[width] = true;
    PlanNode *unnest = plan_unnest(&like, input, values, is_unnested, arena);
    ExprList columns = plan_columns(unnest, 0, values.count, tree->span, arena);
    const Expr *member = columns.at[--columns.count];
    for (size_t i = 0; i < member->field.inner->count; i++)
        expr_list_add(&columns, expr_field(arena, member, i), arena);
    return plan_node_on(PLAN_PROJECT, &like, unnest, columns, arena);
}

PlanNode *join_tree_plan(const JoinTree *tree, Arena *arena) {
    PlanNode *node = tree->kind == TREE_TABLE   ? tree->table
                     : tree->kind == TREE_INNER ? plan_inner(tree, arena)
                     : tree->kind == TREE_OUTER ? plan_outer(tree, arena)
                                                : plan_explode(tree, arena);
    ExprList filters = {0};
    for (size_t i = 0; i < tree->filters.count; i++)
        expr_list_add(&filters, on_tree(tree, tree->filters.at[i], arena), arena);
    return filtered(node, filters, arena);
}
