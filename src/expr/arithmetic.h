/* arithmetic.h: Pig's + - * / % on two numbers of one type. Integers wrap, and dividing by zero
 * gives null. With `op` and `type` constant, this compiles to the one operation. */
#pragma once

#include "data/bignum.h"

static inline Value integer_arithmetic(char op, Type type, int64_t a, int64_t b) {
    if ((op == '/' || op == '%') && b == 0)
        return value_null();
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    uint64_t result = op == '+'   ? x + y
                      : op == '-' ? x - y
                      : op == '*' ? x * y
                      : b == -1   ? (op == '/' ? -x : 0) /* The processor traps on MIN / -1. */
                                  : (uint64_t)(op == '/' ? a / b : a % b);
    return type == TYPE_INT ? value_int((int32_t)result) : value_long((int64_t)result);
}

/* A double has more than twice a float's digits, so rounding its result again is exact. */
static inline Value real_arithmetic(char op, Type type, double a, double b) {
    if ((op == '/' || op == '%') && b == 0)
        return value_null();
    double result = op == '+'   ? a + b
                    : op == '-' ? a - b
                    : op == '*' ? a * b
                    : op == '/' ? a / b
                                : fmod(a, b);
    return type == TYPE_FLOAT ? value_float((float)result) : value_double(result);
}

__attribute__((always_inline)) static inline Value value_arithmetic(char op, Type type, Value a,
                                                                    Value b, Arena *arena) {
    if (type_is_integer(type))
        return integer_arithmetic(op, type, a.integer, b.integer);
    if (type_is_real(type))
        return real_arithmetic(op, type, a.real, b.real);
    return bignum_arithmetic(op, a, b, arena);
}
