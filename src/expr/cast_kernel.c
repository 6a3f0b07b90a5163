#include "data/cast.h"
#include "expr/step.h"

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

/* False if something was lost. */
static bool cast_slowly(Step *step, Value value, size_t row) {
    Evaluator *evaluator = step->evaluator;
    const Field *to = &step->expr->field;
    Cast cast = {evaluator->arena, &evaluator->scratch, evaluator->context->env->zone};
    step->results[row] = value_cast(value, to, &cast);
    if (!cast.lost_value && !cast.lost_bytes)
        return true;
    cast_warn(&cast, to->type, value, (Cause){step->expr->span, step->state}, evaluator->context,
              evaluator->input, row);
    return false;
}

__attribute__((always_inline)) static inline void cast_rows(Step *step, Rows rows, Type to) {
    const Value *in = step_run(step->args[0], rows);
    Value *out = step->results;
    Zone zone = step->evaluator->context->env->zone;
    FOR_EACH_ROW (row, rows) {
        if (!cast_quickly(&in[row], to, zone, &out[row]))
            cast_slowly(step, in[row], row);
    }
}

/* Each lookup in an untyped field has a cast of its own, where no rule has shared them. */
static void read_long_map_once(Step *step, Value text, size_t row) {
    Evaluator *evaluator = step->evaluator;
    Value *map = member_indexes_decoded(&evaluator->members, text, evaluator->arena);
    if (!value_is_null(*map))
        step->results[row] = *map;
    else if (cast_slowly(step, text, row))
        *map = step->results[row];
}

/* The first step of nearly every lookup in untyped data. */
static void cast_to_untyped_maps(Step *step, Rows rows) {
    const Value *in = step_run(step->args[0], rows);
    FOR_EACH_ROW (row, rows) {
        if (in[row].type == TYPE_MAP)
            step->results[row] = in[row];
        else if (in[row].type == TYPE_BYTEARRAY && in[row].length > WIDE_LENGTH)
            read_long_map_once(step, in[row], row);
        else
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
    case TYPE_FLOAT:
        cast_rows(step, rows, TYPE_FLOAT);
        break;
    case TYPE_DATETIME:
        cast_rows(step, rows, TYPE_DATETIME);
        break;
    case TYPE_CHARARRAY:
        cast_rows(step, rows, TYPE_CHARARRAY);
        break;
    case TYPE_MAP:
        if (step->expr->field.inner)
            cast_rows(step, rows, TYPE_NULL);
        else
            cast_to_untyped_maps(step, rows);
        break;
    default:
        cast_rows(step, rows, TYPE_NULL);
    }
}

const Kernel cast_kernel = {run_cast, start_cast};
