#include "expr/step.h"

#include <stdlib.h>

/* Past this many arguments, the branches of an AND, OR or CASE take turns with their columns. */
enum { LONG_CHAIN = 64 };

/* A constant's column is filled only as far as any batch has reached. */
static void run_constant(Step *step, Rows rows) {
    const Expr *expr = step->expr;
    Value value =
        expr->kind == EXPR_SCALAR ? step->evaluator->context->scalars[expr->index] : expr->constant;
    for (; !step->is_lent && step->filled_count < step->evaluator->input->count;
         step->filled_count++)
        step->results[step->filled_count] = value;
    for (size_t i = 0; step->is_lent && i < rows.count; i++)
        step->results[rows.at[i]] = value;
}

static const Kernel constant_kernel = {run_constant}, column_kernel;

static const Kernel *const kernels[EXPR_KIND_COUNT] = {
    [EXPR_CONSTANT] = &constant_kernel,
    [EXPR_COLUMN] = &column_kernel,
    [EXPR_SCALAR] = &constant_kernel,
    [EXPR_CAST] = &cast_kernel,
    [EXPR_NEGATE] = &negate_kernel,
    [EXPR_ARITHMETIC] = &arithmetic_kernel,
    [EXPR_COMPARE] = &compare_kernel,
    [EXPR_AND] = &junction_kernel,
    [EXPR_OR] = &junction_kernel,
    [EXPR_NOT] = &not_kernel,
    [EXPR_IS_NULL] = &is_null_kernel,
    [EXPR_IN] = &in_kernel,
    [EXPR_IF] = &if_kernel,
    [EXPR_FIELD] = &field_kernel,
    [EXPR_LOOKUP] = &lookup_kernel,
    [EXPR_TUPLE] = &tuple_kernel,
    [EXPR_SPREAD] = &spread_kernel,
    [EXPR_CALL] = &call_kernel,
    [EXPR_WALL_CLOCK] = &wall_clock_kernel,
    [EXPR_FLATTEN] = &flatten_kernel,
    [EXPR_AGGREGATE] = &aggregate_kernel,
    [EXPR_BAG_FILTER] = &bag_filter_kernel,
    [EXPR_BAG_MAP] = &bag_map_kernel,
    [EXPR_BAG_SORT] = &bag_sort_kernel,
    [EXPR_BAG_DISTINCT] = &bag_sort_kernel,
    [EXPR_BAG_LIMIT] = &bag_limit_kernel,
    [EXPR_BAG_CROSS] = &bag_cross_kernel,
    [EXPR_SORT_KEY] = &sort_key_kernel,
};

static bool needs_results(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT ? !value_is_null(expr->constant) : expr->kind != EXPR_COLUMN;
}

const Value *step_run(Step *step, Rows rows) {
    Evaluator *evaluator = step->evaluator;
    if (!step->results)
        return step->expr->kind == EXPR_COLUMN ? evaluator->input->columns[step->expr->index]
                                               : null_column;
    if (rows.count && step->complete_batch != evaluator->batch_number) {
        kernels[step->expr->kind]->run(step, rows);
        if (rows.count == evaluator->input->count)
            step->complete_batch = evaluator->batch_number;
    }
    return step->results;
}

static Step *step_for(Evaluator *evaluator, const Expr *expr) {
    Step *step = map_get_by_address(&evaluator->steps, expr);
    if (step) {
        step->reader_count++;
        return step;
    }
    Arena *lasting = &evaluator->lasting;
    step = ARENA_NEW(lasting, Step);
    *step =
        (Step){expr, evaluator, ARENA_ARRAY(lasting, Step *, expr->arg_count), .reader_count = 1};
    for (size_t i = 0; i < expr->arg_count; i++)
        step->args[i] = step_for(evaluator, expr->args[i]);
    if (expr->body)
        step->body = evaluator_new((ExprList){(const Expr **)&expr->body, 1}, evaluator->context);
    if (kernels[expr->kind]->start)
        kernels[expr->kind]->start(step);
    map_put_by_address(&evaluator->steps, expr, step, lasting);
    return step;
}

/* The columns that the branches of one chain use in turn. */
typedef struct Loan {
    size_t *columns;
    size_t count, taken_count;
} Loan;

static size_t take_column(Evaluator *evaluator, Loan *loan) {
    if (!loan)
        return ++evaluator->column_count;
    if (loan->taken_count == loan->count)
        ARENA_APPEND(&evaluator->lasting, loan->columns, loan->count, ++evaluator->column_count);
    return loan->columns[loan->taken_count++];
}

/* Such a kernel is done with each argument before it runs the next, and keeps no pointer to it. */
static bool is_long_chain(const Expr *expr) {
    return (expr->kind == EXPR_AND || expr->kind == EXPR_OR || expr->kind == EXPR_IF) &&
           expr->arg_count > LONG_CHAIN && !type_is_nested(expr->field.type);
}

