#include "planner/rules/group_readers.h"

#include "planner/rules/rule.h"
#include "stdlib/library.h"

bool group_readers_find(const PlanNode *group, GroupReaders *readers, Arena *arena) {
    for (const PlanEdge *edge = group->consumers; edge < group->consumers + group->consumer_count;
         edge++) {
        ExprList exprs = edge->node->inputs[edge->input].exprs;
        ARENA_APPEND(arena, readers->edges, readers->count, *edge);
        for (size_t i = 0; i < exprs.count; i++)
            expr_list_add(&readers->exprs, exprs.at[i], arena);
        bool is_last = edge->node->kind == PLAN_FILTER
                           ? group_readers_find(edge->node, readers, arena)
                           : plan_node_hides_inputs(edge->node);
        if (!is_last || exprs_are_volatile(exprs))
            return false;
    }
    return true;
}

void group_readers_update(const GroupReaders *readers, const PlanNode *group) {
    const Expr **next = readers->exprs.at;
    for (const PlanEdge *edge = readers->edges; edge < readers->edges + readers->count; edge++) {
        ExprList exprs = edge->node->inputs[edge->input].exprs;
        for (size_t i = 0; i < exprs.count; i++)
            exprs.at[i] = *next++;
        if (edge->node->kind == PLAN_FILTER)
            edge->node->schema = group->schema;
    }
}

const Expr *inline_body(const Expr *operation, const Expr *tuple, Arena *arena) {
    ExprList columns = expr_list_copy((ExprList){operation->args, operation->arg_count}, arena);
    columns.at[0] = tuple;
    return expr_substitute(operation->body, columns.at, arena);
}

bool only_counts_bag(const Expr *expr) {
    return expr->kind == EXPR_CALL &&
           (expr->callee->function == library_find("SIZE") ||
            expr->callee->function == library_find("IsEmpty")) &&
           expr->args[0]->field.type == TYPE_BAG;
}

void change_each_bag(Plan *plan, bool (*change)(PlanNode *group, size_t input,
                                                GroupReaders *readers, Arena *arena)) {
    for (size_t id = plan->node_count; id-- > 0;) {
        PlanNode *node = plan->nodes[id];
        for (size_t input = 0; node->kind == PLAN_GROUP && input < node->input_count; input++) {
            GroupReaders readers = {0};
            if (group_readers_find(node, &readers, plan->arena) &&
                change(node, input, &readers, plan->arena))
                group_readers_update(&readers, node);
        }
    }
}
