#include "base/utf8.h"
#include "data/cast.h"
#include "data/number.h"
#include "expr/step.h"

/* What nearly every cast of loaded data comes to. The rest is left to value_cast. */
__attribute__((always_inline)) static inline bool cast_quickly(const Value *in, Type to,
                                                               Value *out) {
    int64_t integer;
    double real;
    if (in->type == to && to != TYPE_NULL) {
        *out = (Value){.type = (uint8_t)to, .integer = in->integer, .length = in->length};
        return true;
    }
    if (type_is_integer(in->type) && (to == TYPE_LONG || to == TYPE_DOUBLE)) {
        *out = to == TYPE_LONG ? value_long(in->integer) : value_double((double)in->integer);
        return true;
    }
    if (in->type != TYPE_BYTEARRAY)
        return false;
    Text text = value_text(*in);
    if (to == TYPE_CHARARRAY && utf8_is_valid(text))
        *out = value_chararray(text);
    else if (type_is_integer(to) && number_parse_integer(text, &integer) &&
             (to == TYPE_LONG || integer == (int32_t)integer))
        *out = (Value){.type = (uint8_t)to, .integer = integer};
    else if (to == TYPE_DOUBLE && number_parse_double(text, &real))
        *out = value_double(real);
    else
        return false;
    return true;
}

static const char *subject_of(const Expr *expr, Arena *arena) {
    const Expr *arg = expr->args[0];
    if (arg->field.name)
        return arena_printf(arena, "\"%s\"", arg->field.name);
    if (arg->kind == EXPR_LOOKUP)
        return arena_printf(arena, "\"%.*s\"", TEXT_ARGS(value_text(arg->constant)));
    if (arg->kind == EXPR_COLUMN || arg->kind == EXPR_FIELD)
        return arena_printf(arena, "$%zu", arg->index);
    return "a value";
}

static void start_cast(Step *step) {
    step->state = (void *)subject_of(step->expr, &step->evaluator->lasting);
}

static void cast_slowly(Step *step, Value value, size_t row) {
    Evaluator *evaluator = step->evaluator;
    const Field *to = &step->expr->field;
    Cast cast = {evaluator->arena, &evaluator->scratch, evaluator->context->env->zone};
    step->results[row] = value_cast(value, to, &cast);
    if (cast.lost_value) {
        Cause cause = {step->expr->span, step->state, cast_problem(to->type)};
        context_warn(evaluator->context, &cause, value, evaluator->input, row);
    }
    if (cast.lost_bytes) {
        Cause cause = {step->expr->span, step->state, "is not UTF-8",
                       "got U+FFFD for each bad byte"};
        context_warn(evaluator->context, &cause, value, evaluator->input, row);
    }
}

__attribute__((always_inline)) static inline void cast_rows(Step *step, Rows rows, Type to) {
    const Value *in = step_run(step->args[0], rows);
    Value *out = step->results;
    FOR_EACH_ROW (row, rows) {
        if (!cast_quickly(&in[row], to, &out[row]))
            cast_slowly(step, in[row], row);
    }
}

static void run_cast(Step *step, Rows rows) {
    switch (step->expr->field.type) {
    case TYPE_INT:
        cast_rows(step, rows, TYPE_INT);
        break;
    case TYPE_LONG:
        cast_rows(step, rows, TYPE_LONG);
        break;
    case TYPE_DOUBLE:
        cast_rows(step, rows, TYPE_DOUBLE);
        break;
    case TYPE_CHARARRAY:
        cast_rows(step, rows, TYPE_CHARARRAY);
        break;
    default:
        cast_rows(step, rows, TYPE_NULL);
    }
}

const Kernel cast_kernel = {run_cast, start_cast};
