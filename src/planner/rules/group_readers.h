/* group_readers.h: for rules that change what the bags of a GROUP hold. */
#pragma once

#include "planner/plan.h"

/* All that sees the groups: the FILTERs that pass them on, and the nodes after those. */
typedef struct GroupReaders {
    PlanEdge *edges;
    size_t count;
    ExprList exprs; /* Of all of them in turn. */
} GroupReaders;

/* False unless the groups are seen only through expressions, none of them volatile. */
bool group_readers_find(const PlanNode *group, GroupReaders *readers, Arena *arena);

/* Gives the readers `readers->exprs`, and the FILTERs the schema that `group` now has. */
void group_readers_update(const GroupReaders *readers, const PlanNode *group);

static inline bool is_bag_of_input(const Expr *expr, size_t input) {
    return expr->kind == EXPR_COLUMN && expr->index == 1 + input;
}

/* Whether a nested operator is the same for every group: its body takes nothing from their row. */
static inline bool takes_only_bag(const Expr *operation) {
    for (size_t i = 1; i < operation->arg_count; i++)
        if (operation->args[i]->reads_input)
            return false;
    return true;
}

/* The body of such an operator, as an expression on the rows that `tuple` is made from. */
const Expr *inline_body(const Expr *operation, const Expr *tuple, Arena *arena);

/* Whether `expr` is SIZE or IsEmpty of a bag. */
bool only_counts_bag(const Expr *expr);

/* Calls `change` for each input of each GROUP whose readers can be found. It may change
 * `readers->exprs`, and returns whether they are to be updated. */
void change_each_bag(Plan *plan, bool (*change)(PlanNode *group, size_t input,
                                                GroupReaders *readers, Arena *arena));
