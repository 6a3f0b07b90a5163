/* The kernels that gather the values of their arguments: for a tuple, a call or a sort key. */
#include "expr/function.h"
#include "expr/step.h"

typedef struct Arguments {
    const Value **columns;
    Value *row; /* Room for one row of them, if there is no spread. */
    size_t count;
    bool has_spread;
    Call call;
    uint64_t row_count; /* So far, for a sort key. */
} Arguments;

static void start_arguments(Step *step) {
    Arena *lasting = &step->evaluator->lasting;
    size_t count = step->expr->arg_count;
    Arguments *arguments = step->state = ARENA_NEW(lasting, Arguments);
    *arguments = (Arguments){ARENA_ARRAY(lasting, const Value *, count),
                             values_alloc(lasting, count), count, step->expr->has_spread};
}

static Arguments *run_arguments(Step *step, Rows rows) {
    Arguments *arguments = step->state;
    for (size_t i = 0; i < arguments->count; i++)
        arguments->columns[i] = step_run(step->args[i], rows);
    return arguments;
}

static Items argument_items(const Step *step, size_t index, size_t row) {
    const Value *value = &((const Arguments *)step->state)->columns[index][row];
    return step->expr->args[index]->kind == EXPR_SPREAD
               ? value_items(*value, step->evaluator->arena)
               : (Items){value, 1};
}

static Items splice_row(const Step *step, size_t row) {
    size_t count = 0;
    for (size_t i = 0; i < step->expr->arg_count; i++)
        count += argument_items(step, i, row).count;
    Value *values = values_alloc(step->evaluator->arena, count), *out = values;
    for (size_t i = 0; i < step->expr->arg_count; i++) {
        Items items = argument_items(step, i, row);
        for (size_t j = 0; j < items.count; j++)
            *out++ = items.at[j];
    }
    return (Items){values, count};
}

static inline Items gather_row(const Arguments *arguments, size_t row, Value *into) {
    for (size_t i = 0; i < arguments->count; i++)
        into[i] = arguments->columns[i][row];
    return (Items){into, arguments->count};
}

static void run_tuple(Step *step, Rows rows) {
    const Arguments *arguments = run_arguments(step, rows);
    Arena *arena = step->evaluator->arena;
    FOR_EACH_ROW (row, rows) {
        Items fields = arguments->has_spread
                           ? splice_row(step, row)
                           : gather_row(arguments, row, values_alloc(arena, arguments->count));
        step->results[row] = value_tuple(fields.at, fields.count);
    }
}

static inline bool has_null(Items items) {
    for (size_t i = 0; i < items.count; i++)
        if (value_is_null(items.at[i]))
            return true;
    return false;
}

static void call_all_rows(Step *step, Arguments *arguments, Rows rows) {
    Call *call = &arguments->call;
    Items *args = arena_alloc(call->arena, rows.count * sizeof(Items));
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = rows.at[i];
        args[i] = arguments->has_spread ? splice_row(step, row)
                  : arguments->count == 1
                      ? (Items){&arguments->columns[0][row], 1}
                      : gather_row(arguments, row, values_alloc(call->arena, arguments->count));
    }
    if (context_failed(call->context) ||
        !call->function->call_rows(call, (CallRows){rows.count, args, rows.at, step->results}))
        FOR_EACH_ROW (row, rows)
            step->results[row] = value_null();
}

static void run_call(Step *step, Rows rows) {
    Evaluator *evaluator = step->evaluator;
    Arguments *arguments = run_arguments(step, rows);
    const Callee *callee = step->expr->callee;
    Call *call = &arguments->call;
    call->expr = step->expr;
    call->function = callee->function;
    call->data = callee->data;
    call->arena = evaluator->arena;
    call->text = &evaluator->scratch;
    call->members = &evaluator->members;
    call->context = evaluator->context;
    call->batch = evaluator->input;
    if (callee->function->call_rows) {
        call_all_rows(step, arguments, rows);
        return;
    }

    FunctionBody body = callee->overload->body;
    bool takes_nulls = callee->function->takes_nulls;
    const Value *only =
        arguments->count == 1 && !arguments->has_spread ? arguments->columns[0] : NULL;
    Value *out = step->results;
    FOR_EACH_ROW (row, rows) {
        Items args = only                    ? (Items){&only[row], 1}
                     : arguments->has_spread ? splice_row(step, row)
                                             : gather_row(arguments, row, arguments->row);
        call->row = row;
        call->arg_count = args.count;
        out[row] = !takes_nulls && has_null(args) ? value_null() : body(call, args.at);
    }
}

static void end_call(Step *step) {
    call_release(&((Arguments *)step->state)->call);
}

static void run_sort_key(Step *step, Rows rows) {
    Arguments *arguments = run_arguments(step, rows);
    Evaluator *evaluator = step->evaluator;
    Buffer *key = &evaluator->scratch;
    FOR_EACH_ROW (row, rows) {
        key->length = 0;
        for (size_t i = 0; i < arguments->count; i++)
            key_add(key, arguments->columns[i][row], step->expr->orders[i]);
        if (step->expr->op)
            key_add_arrival(key, evaluator->context->split, arguments->row_count++);
        step->results[row] = value_copy(value_bytearray(buffer_text(key)), evaluator->arena);
    }
}

const Kernel sort_key_kernel = {run_sort_key, start_arguments};
const Kernel tuple_kernel = {run_tuple, start_arguments};
const Kernel call_kernel = {run_call, start_arguments, end_call};
