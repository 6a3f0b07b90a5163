/* Comparisons, logic and choices. Where it can, a test stays one of the engine's own on the column
 * as it was loaded, so that a loader can pass it on to its server. */
#include "data/hive_value.h"
#include "hive/site.h"
#include "stdlib/hive.h"

static HiveExpr test(const Site *site, Expr model, HiveExprs args) {
    return site_node(site, model, hive_type_of(HIVE_BOOLEAN), args);
}

static HiveExpr test_by(const Site *site, const char *body, HiveExprs args) {
    return site_apply(site, body, hive_type_of(HIVE_BOOLEAN), args);
}

static HiveExpr truth(const Site *site, Value value) {
    return site_constant(site, value, hive_type_of(HIVE_BOOLEAN));
}

static HiveExpr junction(const Site *site, ExprKind kind, HiveExprs tests) {
    return tests.count == 1 ? tests.at[0] : test(site, (Expr){kind}, tests);
}

static bool is_real_zero(HiveExpr value) {
    return is_constant(value) && type_is_real(value.expr->constant.type) &&
           value.expr->constant.real == 0;
}

static Value zero_like(Value real, double sign) {
    real.real = copysign(0, sign);
    return real;
}

static HiveExpr among_constants(const Site *site, HiveExpr subject, Value *members, size_t count) {
    return test(site, (Expr){EXPR_IN, .constant = value_tuple(members, count)},
                HIVE_EXPRS(subject));
}

/* The engine puts -0.0 just below 0.0, so the bound is whichever keeps both on one side. */
static HiveExpr compare_with_zero(const Site *site, int op, HiveExpr subject, HiveExpr zero) {
    Value *zeros = values_alloc(site->arena, 2);
    zeros[0] = zero_like(zero.expr->constant, -1);
    zeros[1] = zero_like(zero.expr->constant, 1);
    if (op == COMPARE_EQUAL || op == COMPARE_UNEQUAL) {
        HiveExpr is_zero = among_constants(site, subject, zeros, 2);
        return op == COMPARE_EQUAL ? is_zero : test(site, (Expr){EXPR_NOT}, HIVE_EXPRS(is_zero));
    }
    Value bound = zeros[op == COMPARE_GREATER || op == COMPARE_AT_MOST];
    return test(site, (Expr){EXPR_COMPARE, .op = op},
                HIVE_EXPRS(subject, site_constant(site, bound, zero.type)));
}

/* If `bound` is a constant such as '2024-01-31 23:59:59.999999', cuts it to the millisecond. */
static bool cut_fine_time(const Site *site, HiveExpr *bound) {
    const Expr *expr = bound->expr;
    if (bound->type->kind != HIVE_TIMESTAMP || expr->kind != EXPR_CALL ||
        expr->callee->function != hive_body_find("cast"))
        return false;
    Text text = expr_constant_text(expr->args[0]);
    Cast cast = {site->arena, .zone = site->context->env->zone};
    Value time = text.bytes ? hive_value_parse(text, bound->type, &cast) : value_null();
    if (cast.lost_digits)
        *bound = site_constant(site, time, bound->type);
    return cast.lost_digits;
}

static HiveExpr compare(const Site *site, int op, HiveExpr a, HiveExpr b) {
    if (!site_make_comparable(site, &a, &b))
        return (HiveExpr){0};
    bool is_symmetric = op == COMPARE_EQUAL || op == COMPARE_UNEQUAL;
    if (!is_symmetric && cut_fine_time(site, &b))
        op = op & COMPARE_LESS ? COMPARE_AT_MOST : COMPARE_GREATER;
    else if (!is_symmetric && cut_fine_time(site, &a))
        op = op & COMPARE_LESS ? COMPARE_LESS : COMPARE_AT_LEAST;
    if (is_real_zero(b))
        return compare_with_zero(site, op, a, b);
    if (is_real_zero(a))
        return compare_with_zero(site, is_symmetric ? op : op ^ COMPARE_UNEQUAL, b, a);
    if (!is_constant(a) && !is_constant(b)) {
        a = hive_with_one_zero(site->context, a);
        b = hive_with_one_zero(site->context, b);
    }
    return test(site, (Expr){EXPR_COMPARE, .op = op}, HIVE_EXPRS(a, b));
}

HiveExpr hive_bind_compare(Site *site) {
    return compare(site, site->function->variant, site->args[0], site->args[1]);
}

HiveExpr hive_bind_logic(Site *site) {
    return test(site, (Expr){(ExprKind)site->function->variant}, site_args(site));
}

HiveExpr hive_bind_test(Site *site) {
    return test_by(site, hive_function_body(site->function, site->arena), site_args(site));
}

