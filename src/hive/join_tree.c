#include "hive/join_tree.h"

static JoinTree *tree_new(JoinTreeKind kind, size_t first, Span span, Arena *arena) {
    JoinTree *tree = ARENA_NEW(arena, JoinTree);
    *tree = (JoinTree){kind, span, first, first};
    return tree;
}

static void add_input(JoinTree *tree, JoinTree *input, Arena *arena) {
    ARENA_APPEND(arena, tree->inputs, tree->input_count, input);
    tree->end = input->end;
}

JoinTree *join_tree_of_table(PlanNode *table, size_t first, Span span, Arena *arena) {
    JoinTree *tree = tree_new(TREE_TABLE, first, span, arena);
    tree->table = table;
    tree->end += table->schema->count;
    return tree;
}

JoinTree *join_tree_explode(JoinTree *input, const Expr *bag, Span span, Arena *arena) {
    JoinTree *tree = tree_new(TREE_EXPLODE, input->first, span, arena);
    add_input(tree, input, arena);
    tree->bag = bag;
    tree->end += bag->field.inner->count;
    return tree;
}

bool join_tree_has_columns(const JoinTree *tree, const Expr *expr) {
    for (size_t i = 0; expr->reads_input && i < expr->arg_count; i++)
        if (!join_tree_has_columns(tree, expr->args[i]))
            return false;
    return expr->kind != EXPR_COLUMN || (expr->index >= tree->first && expr->index < tree->end);
}

/* Moves a condition into an input that has its columns, unless that input `is_barred`. */
static bool push_down(JoinTree *tree, Condition condition, const bool is_barred[2], Arena *arena) {
    for (size_t i = 0; !condition.test->is_volatile && i < tree->input_count; i++) {
        if ((tree->kind != TREE_OUTER || !is_barred[i > 0]) &&
            join_tree_has_columns(tree->inputs[i], condition.test)) {
            join_tree_filter(tree->inputs[i], condition, arena);
            return true;
        }
    }
    return false;
}

void join_tree_filter(JoinTree *tree, Condition condition, Arena *arena) {
    const bool is_padded[] = {tree->is_kept[1], tree->is_kept[0]};
    if (push_down(tree, condition, is_padded, arena))
        return;
    if (tree->kind == TREE_INNER && !condition.test->is_volatile)
        ARENA_APPEND(arena, tree->on.at, tree->on.count, condition);
    else
        expr_list_add(&tree->filters, condition.test, arena);
}

JoinTree *join_tree_join(JoinTree *left, JoinTree *right, const bool is_kept[2], Conditions on,
                         Span span, Arena *arena) {
    JoinTreeKind kind = is_kept[0] || is_kept[1] ? TREE_OUTER : TREE_INNER;
    JoinTree *tree = left;
    if (kind != TREE_INNER || left->kind != TREE_INNER || left->filters.count) {
        add_input(tree = tree_new(kind, left->first, span, arena), left, arena);
        memcpy(tree->is_kept, is_kept, sizeof tree->is_kept);
    }
    add_input(tree, right, arena);
    for (size_t i = 0; i < on.count; i++) {
        if (kind == TREE_INNER)
            join_tree_filter(tree, on.at[i], arena);
        else if (!push_down(tree, on.at[i], is_kept, arena))
            ARENA_APPEND(arena, tree->on.at, tree->on.count, on.at[i]);
    }
    return tree;
}
