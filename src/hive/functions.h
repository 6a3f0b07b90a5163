/* functions.h: the types and meanings of HiveQL's operators, casts, functions and aggregates.
 * Each call here is given arguments that are already bound, and names in lower case.
 *
 * Operators are functions with these names:
 *   + - * / % div & | ^ ||          of two arguments
 *   negative positive ~ not         of one
 *   = != < <= > >= <=>              "==" is "=", and "<>" is "!="
 *   and or                          of two or more
 *   isnull istrue isfalse           IS NOT NULL, NOT IN, NOT LIKE and so on are "not" around these
 *   like rlike in between           the tested value first; REGEXP is "rlike"
 *   when                            conditions and results in turn, then any ELSE
 *   case                            the tested value, values and results in turn, then any ELSE
 *   []                              an array or map, and the subscript
 * CURRENT_DATE and CURRENT_TIMESTAMP are calls with no arguments, and EXTRACT(year FROM x) is
 * year(x). The same call must give expressions that are expr_equal, for GROUP BY to match them. */
#pragma once

#include "data/hive_type.h"
#include "expr/function.h"

/* `expr` has the type that hive_type_field gives. It is NULL after a failure. */
typedef struct HiveExpr {
    const Expr *expr;
    const HiveType *type;
} HiveExpr;

typedef struct HiveExprs {
    HiveExpr *at;
    size_t count;
} HiveExprs;

typedef struct HiveContext {
    Arena *arena;
    const Environment *env;
    Error *err;
} HiveContext;

static inline const HiveType *hive_array_of(const HiveType *element, Arena *arena) {
    return hive_type_new((HiveType){HIVE_ARRAY, .element = element}, arena);
}

/* Whether a function or an aggregate has this name. If not, the error suggests one. */
bool hive_function_exists(const char *name, Span span, Error *err);
bool hive_is_aggregate(const char *name);

/* A literal such as "-12", "1.5", "2e3", "3y", "4s", "5l", "6d", "7f" or "8.0bd". */
HiveExpr hive_number(const HiveContext *context, const char *text, Span span);

HiveExpr hive_call(const HiveContext *context, const char *name, HiveExprs args, Span span);

/* An aggregate over `rows`, a bag that is never null but may be empty. `args` are written for a
 * body over that bag (see expr/expr.h); count(*) has none. Any DISTINCT has been done. */
HiveExpr hive_aggregate(const HiveContext *context, const char *name, const Expr *rows,
                        HiveExprs args, Span span);

/* As CAST does. `value` itself if it has that type. */
HiveExpr hive_cast(const HiveContext *context, HiveExpr value, const HiveType *to, Span span);

/* The type that holds both, as for the columns of UNION ALL; or NULL, with no error set. */
const HiveType *hive_common_type(const HiveType *a, const HiveType *b, Arena *arena);

/* Converts two values to the one type in which "=" compares them, and so that they are equal
 * exactly when their keys (data/key.h) are. For the keys of a join. */
bool hive_make_comparable(const HiveContext *context, HiveExpr *left, HiveExpr *right, Span span);

/* A real in which -0.0 has become 0.0. Any other value as it is. */
HiveExpr hive_with_one_zero(const HiveContext *context, HiveExpr value);

/* Whether the engine's order of its values is Hive's, which holds unless it has an ARRAY or MAP. */
bool hive_type_is_ordered(const HiveType *type);

/* The text that SELECT prints for a value: a STRING, or a BINARY if the value holds one. */
HiveExpr hive_printed(const HiveContext *context, HiveExpr value, Span span);
