#include "hive/site.h"

#include "expr/evaluator.h"
#include "stdlib/hive.h"

HiveExpr site_fail(const Site *site, const char *format, ...) {
    va_list args;
    va_start(args, format);
    error_vset(site->context->err, ERROR_SCRIPT, site->span, format, args);
    va_end(args);
    return (HiveExpr){0};
}

HiveExpr site_refuse(const Site *site) {
    Buffer types = {0};
    for (size_t i = 0; i < site->count; i++) {
        buffer_add(&types, i ? ", " : "");
        hive_type_format(&types, site->args[i].type);
    }
    site_fail(site, "\"%s\" cannot take (%s)", site->name, buffer_finish(&types, site->arena));
    if (!strstr(site->function->parameters, "any") || !site->count)
        error_hint(site->context->err, "it takes (%s)", site->function->parameters);
    return (HiveExpr){0};
}

/* A warning or an error belongs to the rows that reach the expression, if any do. */
static const Expr *computed(const Site *site, const Expr *expr) {
    if (expr->kind == EXPR_CONSTANT || expr->reads_input || expr->reads_scalar ||
        expr->is_volatile || expr->depth > EXPR_DEPTH_MAX)
        return expr;
    Value value;
    if (!expr_evaluate_cleanly(expr, site->context->env, site->arena, &value))
        return expr;
    return expr_new(site->arena, (Expr){EXPR_CONSTANT, expr->span, expr->field, .constant = value});
}

static const Expr **exprs_of(HiveExprs values, Arena *arena) {
    const Expr **exprs = ARENA_ARRAY(arena, const Expr *, values.count);
    for (size_t i = 0; i < values.count; i++)
        exprs[i] = values.at[i].expr;
    return exprs;
}

static HiveExpr typed(const Site *site, Expr model, const HiveType *type) {
    model.span = site->span;
    model.field = hive_type_field(type, site->arena);
    return (HiveExpr){computed(site, expr_new(site->arena, model)), type};
}

HiveExpr site_node(const Site *site, Expr model, const HiveType *type, HiveExprs args) {
    model.args = exprs_of(args, site->arena);
    model.arg_count = args.count;
    return typed(site, model, type);
}

HiveExpr site_apply(const Site *site, const char *body, const HiveType *type, HiveExprs args) {
    const Expr *call = function_bind(&(Binding){
        hive_body_find(body), .args = exprs_of(args, site->arena), .arg_count = args.count,
        .span = site->span, .arena = site->arena, .err = site->context->err});
    return call ? typed(site, *call, type) : (HiveExpr){0};
}

HiveExpr site_call(const Site *site, const char *name, HiveExprs args) {
    for (size_t i = 0; i < args.count; i++)
        if (!args.at[i].expr)
            return args.at[i];
    return hive_aggregate(site->context, name, site->rows, args, site->span);
}

HiveExpr site_constant(const Site *site, Value value, const HiveType *type) {
    return typed(site, (Expr){EXPR_CONSTANT, .constant = value}, type);
}

HiveExpr site_int(const Site *site, int number) {
    return site_constant(site, value_int(number), hive_type_of(HIVE_INT));
}

HiveExpr site_string(const Site *site, Text text) {
    return site_constant(site, value_chararray(text), hive_type_of(HIVE_STRING));
}

HiveExpr site_type(const Site *site, const HiveType *type) {
    return site_string(
        site, text_of(hive_type_text(hive_type_without_void(type, site->arena), site->arena)));
}
