/* bind_expression.c: walks an expression. What each call means is in functions.h. */
#include "base/suggest.h"
#include "hive/binding.h"

static const HiveExpr failed;

bool hive_ast_has_aggregate(const HiveAst *ast) {
    for (size_t i = 0; i < ast->args.count; i++)
        if (hive_ast_has_aggregate(ast->args.at[i]))
            return true;
    return ast->kind == HIVE_AST_CALL && hive_is_aggregate(ast->name.text);
}

bool hive_grouping_keys(const HiveContext *context, HiveExprs values, ExprList *keys) {
    Arena *arena = context->arena;
    for (size_t i = 0; i < values.count; i++)
        expr_list_add(keys, hive_with_one_zero(context, values.at[i]).expr, arena);
    /* The key of a bag ignores its order, which an array's text shows. */
    for (size_t i = 0; i < values.count; i++) {
        if (!hive_type_holds(values.at[i].type, HIVE_ARRAY))
            continue;
        HiveExpr text = hive_printed(context, values.at[i], values.at[i].expr->span);
        if (!text.expr)
            return false;
        expr_list_add(keys, text.expr, arena);
    }
    return true;
}

static HiveExpr bind_column(const HiveScope *scope, Term term) {
    if (scope->keyed_by) {
        hive_fail(scope->context, term.span, "\"%s\" is not in %s", term.column->name,
                  scope->keyed_by);
        if (scope->group_rows)
            error_hint(scope->context->err, "group by it, or take an aggregate such as max(%s)",
                       term.column->name);
        return failed;
    }
    Expr located = *term.column->value.expr;
    located.span = term.span;
    return (HiveExpr){expr_new(scope->context->arena, located), term.column->value.type};
}

static HiveExpr bind_name(const HiveScope *scope, Term term) {
    const Term *alias = NULL;
    if (term.ast && term.ast->kind == HIVE_AST_NAME &&
        !terms_find_name(scope, scope->aliases, term.ast->name, &alias))
        return failed;
    if (alias)
        return alias->value;
    if (term.column)
        return bind_column(scope, term);
    scope_fail_to_find(scope, term.ast);
    return failed;
}

static HiveExpr fail_no_field(const HiveContext *context, const HiveType *type, HiveWord name) {
    Suggestion suggestion = {.wanted = text_of(name.text)};
    for (size_t i = 0; i < type->fields.count; i++)
        suggestion_offer(&suggestion, type->fields.at[i].name);
    hive_fail(context, name.span, "%s has no field \"%s\"", hive_type_text(type, context->arena),
              name.text);
    suggestion_hint(&suggestion, context->err);
    if (type->kind == HIVE_MAP)
        error_hint(context->err, "to look up a key, write ['%s']", name.text);
    return failed;
}

/* Of an array of structs, this is the array of that field. */
static HiveExpr bind_field(const HiveContext *context, HiveExpr owner, const HiveAst *dot) {
    Arena *arena = context->arena;
    if (owner.type->kind == HIVE_ARRAY && owner.type->element->kind == HIVE_STRUCT) {
        const Expr *element = expr_field(arena, expr_bag_element(arena, owner.expr), 0);
        HiveExpr field = bind_field(context, (HiveExpr){element, owner.type->element}, dot);
        if (!field.expr)
            return failed;
        const Expr *body = expr_tuple(arena, dot->span, expr_list_of(field.expr, arena));
        return (HiveExpr){expr_bag_map(arena, dot->span, expr_list_of(owner.expr, arena), body),
                          hive_array_of(field.type, arena)};
    }
    HiveColumns fields = owner.type->fields;
    size_t index = hive_columns_find(fields, dot->name.text);
    if (index == fields.count)
        return fail_no_field(context, owner.type, dot->name);
    return (HiveExpr){expr_field(arena, owner.expr, index), fields.at[index].type};
}

static bool bind_arguments(const HiveScope *scope, HiveAsts asts, HiveExprs *args) {
    Arena *arena = scope->context->arena;
    Terms terms = {0};
    for (size_t i = 0; i < asts.count; i++) {
        if (asts.at[i]->kind != HIVE_AST_STAR)
            ARENA_APPEND(arena, terms.at, terms.count, term_of(scope, asts.at[i]));
        else if (!scope_expand_star(scope, asts.at[i], &terms))
            return false;
    }
    *args = (HiveExprs){ARENA_ARRAY(arena, HiveExpr, terms.count), terms.count};
    for (size_t i = 0; i < terms.count; i++)
        if (!(args->at[i] = hive_bind_term(scope, terms.at[i])).expr)
            return false;
    return true;
}

/* The distinct tuples of `args`, which then become the fields of those. */
static const Expr *distinct_rows(const HiveContext *context, const Expr *rows, HiveExprs args,
                                 Span span) {
    Arena *arena = context->arena;
    ExprList keys = {0};
    if (!hive_grouping_keys(context, args, &keys))
        return NULL;
    rows = expr_bag_map(arena, span, expr_list_of(rows, arena), expr_tuple(arena, span, keys));
    rows = expr_unary(arena, EXPR_BAG_DISTINCT, rows, rows->field);
    for (size_t i = 0; i < args.count; i++)
        if (args.at[i].expr->kind != EXPR_CONSTANT)
            args.at[i].expr = expr_field(arena, expr_bag_element(arena, rows), i);
    return rows;
}

