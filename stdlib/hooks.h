/* hooks.h: help for writing the `bind` and `simplify` hooks of a function. */
#pragma once

#include "stdlib/library.h"

/* Fails unless DEFINE gave from `least` to `most` arguments. */
bool binding_expect_options(Binding *binding, size_t least, size_t most);

/* Reads argument `index` of DEFINE, which must be at least `least`. */
bool binding_integer_option(Binding *binding, size_t index, int64_t least, int64_t *number);

/* Likewise, a number from 0 to 1. */
bool binding_fraction_option(Binding *binding, size_t index, double *fraction);

/* Argument `index` of DEFINE, or `absent`. */
static inline Text binding_option(const Binding *binding, size_t index, const char *absent) {
    return text_of(index < binding->option_count ? binding->options[index] : absent);
}

/* The text of a constant. `bytes` is NULL for any other expression. */
static inline Text expr_constant_text(const Expr *expr) {
    bool is_text = expr->kind == EXPR_CONSTANT && type_is_text(expr->constant.type);
    return is_text ? value_text(expr->constant) : (Text){0};
}

static inline bool expr_calls(const Expr *expr, FunctionBody body) {
    return expr->kind == EXPR_CALL && expr->callee->overload->body == body;
}

/* A call of a function that is known to take these arguments, with the span and name of `place`. */
const Expr *expr_call(const Function *function, ExprList args, const Expr *place, Arena *arena);

#define EXPRS(...)                                                                                 \
    ((ExprList){(const Expr *[]){__VA_ARGS__}, COUNT_OF(((const Expr *[]){__VA_ARGS__}))})
