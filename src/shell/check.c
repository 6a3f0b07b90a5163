/* After a statement fails, those that read its alias cannot be bound. They are still searched for
 * functions and formats that mpig lacks, so that one run lists them all. */
#include "shell/check.h"

#include "shell/report.h"

typedef struct Check {
    Session *session;
    Map broken;   /* The aliases that could not be bound. */
    Map reported; /* Spans. */
    size_t error_count, unchecked_count;
    bool reads_broken; /* The statement in hand does. */
} Check;

static void report(Check *check) {
    const Error *err = &check->session->err;
    Text key = {(const char *)&err->span, sizeof err->span};
    if (map_get(&check->reported, key))
        return;
    map_put(&check->reported, key, check, check->session->arena);
    check->error_count++;
    report_error(err);
}

static void note_unchecked(Check *check, Span span, const char *what) {
    check->unchecked_count++;
    report_note(span, "unchecked", what);
}

static bool is_broken(const Check *check, const AstName *name) {
    return name->text && map_get(&check->broken, text_of(ast_alias_text(name)));
}

static void search_expr(Check *check, const AstExpr *ast) {
    if (!ast)
        return;
    if (ast->kind == AST_CALL && !binder_knows_function(&check->session->binder, &ast->name))
        report(check);
    if (ast->kind == AST_DOT && ast->args[0]->kind == AST_NAME)
        check->reads_broken |= is_broken(check, &ast->args[0]->name);
    for (size_t i = 0; i < ast->arg_count; i++)
        search_expr(check, ast->args[i]);
}

static void search_items(Check *check, AstItems items) {
    for (size_t i = 0; i < items.count; i++)
        search_expr(check, items.at[i].expr);
}

static void search_relation(Check *check, const AstRelation *ast) {
    if (!ast)
        return;
    check->reads_broken |= ast->kind == AST_ALIAS && is_broken(check, &ast->alias);
    if (!binder_can_run(&check->session->binder, ast))
        report(check);
    for (size_t i = 0; i < ast->input_count; i++) {
        search_relation(check, ast->inputs[i].relation);
        search_items(check, ast->inputs[i].keys);
    }
    for (size_t i = 0; i < ast->nested_count; i++) {
        search_relation(check, ast->nested[i].operation);
        search_expr(check, ast->nested[i].expr);
    }
    search_expr(check, ast->expr);
    search_items(check, ast->generate);
}

static void mark(Check *check, const AstName *alias, bool is_sound) {
    if (alias->text)
        map_put(&check->broken, text_of(ast_alias_text(alias)), is_sound ? NULL : check,
                check->session->arena);
    map_put(&check->broken, text_of("@"), is_sound ? NULL : check, check->session->arena);
}

static bool bind_statement(Check *check, const Statement *statement) {
    Session *session = check->session;
    switch (statement->kind) {
    case STATEMENT_STORE:
        return binder_store(&session->binder, statement);
    case STATEMENT_DUMP:
    case STATEMENT_PROFILE:
        return binder_dump(&session->binder, statement);
    case STATEMENT_DESCRIBE: {
        Buffer text = {0};
        bool ok = binder_describe(&session->binder, statement, &text);
        buffer_free(&text);
        return ok;
    }
    default:
        return session_execute(session, statement);
    }
}

/* A loader that has not seen its schema cannot vouch for the names that are used with it. */
static bool note_new_loaders(Check *check, size_t first) {
    const Binder *binder = &check->session->binder;
    bool knows_schemas = true;
    for (size_t i = first; i < binder->loader_count; i++) {
        const Loader *loader = binder->loaders[i];
        if (loader->unchecked)
            note_unchecked(check, loader->spec.span, loader->unchecked);
        knows_schemas &= !loader->unchecked || loader->spec.schema;
    }
    return knows_schemas;
}

static bool check_statement(Session *session, const Statement *statement, void *data) {
    Check *check = data;
    size_t errors_before = check->error_count, first_loader = session->binder.loader_count;
    check->reads_broken = false;
    search_relation(check, statement->relation);
    search_expr(check, statement->condition);
    for (size_t i = 0; i < statement->branch_count; i++)
        search_expr(check, statement->branches[i].condition);

    bool is_sound = check->error_count == errors_before && !check->reads_broken;
    if (is_sound ? !bind_statement(check, statement)
                 : statement->kind == STATEMENT_STORE &&
                       !binder_knows_storer(&session->binder, statement)) {
        error_locate(&session->err, statement->span);
        report(check);
        is_sound = false;
    }
    is_sound &= note_new_loaders(check, first_loader);
    if (statement->kind == STATEMENT_ASSIGN)
        mark(check, &statement->alias, is_sound);
    for (size_t i = 0; i < statement->branch_count; i++)
        mark(check, &statement->branches[i].alias, is_sound);
    return true;
}

ExitCode check_script(Session *session, const Source *source) {
    Check check = {session};
    session->intercept = check_statement;
    session->intercept_data = &check;
    bool is_parsed = session_run(session, source);
    for (size_t i = 0; i < session->parameters.skipped_count; i++)
        note_unchecked(&check, session->parameters.skipped[i],
                       "the command in backticks was not run");
    if (!is_parsed)
        return session_report_failure(session);
    if (check.error_count) {
        report_note(
            NO_SPAN, source->name,
            arena_printf(session->arena,
                         "%zu error%s; names and types were not checked in what depends on %s",
                         check.error_count, check.error_count == 1 ? "" : "s",
                         check.error_count == 1 ? "it" : "them"));
        return EXIT_BAD_SCRIPT;
    }
    report_note(NO_SPAN, source->name,
                check.unchecked_count ? "syntax OK, apart from what is unchecked" : "syntax OK");
    return EXIT_OK;
}
