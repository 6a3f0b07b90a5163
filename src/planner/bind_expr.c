/* Gives an expression its type, and adds the casts that Pig's rules imply. */
#include "data/cast.h"
#include "planner/bind.h"

static const Field boolean = {.type = TYPE_BOOLEAN};

const Expr *require_type(Binder *binder, const Expr *expr, Type type, const char *use) {
    if (!expr || expr->field.type == type)
        return expr;
    if (expr->field.type == TYPE_BYTEARRAY || expr->field.type == TYPE_NULL)
        return expr_cast(binder->arena, expr, field_of_type(type));
    return bind_fail(binder, expr->span, "this is %s, so it cannot be %s",
                     field_type_text(&expr->field, binder->arena), use);
}

const Expr *bind_condition(Scope *scope, const AstExpr *ast) {
    return require_type(scope->binder, bind_expr(scope, ast), TYPE_BOOLEAN, "a condition");
}

const Expr *bind_count(Scope *scope, const AstExpr *ast) {
    const Expr *count = bind_expr(scope, ast);
    if (count && count->field.type == TYPE_INT)
        return expr_cast(scope->binder->arena, count, field_of_type(TYPE_LONG));
    return require_type(scope->binder, count, TYPE_LONG, "a number of rows");
}

static bool bind_arguments(Scope *scope, const AstExpr *ast,
                           const Expr *(*bind)(Scope *, const AstExpr *), ExprList *args) {
    for (size_t i = 0; i < ast->arg_count; i++) {
        const Expr *arg = bind(scope, ast->args[i]);
        if (!arg)
            return false;
        expr_list_add(args, arg, scope->binder->arena);
    }
    return true;
}

static bool widen(Binder *binder, Field *common, const Expr *expr, Span span, const char *action) {
    Arena *arena = binder->arena;
    if (common_type(common, &expr->field, common, arena)) {
        common->name = NULL;
        return true;
    }
    bind_fail(binder, span, "cannot %s %s and %s", action, field_type_text(common, arena),
              field_type_text(&expr->field, arena));
    return error_hint(binder->err, "convert one of them, with a cast or a function");
}

static const Expr *compare(Binder *binder, int op, const Expr *a, const Expr *b, Span span) {
    Field common = a->field;
    if (!widen(binder, &common, b, span, "compare"))
        return NULL;
    const Expr *args[] = {expr_cast(binder->arena, a, common), expr_cast(binder->arena, b, common)};
    return expr_new(binder->arena, (Expr){EXPR_COMPARE, span, boolean, args, 2, .op = op});
}

static const Expr *bind_arithmetic(Binder *binder, const AstExpr *ast, ExprList args) {
    Field common = field_of_type(TYPE_NULL);
    for (size_t i = 0; i < args.count; i++) {
        Type type = args.at[i]->field.type;
        if (!type_is_number(type) && type != TYPE_BYTEARRAY && type != TYPE_NULL) {
            bind_fail(binder, args.at[i]->span, "this is %s, so it cannot be used in arithmetic",
                      field_type_text(&args.at[i]->field, binder->arena));
            if (type == TYPE_CHARARRAY)
                error_hint(binder->err, "cast it to a number, or join text with CONCAT");
            return NULL;
        }
        widen(binder, &common, args.at[i], ast->span, "combine");
    }
    if (!type_is_number(common.type))
        common.type = TYPE_DOUBLE;
    for (size_t i = 0; i < args.count; i++)
        args.at[i] = expr_cast(binder->arena, args.at[i], common);
    return expr_new(binder->arena, (Expr){ast->kind == AST_NEGATE ? EXPR_NEGATE : EXPR_ARITHMETIC,
                                          ast->span, common, args.at, args.count, .op = ast->op});
}

/* IN is a chain of OR. Where each link would compare with a constant in one type, it is a set. */
static const Expr *bind_in(Binder *binder, const AstExpr *ast, ExprList args) {
    Arena *arena = binder->arena;
    Value *members = values_alloc(arena, args.count - 1);
    ExprList tests = {0};
    bool is_set = true;
    Buffer scratch = {0};
    for (size_t i = 1; i < args.count; i++) {
        const Expr *test = compare(binder, COMPARE_EQUAL, args.at[0], args.at[i], args.at[i]->span);
        if (!test)
            return NULL;
        expr_list_add(&tests, test, arena);
        const Field *type = &test->args[0]->field;
        is_set = is_set && args.at[i]->kind == EXPR_CONSTANT &&
                 !value_is_null(args.at[i]->constant) &&
                 field_same_type(type, &tests.at[0]->args[0]->field);
        if (is_set)
            members[i - 1] = value_cast(args.at[i]->constant, type, &(Cast){arena, &scratch});
        buffer_free(&scratch);
    }
    if (!is_set)
        return expr_new(arena, (Expr){EXPR_OR, ast->span, boolean, tests.at, tests.count});
    return expr_new(arena, (Expr){EXPR_IN, ast->span, boolean, tests.at[0]->args, 1,
                                  .constant = value_tuple(members, tests.count)});
}

