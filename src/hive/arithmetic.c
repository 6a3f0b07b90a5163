/* The result types of arithmetic, and of the functions on numbers whose result depends on theirs.
 */
#include "data/fixed.h"
#include "hive/site.h"
#include "stdlib/hive.h"

enum { QUOTIENT_SCALE_MIN = 6 };

static const char *body_of(const Site *site) {
    return hive_function_body(site->function, site->arena);
}

/* An integer constant counts only the digits that it has. */
static const HiveType *decimal_type_of(HiveExpr value, Arena *arena) {
    if (!is_constant(value) || !type_is_integer(value.expr->constant.type))
        return hive_as_decimal(value.type, arena);
    int digits = 0;
    for (int64_t rest = value.expr->constant.integer; rest; rest /= 10)
        digits++;
    return hive_decimal_type(digits, 0, arena);
}

/* Wide enough for any result. Past 38 digits, places give way, down to six. */
static const HiveType *decimal_result(char op, const HiveType *a, const HiveType *b, Arena *arena) {
    int whole_a = a->precision - a->scale, whole_b = b->precision - b->scale;
    int whole = op == '*'   ? whole_a + whole_b + 1
                : op == '/' ? whole_a + b->scale
                : op == '%' ? min_of(whole_a, whole_b)
                            : max_of(whole_a, whole_b) + 1;
    int scale = op == '*'   ? a->scale + b->scale
                : op == '/' ? max_of(QUOTIENT_SCALE_MIN, a->scale + b->precision + 1)
                            : max_of(a->scale, b->scale);
    return hive_decimal_type(
        whole, min_of(scale, max_of(HIVE_PRECISION_MAX - whole, QUOTIENT_SCALE_MIN)), arena);
}

/* The engine has no integer narrower than an INT. */
static const HiveType *at_least_int(const HiveType *type) {
    return type->kind < HIVE_INT ? hive_type_of(HIVE_INT) : type;
}

static HiveExpr in_engine(const Site *site, Expr model, const HiveType *type) {
    for (size_t i = 0; i < site->count; i++)
        site->args[i] = site_convert(site, site->args[i], at_least_int(type));
    return site_convert(site, site_node(site, model, at_least_int(type), site_args(site)), type);
}

HiveExpr hive_bind_arithmetic(Site *site) {
    char op = site->name[0];
    HiveExpr a = site->args[0], b = site->args[1];
    const HiveType *type = hive_common_type(a.type, b.type, site->arena);
    if (type->kind != HIVE_DECIMAL)
        return in_engine(site, (Expr){EXPR_ARITHMETIC, .op = op},
                         op == '/' ? hive_type_of(HIVE_DOUBLE) : type);
    type = decimal_result(op, decimal_type_of(a, site->arena), decimal_type_of(b, site->arena),
                          site->arena);
    return site_apply(site, body_of(site), type, HIVE_EXPRS(a, b, site_type(site, type)));
}

/* A bare NULL has become a DOUBLE by now, but is an integer as well. */
static bool takes_integers(const Site *site) {
    for (size_t i = 0; i < site->count; i++) {
        HiveExpr *arg = &site->args[i];
        if (hive_type_is_integer(arg->type))
            continue;
        if (!is_null_constant(*arg))
            return error_set(site->context->err, ERROR_SCRIPT, site->span,
                             "\"%s\" takes integers, not %s", site->name,
                             hive_type_text(arg->type, site->arena));
        *arg = site_constant(site, value_null(), hive_type_of(HIVE_INT));
    }
    return true;
}

HiveExpr hive_bind_divide_integers(Site *site) {
    return takes_integers(site)
               ? in_engine(site, (Expr){EXPR_ARITHMETIC, .op = '/'}, hive_type_of(HIVE_BIGINT))
               : (HiveExpr){0};
}

HiveExpr hive_bind_negative(Site *site) {
    HiveExpr value = site->args[0];
    if (value.type->kind != HIVE_DECIMAL)
        return in_engine(site, (Expr){EXPR_NEGATE}, value.type);
    return site_apply(site, "subtract", value.type,
                      HIVE_EXPRS(site_int(site, 0), value, site_type(site, value.type)));
}

HiveExpr hive_bind_positive(Site *site) {
    return site->args[0];
}

HiveExpr hive_bind_bits(Site *site) {
    if (!takes_integers(site))
        return (HiveExpr){0};
    const HiveType *type = site_unify(site, site_args(site), 1, hive_common_type);
    return site_apply(site, body_of(site), type, site_args(site));
}

