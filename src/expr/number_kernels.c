/* The kernels for arithmetic, on numbers and on wall times. */
#include "data/calendar.h"
#include "expr/arithmetic.h"
#include "expr/step.h"

static void refuse_lost_products(Step *step, Rows rows, const Value *a, const Value *b) {
    Context *context = step->evaluator->context;
    FOR_EACH_ROW (row, rows) {
        if (!value_is_null(step->results[row]) || value_is_null(a[row]) || value_is_null(b[row]) ||
            context_failed(context))
            continue;
        error_set(&context->err, ERROR_DATA, step->expr->span,
                  "the product's last digit is more than %d places from the point",
                  PRODUCT_SCALE_MAX);
        context_blame_row(context, step->evaluator->input, row);
    }
}

__attribute__((always_inline)) static inline void apply_as(Step *step, Rows rows, char op,
                                                           Type type) {
    const Value *a = step_run(step->args[0], rows), *b = step_run(step->args[1], rows);
    Value *out = step->results;
    FOR_EACH_ROW (row, rows) {
        bool has_null = value_is_null(a[row]) || value_is_null(b[row]);
        out[row] = has_null ? value_null()
                            : value_arithmetic(op, type, a[row], b[row], step->evaluator->arena);
    }
    if (op == '*' && type == TYPE_BIGDECIMAL)
        refuse_lost_products(step, rows, a, b);
}

/* A loop of its own for each common type. */
__attribute__((always_inline)) static inline void apply(Step *step, Rows rows, char op) {
    Type type = step->expr->field.type;
    if (type == TYPE_INT)
        apply_as(step, rows, op, TYPE_INT);
    else if (type == TYPE_LONG)
        apply_as(step, rows, op, TYPE_LONG);
    else if (type == TYPE_DOUBLE)
        apply_as(step, rows, op, TYPE_DOUBLE);
    else
        apply_as(step, rows, op, type);
}

static void run_arithmetic(Step *step, Rows rows) {
    switch (step->expr->op) {
    case '+':
        apply(step, rows, '+');
        break;
    case '-':
        apply(step, rows, '-');
        break;
    case '*':
        apply(step, rows, '*');
        break;
    case '/':
        apply(step, rows, '/');
        break;
    default:
        apply(step, rows, '%');
    }
}

static void run_negate(Step *step, Rows rows) {
    const Value *in = step_run(step->args[0], rows);
    Type type = step->expr->field.type;
    Value minus_one = type_is_big(type)    ? value_of_text(type, text_of("-1"))
                      : type_is_real(type) ? value_double(-1)
                                           : value_long(-1);
    FOR_EACH_ROW (row, rows) {
        step->results[row] =
            value_is_null(in[row])
                ? value_null()
                : value_arithmetic('*', type, in[row], minus_one, step->evaluator->arena);
    }
}

__attribute__((always_inline)) static inline void cut_wall_times(Step *step, Rows rows,
                                                                 int64_t unit) {
    const Value *in = step_run(step->args[0], rows);
    Value *out = step->results;
    FOR_EACH_ROW (row, rows) {
        int64_t wall = zone_wall_time(in[row].zone, in[row].integer);
        /* The very first unit starts before the earliest time that 64 bits can hold. */
        int64_t start = wall < INT64_MIN + unit ? wall : wall - floor_remainder(wall, unit);
        out[row] = value_is_null(in[row]) ? value_null() : value_datetime(start, ZONE_UTC);
    }
}

static void run_wall_clock(Step *step, Rows rows) {
    if (step->expr->index == DAY_MS) /* Dividing by a constant is a multiplication. */
        cut_wall_times(step, rows, DAY_MS);
    else
        cut_wall_times(step, rows, (int64_t)step->expr->index);
}

const Kernel arithmetic_kernel = {run_arithmetic};
const Kernel negate_kernel = {run_negate};
const Kernel wall_clock_kernel = {run_wall_clock};