static const Expr *bind_if(Binder *binder, const AstExpr *ast, ExprList args) {
    Arena *arena = binder->arena;
    const Expr *subject = ast->kind == AST_CASE ? args.at[0] : NULL;
    ExprList parts = expr_list_copy((ExprList){args.at + !!subject, args.count - !!subject}, arena);
    if (parts.count % 2 == 0)
        expr_list_add(&parts, expr_null(arena, field_of_type(TYPE_NULL)), arena);
    Field common = field_of_type(TYPE_NULL);
    for (size_t i = 0; i < parts.count; i++) {
        const Expr *part = parts.at[i];
        if (i % 2 == 0 && i + 1 < parts.count)
            parts.at[i] = subject ? compare(binder, COMPARE_EQUAL, subject, part, part->span)
                                  : require_type(binder, part, TYPE_BOOLEAN, "a condition");
        else if (!widen(binder, &common, part, ast->span, "choose between"))
            return NULL;
        if (!parts.at[i])
            return NULL;
    }
    for (size_t i = 0; i < parts.count; i++)
        if (i % 2 || i + 1 == parts.count)
            parts.at[i] = expr_cast(arena, parts.at[i], common);
    common.name = parts.at[1]->field.name; /* Pig names a choice after its first result. */
    return expr_new(arena, (Expr){EXPR_IF, ast->span, common, parts.at, parts.count});
}

static const Expr *bind_cast(Binder *binder, const AstExpr *ast, const Expr *arg) {
    Arena *arena = binder->arena;
    if (!cast_is_allowed(&arg->field, &ast->type)) {
        bind_fail(binder, ast->span, "%s cannot be cast to %s", field_type_text(&arg->field, arena),
                  field_type_text(&ast->type, arena));
        if (ast->type.type == TYPE_DATETIME || arg->field.type == TYPE_DATETIME)
            error_hint(binder->err, "use %s",
                       ast->type.type == TYPE_DATETIME ? "ToDate" : "ToMilliSeconds");
        return NULL;
    }
    Expr model = *expr_cast(arena, arg, ast->type);
    model.field = field_named(ast->type, arg->field.name); /* It may only rename inner fields. */
    model.span = ast->span;
    return expr_new(arena, model);
}

static const Expr *bind_lookup(Binder *binder, const AstExpr *ast, const Expr *arg) {
    const Expr *map = require_type(binder, arg, TYPE_MAP, "followed by \"#\"");
    if (!map)
        return NULL;
    Field field = field_named(schema_field(map->field.inner, 0), NULL);
    if (value_is_null(ast->constant))
        return expr_null(binder->arena, field);
    return expr_new(binder->arena,
                    (Expr){EXPR_LOOKUP, ast->span, field, &map, 1, .constant = ast->constant});
}

static const Expr *bind_operator(Scope *scope, const AstExpr *ast) {
    Binder *binder = scope->binder;
    bool is_logic = ast->kind == AST_AND || ast->kind == AST_OR || ast->kind == AST_NOT;
    ExprList args = {0};
    if (!bind_arguments(scope, ast, is_logic ? bind_condition : bind_expr, &args) || !args.count)
        return NULL;
    switch (ast->kind) {
    case AST_CAST:
        return bind_cast(binder, ast, args.at[0]);
    case AST_LOOKUP:
        return bind_lookup(binder, ast, args.at[0]);
    case AST_NEGATE:
    case AST_ARITHMETIC:
        return bind_arithmetic(binder, ast, args);
    case AST_COMPARE:
        return compare(binder, ast->op, args.at[0], args.at[1], ast->span);
    case AST_IN:
        return bind_in(binder, ast, args);
    case AST_IF:
    case AST_CASE:
        return bind_if(binder, ast, args);
    default: {
        ExprKind kind = ast->kind == AST_AND   ? EXPR_AND
                        : ast->kind == AST_OR  ? EXPR_OR
                        : ast->kind == AST_NOT ? EXPR_NOT
                                               : EXPR_IS_NULL;
        return expr_new(binder->arena, (Expr){kind, ast->span, boolean, args.at, args.count});
    }
    }
}

static const Expr *bind_node(Scope *scope, const AstExpr *ast) {
    switch (ast->kind) {
    case AST_CONSTANT:
        return expr_constant(scope->binder->arena, ast->span, ast->constant);
    case AST_NAME:
    case AST_POSITION:
        return bind_reference(scope, ast);
    case AST_STAR:
    case AST_RANGE:
        return bind_fail(scope->binder, ast->span,
                         "this stands for several fields, but one is needed");
    case AST_DOT:
        return bind_dot(scope, ast);
    case AST_CALL:
    case AST_MATCHES:
    case AST_TUPLE:
    case AST_BAG:
    case AST_MAP:
        return bind_call(scope, ast);
    default:
        return bind_operator(scope, ast);
    }
}

const Expr *bind_expr(Scope *scope, const AstExpr *ast) {
    const Expr *expr = bind_node(scope, ast);
    if (expr && expr->depth > EXPR_DEPTH_MAX)
        return bind_fail(scope->binder, ast->span, "the expression is nested more than %d deep",
                         EXPR_DEPTH_MAX);
    if (expr && expr->size > EXPR_SIZE_MAX)
        return bind_fail(scope->binder, ast->span, "the expression has more than %d parts",
                         EXPR_SIZE_MAX);
    return expr;
}