HiveExpr hive_bind_complement(Site *site) {
    if (!takes_integers(site))
        return (HiveExpr){0};
    return site_apply(site, "bit_xor", site->args->type,
                      HIVE_EXPRS(site->args[0], site_int(site, -1)));
}

HiveExpr hive_bind_shift(Site *site) {
    return takes_integers(site)
               ? site_apply(site, body_of(site), at_least_int(site->args->type), site_args(site))
               : (HiveExpr){0};
}

/* (a % b + b) % b */
HiveExpr hive_bind_pmod(Site *site) {
    HiveExpr rest = site_call(site, "%", site_args(site)), divisor = site->args[1];
    HiveExpr sum = site_call(
        site, "+", HIVE_EXPRS(site_convert(site, rest, at_least_int(rest.type)), divisor));
    HiveExpr result = site_call(site, "%", HIVE_EXPRS(sum, divisor));
    return hive_type_is_integer(rest.type) ? site_convert(site, result, rest.type) : result;
}

HiveExpr hive_bind_abs(Site *site) {
    const HiveType *type = site->args->type->kind == HIVE_FLOAT ? hive_type_of(HIVE_DOUBLE)
                                                                : at_least_int(site->args->type);
    return site_apply(site, "ABS", type, HIVE_EXPRS(site_convert(site, site->args[0], type)));
}

HiveExpr hive_bind_sign(Site *site) {
    HiveExpr real = site_convert_to(site, site->args[0], HIVE_DOUBLE);
    HiveExpr sign = site_apply(site, "sign", real.type, HIVE_EXPRS(real));
    return site->args->type->kind == HIVE_DECIMAL ? site_convert_to(site, sign, HIVE_INT) : sign;
}

static HiveExpr round_exactly(const Site *site, HiveExpr places, const HiveType *type) {
    return site_apply(site, body_of(site), type,
                      HIVE_EXPRS(site->args[0], places, site_type(site, type)));
}

HiveExpr hive_bind_round(Site *site) {
    HiveExpr value = site->args[0], places = site->count > 1 ? site->args[1] : site_int(site, 0);
    const HiveType *type = value.type;
    if (type->kind > HIVE_DECIMAL)
        return site_apply(site, "ROUND_TO", type,
                          HIVE_EXPRS(value, places, site_int(site, site->function->variant)));
    int count = (int)places.expr->constant.integer;
    if (type->kind == HIVE_DECIMAL) {
        int scale =
            is_constant(places) ? min_of(max_of(count, 0), HIVE_PRECISION_MAX) : type->scale;
        bool may_carry = !is_constant(places) || count < type->scale;
        return round_exactly(
            site, places,
            hive_decimal_type(type->precision - type->scale + may_carry, scale, site->arena));
    }
    if (places.expr->constant.type == TYPE_INT && count >= 0)
        return value;
    return site_convert(
        site, round_exactly(site, places, hive_decimal_type(HIVE_PRECISION_MAX, 0, site->arena)),
        type);
}

/* `variant` is whether it goes up. */
HiveExpr hive_bind_floor(Site *site) {
    HiveExpr value = site->args[0];
    if (value.type->kind == HIVE_DECIMAL)
        return round_exactly(
            site, site_int(site, 0),
            hive_decimal_type(value.type->precision - value.type->scale + 1, 0, site->arena));
    if (!hive_type_is_integer(value.type))
        value = site_apply(site, site->function->variant ? "CEIL" : "FLOOR",
                           hive_type_of(HIVE_DOUBLE), HIVE_EXPRS(value));
    return site_convert_to(site, value, HIVE_BIGINT);
}

HiveExpr hive_bind_random(Site *site) {
    if (site->count && !is_constant(site->args[0]))
        return site_fail(site, "the seed of \"%s\" must be a constant", site->name);
    const char *seed = arena_printf(
        site->arena, "%lld", site->count ? (long long)site->args->expr->constant.integer : 0);
    const Expr *call = function_bind(&(Binding){hive_body_find("RANDOM"), .options = &seed,
                                                .option_count = site->count, .span = site->span,
                                                .arena = site->arena, .err = site->context->err});
    return (HiveExpr){call, hive_type_of(HIVE_DOUBLE)};
}

HiveExpr hive_bind_pi(Site *site) {
    return site_constant(site, value_double(M_PI), hive_type_of(HIVE_DOUBLE));
}

HiveExpr hive_bind_e(Site *site) {
    return site_constant(site, value_double(M_E), hive_type_of(HIVE_DOUBLE));
}