HiveExpr hive_bind_is_not_null(Site *site) {
    return site_call(site, "not", HIVE_EXPRS(site_call(site, "isnull", site_args(site))));
}

HiveExpr hive_bind_null_safe_equal(Site *site) {
    bool is_mirrored = is_constant(site->args[0]);
    HiveExpr a = site->args[is_mirrored], b = site->args[!is_mirrored];
    if (is_null_constant(b))
        return site_call(site, "isnull", HIVE_EXPRS(a));
    if (!site_make_comparable(site, &a, &b))
        return (HiveExpr){0};
    if (is_constant(b) && !is_null_constant(b) && !a.expr->is_volatile)
        return junction(site, EXPR_AND,
                        HIVE_EXPRS(compare(site, COMPARE_EQUAL, a, b),
                                   site_call(site, "isnotnull", HIVE_EXPRS(a))));
    return test_by(
        site, "null_safe_equal",
        HIVE_EXPRS(hive_with_one_zero(site->context, a), hive_with_one_zero(site->context, b)));
}

HiveExpr hive_bind_truth_test(Site *site) {
    return site_call(
        site, "<=>",
        HIVE_EXPRS(site->args[0], truth(site, value_boolean(site->function->variant))));
}

/* Constants that are compared with one form of the subject. */
typedef struct ConstantSet {
    HiveExpr subject;
    Value *members;
    size_t count;
} ConstantSet;

static bool join_set(const Site *site, ConstantSet *set, HiveExpr subject, HiveExpr member) {
    if (!is_constant(member) || is_null_constant(member) ||
        (set->count && set->subject.type->kind != subject.type->kind))
        return false;
    Value value = member.expr->constant;
    set->subject = subject;
    ARENA_APPEND(site->arena, set->members, set->count, value);
    if (is_real_zero(member))
        ARENA_APPEND(site->arena, set->members, set->count,
                     zero_like(value, signbit(value.real) ? 1 : -1));
    return true;
}

/* Each member is compared as by "=", except that a string is compared with numbers as strings. */
HiveExpr hive_bind_in(Site *site) {
    ConstantSet set = {0};
    HiveExprs tests = {0};
    for (size_t i = 1; i < site->count; i++) {
        HiveExpr subject = site->args[0], member = site->args[i];
        if (hive_type_is_string(subject.type) && hive_type_is_number(member.type))
            member = site_convert_to(site, member, HIVE_STRING);
        if (!site_make_comparable(site, &subject, &member))
            return (HiveExpr){0};
        if (hive_type_is_nested(subject.type) || !join_set(site, &set, subject, member))
            ARENA_APPEND(site->arena, tests.at, tests.count,
                         compare(site, COMPARE_EQUAL, subject, member));
    }
    if (set.count)
        ARENA_APPEND(site->arena, tests.at, tests.count,
                     among_constants(site, set.subject, set.members, set.count));
    return junction(site, EXPR_OR, tests);
}

HiveExpr hive_bind_between(Site *site) {
    const HiveExpr *args = site->args;
    if (args->expr->is_volatile)
        return site_unify(site, site_args(site), 1, hive_comparison_type) ? hive_bind_test(site)
                                                                          : (HiveExpr){0};
    HiveExpr low = compare(site, COMPARE_AT_LEAST, args[0], args[1]);
    HiveExpr high = low.expr ? compare(site, COMPARE_AT_MOST, args[0], args[2]) : low;
    return site_call(site, "and", HIVE_EXPRS(low, high));
}

/* The start of a pattern that stands only for itself. */
static Text plain_start(Text pattern) {
    Text plain = {pattern.bytes, 0};
    while (plain.length < pattern.length && !memchr("%_\\", pattern.bytes[plain.length], 3))
        plain.length++;
    return plain;
}

HiveExpr hive_bind_like(Site *site) {
    HiveExpr subject = site->args[0];
    if (!is_constant(site->args[1]) || is_null_constant(site->args[1]))
        return hive_bind_test(site);
    Text pattern = value_text(site->args[1].expr->constant);
    bool is_open = text_starts_with(pattern, "%");
    Text plain = plain_start(text_from(pattern, is_open));
    Text rest = text_from(pattern, is_open + plain.length);
    HiveExprs operands = HIVE_EXPRS(subject, site_string(site, plain));
    if (!rest.length)
        return is_open ? test_by(site, "ENDSWITH", operands) : site_call(site, "=", operands);
    if (text_is(rest, "%"))
        return test_by(site, is_open ? "contains" : "STARTSWITH", operands);
    if (is_open || !plain.length || subject.expr->kind != EXPR_COLUMN)
        return hive_bind_test(site);
    return junction(site, EXPR_AND,
                    HIVE_EXPRS(test_by(site, "STARTSWITH", operands), hive_bind_test(site)));
}

