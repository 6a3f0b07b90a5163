/* Finds the function that a call names, through DEFINE if need be. */
#include "planner/bind.h"
#include "stdlib/library.h"

AstFunction resolve_define(const Binder *binder, AstFunction function) {
    const Statement *define =
        function.name ? map_get(&binder->defines, text_of(function.name)) : NULL;
    if (!define || !define->function.name)
        return function;
    function.name = define->function.name;
    if (function.option_count == 0) {
        function.options = define->function.options;
        function.option_count = define->function.option_count;
    }
    return function;
}

/* The language that REGISTER ... USING names, by its engine or the engine's class. */
static const char *language_of(const char *engine) {
    static const char *const known[][2] = {{"javascript", "JavaScript"},
                                           {"JsScript", "JavaScript"},
                                           {"ruby", "Ruby"},
                                           {"groovy", "Groovy"}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcasestr(engine, known[i][0]))
            return known[i][1];
    return engine;
}

static void offer_registered(const Binder *binder, Suggestion *suggestion) {
    for (size_t i = 0; i < binder->functions.count; i++)
        suggestion_offer(suggestion, binder->functions.entries[i].key.bytes);
}

static const Expr *fail_not_in_file(Binder *binder, const char *name, Span span,
                                    const Statement *script) {
    Suggestion suggestion = {.wanted = text_of(name)};
    offer_registered(binder, &suggestion);
    bind_fail(binder, span, "\"%s\" gives no function \"%s\"", script->text,
              strrchr(name, '.') + 1);
    suggestion_hint(&suggestion, binder->err);
    return NULL;
}

static const Expr *fail_unknown(Binder *binder, const char *name, Span span) {
    const char *dot = strrchr(name, '.');
    const char *short_name = dot ? dot + 1 : name;
    Suggestion suggestion = {.wanted = text_of(short_name)};
    library_suggest(&suggestion);
    for (size_t i = 0; !dot && i < binder->defines.count; i++)
        suggestion_offer(&suggestion, binder->defines.entries[i].key.bytes);

    const Statement *script = map_get(&binder->scripts, text_between(name, dot ? dot : name));
    bool is_python = script && python_engine(script->function.name);
    if (is_python && dot)
        return fail_not_in_file(binder, name, span, script);
    offer_registered(binder, &suggestion);
    if (script && !is_python && (dot || !suggestion.best[0]))
        bind_fail(binder, span, "\"%s\" is a %s function in \"%s\", which mpig cannot run", name,
                  language_of(script->function.name), script->text);
    else if (dot)
        bind_fail(binder, span, "\"%s\" is a Java class that mpig does not have", name);
    else
        bind_fail(binder, span, "function \"%s\" does not exist", name);
    const char *substitute = suggestion.best[0] ? NULL : library_substitute(short_name);
    if (substitute)
        error_hint(binder->err, "%s may do the same", substitute);
    suggestion_hint(&suggestion, binder->err);
    if (dot || !suggestion.best[0])
        library_hint_ways_out(binder->err);
    return NULL;
}

/* Registered functions come first, then the packages in udf.import.list, as in Pig. */
static const Function *find_function(Binder *binder, AstFunction named) {
    const char *packages = environment_setting(binder->env, "udf.import.list");
    const Function *function = map_get(&binder->functions, text_of(named.name));
    while (!function && packages && *packages) {
        Text package = {packages, strcspn(packages, ":")};
        packages = text_end(package) + (*text_end(package) == ':');
        function = library_find(arena_printf(binder->arena, "%.*s%s%s", TEXT_ARGS(package),
                                             text_ends_with(package, ".") ? "" : ".", named.name));
    }
    if (!function && !(function = library_find(named.name)))
        fail_unknown(binder, named.name, named.span);
    return function;
}

static const Expr *bind_function(Binder *binder, const Function *function, AstFunction named,
                                 ExprList args, Span span) {
    return function_bind(&(Binding){
        function, .options = named.options, .option_count = named.option_count, .args = args.at,
        .arg_count = args.count, .span = span, .arena = binder->arena, .err = binder->err});
}

bool binder_knows_function(Binder *binder, const AstName *name) {
    AstFunction named = resolve_define(binder, (AstFunction){name->text, .span = name->span});
    return find_function(binder, named);
}

const Expr *bind_builtin(Binder *binder, const char *name, ExprList args, Span span) {
    return bind_function(binder, library_find(name), (AstFunction){name, .span = span}, args, span);
}

const Expr *bind_call(Scope *scope, const AstExpr *ast) {
    ExprList args = {0};
    for (size_t i = 0; i < ast->arg_count; i++)
        if (!bind_items(scope, ast->args[i], &args))
            return NULL;
    Binder *binder = scope->binder;
    if (ast->kind == AST_TUPLE)
        return expr_tuple(binder->arena, ast->span, args);
    if (ast->kind == AST_CALL) {
        AstFunction named =
            resolve_define(binder, (AstFunction){ast->name.text, .span = ast->name.span});
        const Function *function = find_function(binder, named);
        return function ? bind_function(binder, function, named, args, ast->span) : NULL;
    }
    if (args.count == 0)
        return expr_constant(binder->arena, ast->span,
                             value_of_items(ast->kind == AST_BAG ? TYPE_BAG : TYPE_MAP, NULL, 0));
    return bind_builtin(binder,
                        ast->kind == AST_BAG   ? "TOBAG"
                        : ast->kind == AST_MAP ? "TOMAP"
                                               : "MATCHES",
                        args, ast->span);
}