static void place(Step *step, Loan *loan) {
    if (step->is_placed)
        return;
    loan = step->reader_count == 1 ? loan : NULL;
    step->is_placed = true;
    step->is_lent = loan != NULL;
    step->column = needs_results(step->expr) ? take_column(step->evaluator, loan) : 0;
    Loan own = {0};
    for (size_t i = 0; i < step->expr->arg_count; i++) {
        own.taken_count = 0;
        place(step->args[i], is_long_chain(step->expr) ? &own : loan);
    }
}

/* Columns grow with the batches, which are short where rows are wide or few. */
static void lengthen_columns(Evaluator *evaluator, size_t row_count) {
    Arena *arena = &evaluator->column_arena;
    size_t most = row_count > evaluator->batch_rows ? BATCH_ROWS : evaluator->batch_rows;
    size_t length = evaluator->column_length = size_min(2 * row_count + 1, most);
    arena_free(arena);
    evaluator->every_row = ARENA_ARRAY(arena, RowIndex, length);
    for (size_t row = 0; row < length; row++)
        evaluator->every_row[row] = (RowIndex)row;
    Value **columns = ARENA_ARRAY(arena, Value *, evaluator->column_count + 1);
    for (size_t i = 1; i <= evaluator->column_count; i++) /* Staggered, for the cache's sake. */
        columns[i] = values_alloc(arena, length + length / 128);
    for (size_t i = 0; i < evaluator->steps.count; i++) {
        Step *step = evaluator->steps.entries[i].value;
        step->results = columns[step->column];
        step->filled_count = 0;
        if (kernels[step->expr->kind]->splits_rows)
            step->row_lists = arena_alloc(arena, 2 * length * sizeof(RowIndex));
    }
}

Evaluator *evaluator_new(ExprList exprs, Context *context) {
    Evaluator *evaluator = NEW(Evaluator);
    evaluator->context = context;
    evaluator->arena = &evaluator->own_arena;
    evaluator->own_arena.budget = evaluator->scratch.budget = context->budget;
    evaluator->output.width = exprs.count;
    evaluator->output.columns = ARENA_ARRAY(&evaluator->lasting, const Value *, exprs.count);
    evaluator->outputs = ARENA_ARRAY(&evaluator->lasting, Step *, exprs.count);
    for (size_t i = 0; i < exprs.count; i++)
        evaluator->outputs[i] = step_for(evaluator, exprs.at[i]);
    for (size_t i = 0; i < exprs.count; i++)
        place(evaluator->outputs[i], NULL);
    evaluator->batch_rows = batch_rows_for_width(evaluator->column_count);
    return evaluator;
}

size_t evaluator_batch_rows(const Evaluator *evaluator) {
    return evaluator->batch_rows;
}

const Batch *evaluator_run(Evaluator *evaluator, const Batch *input) {
    arena_reset(&evaluator->own_arena);
    if (input->count > evaluator->column_length || !evaluator->column_length)
        lengthen_columns(evaluator, input->count);
    evaluator->input = input;
    evaluator->members = (MemberIndexes){0};
    evaluator->batch_number++;
    Batch *output = &evaluator->output;
    for (size_t i = 0; i < output->width; i++)
        output->columns[i] =
            step_run(evaluator->outputs[i], (Rows){evaluator->every_row, input->count});
    output->count = input->count;
    output->origin = input->origin;
    output->origin_rows = input->origin_rows;
    return context_failed(evaluator->context) ? NULL : output;
}

void evaluator_free(Evaluator *evaluator) {
    if (!evaluator)
        return;
    for (size_t i = 0; i < evaluator->steps.count; i++) {
        Step *step = evaluator->steps.entries[i].value;
        if (kernels[step->expr->kind]->end)
            kernels[step->expr->kind]->end(step);
        evaluator_free(step->body);
    }
    buffer_free(&evaluator->scratch);
    arena_free(&evaluator->own_arena);
    arena_free(&evaluator->column_arena);
    arena_free(&evaluator->lasting);
    free(evaluator);
}

bool expr_evaluate(const Expr *expr, Context *context, Arena *arena, Value *value) {
    Evaluator *evaluator = evaluator_new((ExprList){&expr, 1}, context);
    const Batch one_row = {.count = 1}, *result = evaluator_run(evaluator, &one_row);
    if (result)
        *value = value_copy(result->columns[0][0], arena);
    evaluator_free(evaluator);
    return result != NULL;
}

bool expr_evaluate_cleanly(const Expr *expr, const Environment *env, Arena *arena, Value *value) {
    atomic_bool never = false;
    Context context = {.env = env, .cancelled = &never};
    bool is_clean = !expr->is_volatile && expr_evaluate(expr, &context, arena, value) &&
                    context.warnings.count == 0;
    warnings_free(&context.warnings);
    return is_clean;
}
