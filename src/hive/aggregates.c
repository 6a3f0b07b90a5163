/* Each aggregate as one or more of the engine's folds, and what is computed from their results.
 * All but the two that collect are such that the rule aggregate_groups builds no bag. */
#include "hive/site.h"
#include "stdlib/hive.h"
#include "stdlib/quantiles.h"

enum { SUM_EXTRA_DIGITS = 10, AVERAGE_EXTRA_PLACES = 4 };

static HiveExpr fold_by(const Site *site, const Function *function, HiveExpr value,
                        const HiveType *type) {
    Callee *callee = ARENA_NEW(site->arena, Callee);
    *callee = (Callee){function, function->overloads};
    return site_node(site, (Expr){EXPR_AGGREGATE, .body = value.expr, .callee = callee}, type,
                     HIVE_EXPRS({site->rows}));
}

static HiveExpr fold(const Site *site, const char *name, HiveExpr value, HiveKind kind) {
    return fold_by(site, hive_body_find(name), value, hive_type_of(kind));
}

/* With several arguments, it counts the rows in which none is null. */
HiveExpr hive_bind_count(Site *site) {
    HiveExpr counted = site_constant(site, value_boolean(true), hive_type_of(HIVE_BOOLEAN));
    if (site->count == 0)
        return fold(site, "COUNT_STAR", counted, HIVE_BIGINT);
    if (site->count == 1)
        return fold(site, "COUNT", site->args[0], HIVE_BIGINT);
    for (size_t i = 0; i < site->count; i++)
        site->args[i] = site_call(site, "isnotnull", HIVE_EXPRS(site->args[i]));
    counted = site_call(site, "when", HIVE_EXPRS(site_call(site, "and", site_args(site)), counted));
    return fold(site, "COUNT", counted, HIVE_BIGINT);
}

/* Adds up the digits, and then puts the point back. */
static HiveExpr sum_decimals(const Site *site, int whole_digits) {
    int scale = site->args->type->scale;
    HiveExpr digits = site_apply(site, "digits", hive_type_of(HIVE_BINARY),
                                 HIVE_EXPRS(site->args[0], site_int(site, scale)));
    HiveExpr unit =
        hive_number(site->context, arena_printf(site->arena, "1e-%dbd", scale), site->span);
    const HiveType *type = hive_decimal_type(whole_digits, scale, site->arena);
    return site_apply(
        site, "multiply", type,
        HIVE_EXPRS(fold(site, "sum", digits, HIVE_DECIMAL), unit, site_type(site, type)));
}

HiveExpr hive_bind_sum(Site *site) {
    const HiveType *type = site->args->type;
    if (type->kind == HIVE_DECIMAL)
        return sum_decimals(site, type->precision - type->scale + SUM_EXTRA_DIGITS);
    return fold(site, "SUM", site->args[0], hive_type_is_integer(type) ? HIVE_BIGINT : HIVE_DOUBLE);
}

/* BIGINTs are added up as doubles, which do not wrap. */
HiveExpr hive_bind_average(Site *site) {
    HiveExpr value = site->args[0];
    if (value.type->kind != HIVE_DECIMAL)
        return fold(site, "AVG",
                    value.type->kind == HIVE_BIGINT ? site_convert_to(site, value, HIVE_DOUBLE)
                                                    : value,
                    HIVE_DOUBLE);
    int whole = value.type->precision - value.type->scale;
    int scale = value.type->scale + AVERAGE_EXTRA_PLACES, room = HIVE_PRECISION_MAX - whole;
    const HiveType *type = hive_decimal_type(whole, min_of(scale, room), site->arena);
    return site_apply(site, "divide", type,
                      HIVE_EXPRS(sum_decimals(site, HIVE_PRECISION_MAX),
                                 fold(site, "COUNT", value, HIVE_BIGINT), site_type(site, type)));
}

HiveExpr hive_bind_extreme(Site *site) {
    HiveExpr value = site->args[0];
    if (!hive_type_is_ordered(value.type))
        return site_refuse(site);
    bool minds_nan = type_is_real(value.expr->field.type) && strcmp(site->name, "min") == 0;
    return fold_by(site, hive_body_find(minds_nan ? "min" : site->function->body), value,
                   value.type);
}

HiveExpr hive_bind_variance(Site *site) {
    HiveExpr variance = fold(site, "VAR", site->args[0], HIVE_DOUBLE);
    if (site->function->variant & OF_SAMPLE) {
        HiveExpr count = fold(site, "COUNT", site->args[0], HIVE_BIGINT);
        variance =
            site_call(site, "/",
                      HIVE_EXPRS(site_call(site, "*", HIVE_EXPRS(variance, count)),
                                 site_call(site, "-", HIVE_EXPRS(count, site_int(site, 1)))));
    }
    return site->function->variant & AS_DEVIATION ? site_call(site, "sqrt", HIVE_EXPRS(variance))
                                                  : variance;
}

/* A fold whose result only a body reads is typed as a BINARY, which the engine takes for anything.
 */
HiveExpr hive_bind_moments(Site *site) {
    HiveExpr moments =
        fold(site, "moments", site_call(site, "struct", site_args(site)), HIVE_BINARY);
    return site_apply(site, site->name, hive_type_of(HIVE_DOUBLE), HIVE_EXPRS(moments));
}

static bool are_fractions(const Expr *expr, Arena *arena) {
    Items values = expr->constant.type == TYPE_BAG
                       ? items_column(value_items(expr->constant, arena), 0, arena)
                       : (Items){&expr->constant, 1};
    for (size_t i = 0; i < values.count; i++)
        if (values.at[i].type != TYPE_DOUBLE || !(values.at[i].real >= 0 && values.at[i].real <= 1))
            return false;
    return expr->kind == EXPR_CONSTANT;
}

HiveExpr hive_bind_percentile(Site *site) {
    const HiveType *type = hive_type_of(HIVE_DOUBLE);
    if (site->args[1].type->kind == HIVE_ARRAY)
        type = hive_array_of(type, site->arena);
    HiveExpr fractions = hive_cast(site->context, site->args[1], type, site->span);
    if (!fractions.expr || !are_fractions(fractions.expr, site->arena))
        return site_fail(site, "\"%s\" needs a constant from 0 to 1, or an array of them",
                         site->name);
    HiveExpr numbers = fold_by(site, &gather_numbers, site->args[0], hive_type_of(HIVE_BINARY));
    return site_apply(site, site->name, type, HIVE_EXPRS(numbers, fractions));
}

/* `variant` is whether repeats are left out. */
HiveExpr hive_bind_collect(Site *site) {
    Arena *arena = site->arena;
    HiveExpr value = site->args[0];
    const Expr *all = expr_bag_map(arena, site->span, EXPRS(site->rows),
                                   expr_tuple(arena, site->span, EXPRS(value.expr)));
    const Expr *member = expr_field(arena, expr_bag_element(arena, all), 0);
    HiveExpr list = site_node(
        site,
        (Expr){EXPR_BAG_FILTER,
               .body = expr_logic(arena, EXPR_NOT, expr_logic(arena, EXPR_IS_NULL, member))},
        hive_array_of(value.type, arena), HIVE_EXPRS({all}));
    return site->function->variant ? site_call(site, "array_distinct", HIVE_EXPRS(list)) : list;
}
