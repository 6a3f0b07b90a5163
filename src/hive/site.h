/* site.h: one call of an operator or a function while it is bound, for the files that do that.
 * Each step gives a HiveExpr, and computes it at once if it reads no row. */
#pragma once

#include "hive/function_table.h"

struct Site {
    const HiveContext *context;
    Arena *arena;
    Span span;
    const char *name; /* As it was written. */
    const HiveFunction *function;
    HiveExpr *args; /* Converted as the function's parameters ask. They may be changed. */
    size_t count;
    const Expr *rows; /* Of an aggregate. */
};

#define HIVE_EXPRS(...)                                                                            \
    ((HiveExprs){(HiveExpr[]){__VA_ARGS__}, COUNT_OF(((HiveExpr[]){__VA_ARGS__}))})

static inline HiveExprs site_args(const Site *site) {
    return (HiveExprs){site->args, site->count};
}

static inline bool is_constant(HiveExpr value) {
    return value.expr->kind == EXPR_CONSTANT;
}

static inline bool is_null_constant(HiveExpr value) {
    return is_constant(value) && value_is_null(value.expr->constant);
}

static inline bool hive_type_is_time(const HiveType *type) {
    return type->kind == HIVE_DATE || type->kind == HIVE_TIMESTAMP;
}

static inline int max_of(int a, int b) {
    return a > b ? a : b;
}

static inline int min_of(int a, int b) {
    return a < b ? a : b;
}

/* site.c: the steps. */

HiveExpr site_fail(const Site *site, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Says that the arguments' types do not suit. */
HiveExpr site_refuse(const Site *site);

/* `model` with `args`, as a value of `type`. */
HiveExpr site_node(const Site *site, Expr model, const HiveType *type, HiveExprs args);

/* A call of a body that is known to take `args`: one of stdlib/hive.h's, or a function of Pig's. */
HiveExpr site_apply(const Site *site, const char *body, const HiveType *type, HiveExprs args);

/* Another of HiveQL's operators or functions. A failed argument fails it too. */
HiveExpr site_call(const Site *site, const char *name, HiveExprs args);

HiveExpr site_constant(const Site *site, Value value, const HiveType *type);
HiveExpr site_int(const Site *site, int number);
HiveExpr site_string(const Site *site, Text text);

/* How a body is told of a type. */
HiveExpr site_type(const Site *site, const HiveType *type);

/* conversions.c */

/* For a pair of types that CAST takes. */
HiveExpr site_convert(const Site *site, HiveExpr value, const HiveType *to);
HiveExpr site_convert_to(const Site *site, HiveExpr value, HiveKind to);

/* Converts every `step`th of `values` to the type that they have in common, and gives that. */
typedef const HiveType *(*TypeMeeting)(const HiveType *a, const HiveType *b, Arena *arena);
const HiveType *site_unify(const Site *site, HiveExprs values, size_t step, TypeMeeting meet);

/* The type in which two are compared, or NULL. */
const HiveType *hive_comparison_type(const HiveType *a, const HiveType *b, Arena *arena);

/* Converts two values for EXPR_COMPARE, but for the two zeros of a real. */
bool site_make_comparable(const Site *site, HiveExpr *a, HiveExpr *b);

/* The DECIMAL that holds every value of an integer or DECIMAL type. */
const HiveType *hive_as_decimal(const HiveType *type, Arena *arena);

/* Cut to 38 digits, at the cost of the whole ones. */
const HiveType *hive_decimal_type(int whole_digits, int scale, Arena *arena);

/* The rest are the `bind` hooks of the table's rows. */

/* arithmetic.c */
HiveExpr hive_bind_arithmetic(Site *site), hive_bind_divide_integers(Site *site),
    hive_bind_negative(Site *site), hive_bind_positive(Site *site), hive_bind_bits(Site *site),
    hive_bind_complement(Site *site), hive_bind_shift(Site *site), hive_bind_pmod(Site *site),
    hive_bind_abs(Site *site), hive_bind_sign(Site *site), hive_bind_round(Site *site),
    hive_bind_floor(Site *site), hive_bind_random(Site *site), hive_bind_pi(Site *site),
    hive_bind_e(Site *site);

/* conditions.c */
HiveExpr hive_bind_compare(Site *site), hive_bind_null_safe_equal(Site *site),
    hive_bind_logic(Site *site), hive_bind_is_not_null(Site *site),
    hive_bind_truth_test(Site *site), hive_bind_in(Site *site), hive_bind_between(Site *site),
    hive_bind_like(Site *site), hive_bind_test(Site *site), hive_bind_when(Site *site),
    hive_bind_case(Site *site), hive_bind_coalesce(Site *site), hive_bind_nullif(Site *site),
    hive_bind_among(Site *site);

/* text_and_dates.c */
HiveExpr hive_bind_concat(Site *site), hive_bind_concat_ws(Site *site), hive_bind_trim(Site *site),
    hive_bind_split(Site *site), hive_bind_printf(Site *site), hive_bind_hex(Site *site),
    hive_bind_hash(Site *site), hive_bind_to_date(Site *site), hive_bind_time_part(Site *site),
    hive_bind_now(Site *site), hive_bind_from_unixtime(Site *site),
    hive_bind_unix_timestamp(Site *site), hive_bind_change_zone(Site *site);

/* collections.c */
HiveExpr hive_bind_array(Site *site), hive_bind_map(Site *site), hive_bind_struct(Site *site),
    hive_bind_named_struct(Site *site), hive_bind_subscript(Site *site), hive_bind_size(Site *site),
    hive_bind_array_contains(Site *site), hive_bind_sort_array(Site *site),
    hive_bind_array_distinct(Site *site), hive_bind_map_keys(Site *site),
    hive_bind_map_values(Site *site);

/* aggregates.c */
HiveExpr hive_bind_count(Site *site), hive_bind_sum(Site *site), hive_bind_average(Site *site),
    hive_bind_extreme(Site *site), hive_bind_variance(Site *site), hive_bind_moments(Site *site),
    hive_bind_percentile(Site *site), hive_bind_collect(Site *site);