static HiveExpr bind_aggregate(const HiveScope *scope, const HiveAst *ast) {
    const HiveContext *context = scope->context;
    if (!scope->group_rows) {
        hive_fail(context, ast->span, "an aggregate cannot be in %s", scope->clause);
        if (strcmp(scope->clause, "WHERE") == 0)
            error_hint(context->err, "HAVING tests the groups");
        return failed;
    }
    if (!ast->args.count) {
        hive_fail(context, ast->span, "%s needs an argument", ast->name.text);
        return failed;
    }
    const HiveAst *first = ast->args.count == 1 ? ast->args.at[0] : NULL;
    bool counts_rows = hive_ast_is_call(ast, "count") && !ast->is_distinct && first &&
                       first->kind == HIVE_AST_STAR && !first->name.text;
    HiveScope row = {context, "another aggregate", scope->columns, scope->names};
    HiveExprs args = {0};
    if (!counts_rows && !bind_arguments(&row, ast->args, &args))
        return failed;
    for (size_t i = 0; i < args.count; i++)
        args.at[i].expr = expr_substitute(args.at[i].expr, scope->row_fields.at, context->arena);
    const Expr *rows = ast->is_distinct ? distinct_rows(context, scope->group_rows, args, ast->span)
                                        : scope->group_rows;
    return rows ? hive_aggregate(context, ast->name.text, rows, args, ast->span) : failed;
}

static HiveExpr bind_call(const HiveScope *scope, const HiveAst *ast) {
    const HiveContext *context = scope->context;
    HiveExprs args;
    if (hive_is_aggregate(ast->name.text))
        return bind_aggregate(scope, ast);
    if (hive_ast_is_explode(ast))
        hive_fail(context, ast->span, "explode must be a whole item of SELECT, or in LATERAL VIEW");
    else if (ast->is_distinct)
        hive_fail(context, ast->span, "%s is no aggregate, so it cannot take DISTINCT",
                  ast->name.text);
    else if (bind_arguments(scope, ast->args, &args))
        return hive_call(context, ast->name.text, args, ast->span);
    return failed;
}

static HiveExpr bind_node(const HiveScope *scope, Term term) {
    const HiveContext *context = scope->context;
    const HiveAst *ast = term.ast;
    if (term.column || ast->kind == HIVE_AST_NAME ||
        (ast->kind == HIVE_AST_DOT && scope_means_table(scope, ast->args.at[0])))
        return bind_name(scope, term);
    if (ast->kind == HIVE_AST_CONSTANT)
        return (HiveExpr){expr_constant(context->arena, ast->span, ast->constant),
                          hive_type_of(value_is_null(ast->constant)         ? HIVE_VOID
                                       : ast->constant.type == TYPE_BOOLEAN ? HIVE_BOOLEAN
                                                                            : HIVE_STRING)};
    if (ast->kind == HIVE_AST_NUMBER)
        return hive_number(context, ast->name.text, ast->span);
    if (ast->kind == HIVE_AST_CALL)
        return bind_call(scope, ast);
    HiveExpr operand = hive_bind_expression(scope, ast->args.at[0]);
    if (!operand.expr)
        return failed;
    return ast->kind == HIVE_AST_CAST ? hive_cast(context, operand, ast->type, ast->span)
                                      : bind_field(context, operand, ast);
}

HiveExpr hive_bind_term(const HiveScope *scope, Term term) {
    const Term *known = NULL;
    if (scope->has_aliases_first && term.ast && term.ast->kind == HIVE_AST_NAME &&
        !terms_find_name(scope, scope->aliases, term.ast->name, &known))
        return failed;
    /* A literal stays itself, even if it is a key, for the functions that need a constant. */
    bool is_literal =
        term.ast && (term.ast->kind == HIVE_AST_CONSTANT || term.ast->kind == HIVE_AST_NUMBER);
    if (known || (!is_literal && (known = scope_find_key(scope, term))))
        return known->value;
    HiveExpr value = bind_node(scope, term);
    if (value.expr && (value.expr->depth > EXPR_DEPTH_MAX || value.expr->size > EXPR_SIZE_MAX)) {
        hive_fail(scope->context, term.span, "this expression is too large");
        return failed;
    }
    return value;
}

HiveExpr hive_bind_expression(const HiveScope *scope, const HiveAst *ast) {
    return hive_bind_term(scope, term_of(scope, ast));
}

const Expr *hive_bind_condition(const HiveScope *scope, const HiveAst *ast) {
    Arena *arena = scope->context->arena;
    HiveExpr condition = hive_bind_expression(scope, ast);
    if (!condition.expr)
        return NULL;
    if (condition.type->kind == HIVE_BOOLEAN || condition.type->kind == HIVE_VOID)
        return expr_cast(arena, condition.expr, field_of_type(TYPE_BOOLEAN));
    hive_fail(scope->context, ast->span, "%s needs a boolean, but this is %s", scope->clause,
              hive_type_text(condition.type, arena));
    return NULL;
}
