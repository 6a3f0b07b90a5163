/* The operators that pass each batch on as it comes. */
#include "exec/operator.h"

static bool push_project(Stage *stage, const Batch *rows, const Batch *values) {
    return stage_emit(stage, values);
}

static bool push_union(Stage *stage, const Batch *rows, const Batch *values) {
    return stage_emit(stage, rows);
}

typedef struct FilterStage {
    BatchStore store; /* Made when a row is first dropped. */
    RowIndex kept[BATCH_ROWS];
} FilterStage;

static bool push_filter(Stage *stage, const Batch *rows, const Batch *values) {
    const Value *conditions = values->columns[0];
    RowIndex *kept = ((FilterStage *)stage->state)->kept;
    size_t count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        kept[count] = (RowIndex)row;
        count += conditions[row].integer != 0; /* Null is zero too. */
    }
    if (count == rows->count)
        return stage_emit(stage, rows);
    if (count == 0)
        return true;
    BatchStore *store = &((FilterStage *)stage->state)->store;
    if (!store->columns)
        batch_store_init_fitted(store, stage->op->node->schema->count, stage->op->node->usage,
                                &stage->arena);
    for (size_t done = 0; done < count; done += store->capacity) {
        batch_store_gather(store, 0, rows, kept + done, size_min(store->capacity, count - done));
        if (!stage_emit(stage, &store->batch))
            return false;
    }
    return true;
}

static bool push_assert(Stage *stage, const Batch *rows, const Batch *values) {
    const PlanNode *node = stage->op->node;
    for (size_t row = 0; row < rows->count; row++) {
        if (!value_is_true(values->columns[0][row])) {
            error_set(&stage->context->err, ERROR_DATA, node->span, "assertion failed%s%s",
                      node->message ? ": " : "", node->message ? node->message : "");
            return context_blame_row(stage->context, rows, row);
        }
    }
    return stage_emit(stage, rows);
}

typedef struct Limit {
    Operator base;
    size_t remaining; /* Only the worker whose turn it is may touch this. */
} Limit;

static bool open_limit(Operator *op, Context *context) {
    const Expr *expr = op->node->inputs->exprs.at[0];
    Value count;
    if (!expr_evaluate(expr, context, NULL, &count))
        return false;
    if (value_is_null(count) || count.integer < 0)
        return error_set(&context->err, ERROR_DATA, expr->span,
                         "the number of rows for LIMIT is %s",
                         value_is_null(count) ? "null" : "negative");
    ((Limit *)op)->remaining = (size_t)count.integer;
    op->is_satisfied = count.integer == 0;
    return true;
}

static bool push_limit(Stage *stage, const Batch *rows, const Batch *values) {
    Limit *limit = (Limit *)stage->op;
    if (!stage_wait_turn(stage))
        return false;
    Batch first = *rows;
    first.count = size_min(rows->count, limit->remaining);
    limit->remaining -= first.count;
    limit->base.is_satisfied = limit->remaining == 0;
    return stage_emit(stage, &first);
}

const OperatorClass project_operator = {.push = push_project};
const OperatorClass union_operator = {.push = push_union};
const OperatorClass filter_operator = {.stage_size = sizeof(FilterStage), .push = push_filter};
const OperatorClass assert_operator = {.push = push_assert};
const OperatorClass limit_operator = {sizeof(Limit), .open = open_limit, .push = push_limit,
                                      .end_split = stage_pass_turn};
