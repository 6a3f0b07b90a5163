/* sift_groups.c: where a FILTER keeps the groups of a COGROUP by whether one input has rows in
 * them, FILTER (COGROUP a BY k, b BY k) BY IsEmpty(b) that input runs first, and rows of the others
 * that its keys rule out are never sorted. It applies provided that (1) nothing else reads the
 * groups, and (2) the FILTER starts with such tests, since nothing may see a group that lacks some
 * rows. The FILTER stays, because the keys may be too many to hold. It knows the tests as
 * narrow_bags leaves them: a count of the bag, compared with a constant. */
#include "planner/rules/rule.h"
#include "stdlib/library.h"

static bool is_count(const Expr *expr) {
    return expr->kind == EXPR_AGGREGATE && expr->args[0]->kind == EXPR_COLUMN &&
           expr->args[0]->index > 0 &&
           (expr->callee->function == library_find("COUNT") ||
            expr->callee->function == library_find("COUNT_STAR"));
}

/* False if `test` is not of a count. Otherwise its sieve may still be of no kind. */
static bool find_sieve(const Expr *test, Sieve *sieve) {
    bool is_negated = test->kind == EXPR_NOT;
    test = is_negated ? test->args[0] : test;
    if (test->kind != EXPR_COMPARE || !is_count(test->args[0]) ||
        test->args[1]->kind != EXPR_CONSTANT || !type_is_integer(test->args[1]->constant.type))
        return false;
    int op = is_negated ? ~test->op : test->op;
    int64_t bound = test->args[1]->constant.integer;
    bool passes_none = op & (bound > 0    ? COMPARE_LESS
                             : bound == 0 ? COMPARE_EQUAL
                                          : COMPARE_GREATER);
    bool passes_some = (op & COMPARE_GREATER) || (op & COMPARE_EQUAL && bound > 0) ||
                       (op & COMPARE_LESS && bound > 1);
    bool counts_rows = test->args[0]->callee->overload->aggregate->counts_rows;
    sieve->input = test->args[0]->args[0]->index - 1;
    sieve->kind = !passes_none                  ? SIEVE_KEEPS_MATCHES
                  : !passes_some && counts_rows ? SIEVE_DROPS_MATCHES
                                                : SIEVE_NONE;
    return true;
}

static void sift_groups(Plan *plan, PlanNode *filter) {
    PlanNode *group = filter->kind == PLAN_FILTER ? filter->inputs->node : NULL;
    if (!group || group->kind != PLAN_GROUP || group->input_count < 2 ||
        group->consumer_count > 1 /* (1) */)
        return;
    ExprList tests = {0};
    add_conjuncts(&tests, filter->inputs->exprs.at[0], plan->arena);
    Sieve sieve;
    for (size_t i = 0; i < tests.count && find_sieve(tests.at[i], &sieve) /* (2) */; i++)
        if (sieve.kind > group->sieve.kind)
            group->sieve = sieve;
}

const Rule rule_sift_groups = {"sift_groups", .change_node = sift_groups};
