#include "data/calendar.h"
#include "data/format.h"
#include "expr/function.h"

static void format_list(Buffer *out, const char *opener, const Expr *expr, const char *separator) {
    buffer_add(out, opener);
    for (size_t i = 0; i < expr->arg_count; i++) {
        buffer_add(out, i ? separator : "");
        expr_format(out, expr->args[i]);
        buffer_add(out, expr->orders && expr->orders[i] == KEY_DESCENDING ? " DESC" : "");
    }
    if (expr->body) {
        buffer_add(out, ": ");
        expr_format(out, expr->body);
    }
    buffer_add_char(out, ')');
}

static void format_if(Buffer *out, const Expr *expr) {
    for (size_t i = 0; i < expr->arg_count; i++) {
        buffer_add(out, i == 0 ? "(" : i % 2 ? " ? " : " : ");
        expr_format(out, expr->args[i]);
    }
    buffer_add_char(out, ')');
}

static void format_name(Buffer *out, const Expr *expr) {
    if (expr->field.name)
        buffer_add(out, expr->field.name);
    else
        buffer_printf(out, "$%zu", expr->index);
}

static void format_suffix(Buffer *out, const Expr *expr) {
    if (expr->kind == EXPR_FIELD) {
        buffer_add_char(out, '.');
        format_name(out, expr);
    } else if (expr->kind == EXPR_SPREAD) {
        buffer_printf(out, ".($%zu ..)", expr->index);
    } else if (expr->kind == EXPR_IS_NULL) {
        buffer_add(out, " IS NULL");
    } else {
        buffer_add(out, expr->kind == EXPR_IN ? " IN " : "#");
        value_format_literal(out, expr->constant);
    }
}

void expr_format(Buffer *out, const Expr *expr) {
    static const char *const comparisons[] = {
        [COMPARE_LESS] = " < ",     [COMPARE_EQUAL] = " == ",    [COMPARE_GREATER] = " > ",
        [COMPARE_AT_MOST] = " <= ", [COMPARE_AT_LEAST] = " >= ", [COMPARE_UNEQUAL] = " != ",
    };
    static const char *const openers[EXPR_KIND_COUNT] = {
        [EXPR_NEGATE] = "-(",          [EXPR_NOT] = "NOT (",
        [EXPR_TUPLE] = "TOTUPLE(",     [EXPR_FLATTEN] = "FLATTEN(",
        [EXPR_BAG_FILTER] = "FILTER(", [EXPR_BAG_MAP] = "FOREACH(",
        [EXPR_BAG_SORT] = "ORDER(",    [EXPR_BAG_DISTINCT] = "DISTINCT(",
        [EXPR_BAG_LIMIT] = "LIMIT(",   [EXPR_BAG_CROSS] = "CROSS(",
        [EXPR_SORT_KEY] = "BY (",
    };
    switch (expr->kind) {
    case EXPR_CONSTANT:
        value_format_literal(out, expr->constant);
        break;
    case EXPR_COLUMN:
    case EXPR_SCALAR:
        format_name(out, expr);
        break;
    case EXPR_CAST:
        buffer_add_char(out, '(');
        field_format_type(out, &expr->field);
        buffer_add_char(out, ')');
        expr_format(out, expr->args[0]);
        break;
    case EXPR_ARITHMETIC:
        format_list(out, "(", expr, (char[]){' ', (char)expr->op, ' ', '\0'});
        break;
    case EXPR_COMPARE:
        format_list(out, "(", expr, comparisons[expr->op]);
        break;
    case EXPR_AND:
    case EXPR_OR:
        format_list(out, "(", expr, expr->kind == EXPR_AND ? " AND " : " OR ");
        break;
    case EXPR_IF:
        format_if(out, expr);
        break;
    case EXPR_CALL:
    case EXPR_AGGREGATE:
        buffer_add(out, expr->callee->function->name);
        format_list(out, "(", expr, ", ");
        break;
    case EXPR_WALL_CLOCK:
        buffer_add(out, expr->index == DAY_MS ? "day" : expr->index == HOUR_MS ? "hour" : "minute");
        format_list(out, " of (", expr, "");
        break;
    default:
        if (openers[expr->kind]) {
            format_list(out, openers[expr->kind], expr, ", ");
        } else {
            expr_format(out, expr->args[0]);
            format_suffix(out, expr);
        }
    }
}