/* For tests and results in turn. Adds the last result if that was left out, and gives their type.
 */
static const HiveType *unify_results(const Site *site, HiveExprs *parts) {
    HiveExprs results = {0},
              whole = {ARENA_ARRAY(site->arena, HiveExpr, parts->count | 1), parts->count | 1};
    whole.at[whole.count - 1] = site_constant(site, value_null(), hive_type_of(HIVE_VOID));
    memcpy(whole.at, parts->at, parts->count * sizeof(HiveExpr));
    for (size_t i = 1; i <= whole.count; i += 2)
        ARENA_APPEND(site->arena, results.at, results.count,
                     whole.at[size_min(i, whole.count - 1)]);
    const HiveType *type = site_unify(site, results, 1, hive_common_type);
    for (size_t i = 1; i <= whole.count; i += 2)
        whole.at[size_min(i, whole.count - 1)] = results.at[i / 2];
    *parts = whole;
    return type;
}

static HiveExpr choose(const Site *site, HiveExprs parts) {
    const HiveType *type = unify_results(site, &parts);
    return type ? site_node(site, (Expr){EXPR_IF, .op = true}, type, parts) : (HiveExpr){0};
}

HiveExpr hive_bind_when(Site *site) {
    for (size_t i = 0; i + 1 < site->count; i += 2) {
        HiveExpr *condition = &site->args[i];
        if (condition->type->kind > HIVE_BOOLEAN) {
            site->span = condition->expr->span;
            return site_fail(site, "this is %s, so it cannot be a condition",
                             hive_type_text(condition->type, site->arena));
        }
        *condition = site_convert_to(site, *condition, HIVE_BOOLEAN);
    }
    return choose(site, site_args(site));
}

static HiveExpr choose_by_random_subject(const Site *site, HiveExprs parts) {
    const HiveType *type = unify_results(site, &parts);
    HiveExpr *args = ARENA_ARRAY(site->arena, HiveExpr, parts.count + 2);
    args[0] = site->args[0];
    memcpy(args + 2, parts.at, parts.count * sizeof(HiveExpr));
    if (!type || !site_unify(site, (HiveExprs){args, parts.count}, 2, hive_comparison_type))
        return (HiveExpr){0};
    args[1] = args[0];
    return site_apply(site, "case", type, (HiveExprs){args + 1, parts.count + 1});
}

HiveExpr hive_bind_case(Site *site) {
    HiveExprs parts = {site->args + 1, site->count - 1};
    if (site->args->expr->is_volatile)
        return choose_by_random_subject(site, parts);
    for (size_t i = 0; i + 1 < parts.count; i += 2)
        if (!(parts.at[i] = compare(site, COMPARE_EQUAL, site->args[0], parts.at[i])).expr)
            return parts.at[i];
    return choose(site, parts);
}

/* A choice computes a later value only where it is needed, but mentions each earlier one twice. */
HiveExpr hive_bind_coalesce(Site *site) {
    const HiveType *type = site_unify(site, site_args(site), 1, hive_common_type);
    if (!type || site->count == 1)
        return type ? site->args[0] : (HiveExpr){0};
    HiveExprs parts = {0};
    bool is_costly = false, is_volatile = false;
    for (size_t i = 0; i + 1 < site->count; i++) {
        HiveExpr value = site->args[i];
        is_costly |= site->args[i + 1].expr->arg_count > 0;
        is_volatile |= value.expr->is_volatile;
        ARENA_APPEND(site->arena, parts.at, parts.count,
                     site_call(site, "isnotnull", HIVE_EXPRS(value)));
        ARENA_APPEND(site->arena, parts.at, parts.count, value);
    }
    ARENA_APPEND(site->arena, parts.at, parts.count, site->args[site->count - 1]);
    return is_costly && !is_volatile ? choose(site, parts)
                                     : site_apply(site, "coalesce", type, site_args(site));
}

HiveExpr hive_bind_nullif(Site *site) {
    HiveExpr value = site->args[0];
    return site_call(site, "if",
                     HIVE_EXPRS(compare(site, COMPARE_EQUAL, value, site->args[1]),
                                site_constant(site, value_null(), value.type), value));
}

/* `variant` is whether it gives a position, rather than one of the values. */
HiveExpr hive_bind_among(Site *site) {
    const HiveType *type = site_unify(site, site_args(site), 1, hive_comparison_type);
    if (!type)
        return (HiveExpr){0};
    return site_apply(site, site->name, site->function->variant ? hive_type_of(HIVE_INT) : type,
                      site_args(site));
}
