#include "exec/operator.h"

#include "data/value_depth.h"

#include <stdlib.h>

Operator *operator_new(const OperatorClass *class, const PlanNode *node, Pool *pool,
                       Budget *budget) {
    Operator *op = memory_zeroed(1, size_max(class->size, sizeof *op));
    op->class = class;
    op->node = node;
    op->pool = pool;
    op->budget = budget;
    return op;
}

void operator_free(Operator *op) {
    if (op && op->class->close)
        op->class->close(op);
    free(op);
}

bool operator_streams(const Operator *op, size_t input) {
    if (op->node->kind == PLAN_JOIN)
        return input != op->node->build_input && !op->holds_all_input;
    return !op->class->holds_input;
}

static bool check_nesting(const Batch *values, Context *context) {
    for (size_t i = 0; i < values->width; i++) {
        size_t row =
            values_find_deeper_than((Items){values->columns[i], values->count}, BUILT_NESTING_MAX);
        if (row < values->count) {
            error_set(&context->err, ERROR_DATA, NO_SPAN, "a value is nested more than %d deep",
                      BUILT_NESTING_MAX);
            return context_blame_row(context, values, row);
        }
    }
    return true;
}

static bool push(Stage *stage, const Batch *batch) {
    const Batch *values = evaluator_run(stage->evaluator, batch);
    return values && (!stage->op->node->checks_nesting || check_nesting(values, stage->context)) &&
           stage->op->class->push(stage, batch, values);
}

static __attribute__((noinline)) bool push_in_slices(Stage *stage, const Batch *batch) {
    size_t step = evaluator_batch_rows(stage->evaluator);
    Arena arena = {0};
    bool ok = true;
    for (size_t first = 0; ok && first < batch->count; first += step) {
        Batch slice = batch_slice(batch, first, size_min(step, batch->count - first), &arena);
        ok = push(stage, &slice);
        arena_reset(&arena);
    }
    arena_free(&arena);
    return ok;
}

bool stage_emit(Stage *stage, const Batch *batch) {
    if (*stage->context->cancelled)
        return context_give_up(stage->context);
    budget_trim(stage->op->budget);
    gauge_add(&stage->gauge->rows, batch->count);
    for (size_t i = 0; batch->count && i < stage->next_count; i++) {
        Stage *next = stage->next[i];
        if (next->op->is_satisfied)
            continue;
        stage_take_clock(next);
        bool fits = batch->count <= evaluator_batch_rows(next->evaluator);
        if (!(fits ? push(next, batch) : push_in_slices(next, batch)))
            return error_locate(&stage->context->err, next->op->node->span);
    }
    stage_take_clock(stage);
    return true;
}

bool stage_wants_rows(const Stage *stage) {
    for (size_t i = 0; i < stage->next_count; i++) {
        const Stage *next = stage->next[i];
        if (!next->op->is_satisfied && (next->next_count == 0 || stage_wants_rows(next)))
            return true;
    }
    return false;
}

void stage_begin_split(Stage *stage, uint64_t ticket) {
    stage->worker->ticket = ticket;
    stage->context->split = stage->context->first_split + ticket;
}

bool stage_end_split(Stage *stage) {
    for (size_t i = 0; i < stage->next_count; i++) {
        Stage *next = stage->next[i];
        const OperatorClass *class = next->op->class;
        stage_take_clock(next);
        if ((class->end_split && !class->end_split(next)) || !stage_end_split(next))
            return error_locate(&stage->context->err, next->op->node->span);
    }
    stage_take_clock(stage);
    return true;
}

bool stage_produce_splits(Stage *stage, size_t count,
                          bool (*emit_split)(Stage *stage, size_t split)) {
    for (size_t split; stage_wants_rows(stage) && (split = stage->op->next_split++) < count;) {
        stage_begin_split(stage, split);
        if (!emit_split(stage, split) || !stage_end_split(stage))
            return false;
        gauge_set_share(stage->gauge, (double)(split + 1) / (double)count);
    }
    return true;
}

bool stage_wait_turn(Stage *stage) {
    return turnstile_wait(&stage->op->turns, stage->worker->ticket, stage->context->cancelled) ||
           context_give_up(stage->context);
}

bool stage_pass_turn(Stage *stage) {
    if (!stage_wait_turn(stage))
        return false;
    turnstile_advance(&stage->op->turns);
    return true;
}
