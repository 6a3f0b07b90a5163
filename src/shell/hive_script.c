#include "shell/hive_script.h"

#include "hive/parser.h"
#include "hive/variables.h"
#include "shell/hive_statement.h"
#include "shell/report.h"

/* A pass over a script that changes nothing of the session's. */
typedef struct Trial {
    Session *session;
    Environment env;
    Map variables;
    Arena arena;
    Draft draft;
    HiveRun run;
    const char *at; /* The next statement. */
    const Source *source;
} Trial;

static void begin_trial(Trial *trial, Session *session, const Source *source) {
    *trial = (Trial){session, session->env, .at = source->text.bytes, .source = source};
    trial->env.settings = map_copy(&session->env.settings, &trial->arena);
    trial->variables = map_copy(&session->parameters.values, &trial->arena);
    trial->draft = (Draft){&trial->arena, session->hive.draft.catalog, session->hive.draft.is_read,
                           .is_only_checked = true};
    trial->run = (HiveRun){session, &trial->env, &trial->variables, &trial->draft, &trial->arena};
    session->has_bad_syntax = false;
}

static const Source *substitute_next(Trial *trial, Arena *arena) {
    const char *start = trial->at, *end = hive_statement_end(start);
    trial->at = end ? end + 1 : text_end(trial->source->text);
    Span span = {trial->source, (uint32_t)(start - trial->source->text.bytes),
                 (uint32_t)((end ? end : trial->at) - start)};
    return hive_substitute(&(HiveVariables){&trial->variables, &trial->env}, span, arena,
                           &trial->session->err);
}

static bool parse(Session *session, const Source *substituted, HiveStatement *statement) {
    bool ok = substituted &&
              hive_parse_statement(substituted, 0, session->arena, statement, &session->err);
    session->has_bad_syntax |= !ok;
    return ok;
}

static bool try_next(Trial *trial, HiveStatement *statement) {
    Session *session = trial->session;
    *statement = (HiveStatement){0};
    bool ok = parse(session, substitute_next(trial, session->arena), statement) &&
              hive_statement_run(&trial->run, statement);
    if (statement->kind == HIVE_STATEMENT_QUIT)
        trial->at = "";
    return ok;
}

bool hive_script_run(Session *session, const Source *source) {
    HiveStatement *statements = NULL, next;
    size_t count = 0;
    Trial trial;
    bool ok = true;
    for (begin_trial(&trial, session, source); *trial.at && (ok = try_next(&trial, &next));)
        ARENA_APPEND(session->arena, statements, count, next);
    arena_free(&trial.arena);
    session->hive.draft.arena = session->arena;
    HiveRun run = {session, &session->env, &session->parameters.values,
                   session->env.is_rehearsal ? &session->hive.draft : NULL, session->arena};
    for (size_t i = 0; ok && i < count && !session->has_quit; i++) {
        session_read_clock(session);
        ok = *session->cancelled ? error_interrupted(&session->err)
                                 : hive_statement_run(&run, &statements[i]);
    }
    return ok;
}

/* Those about a table that could not be created would only repeat its error. */
static bool follows_from(const Map *broken, const Error *err, Arena *arena) {
    const Span span = err->span;
    if (!span.source || !text_ends_with(text_of(err->message), "does not exist"))
        return false;
    const char *dot = memrchr(span_text(span).bytes, '.', span.length);
    return map_get(
        broken,
        text_of(hive_name_text(
            dot ? text_between(dot + 1, text_end(span_text(span))) : span_text(span), arena)));
}

ExitCode hive_script_check(Session *session, const Source *source) {
    Trial trial;
    Map broken = {0};
    size_t error_count = 0;
    for (begin_trial(&trial, session, source); *trial.at;) {
        HiveStatement statement;
        if (try_next(&trial, &statement))
            continue;
        if (statement.kind == HIVE_STATEMENT_CREATE_TABLE && statement.table.name.text)
            map_put(&broken, text_of(statement.table.name.text), &broken, &trial.arena);
        if (!follows_from(&broken, &session->err, &trial.arena)) {
            report_error(&session->err);
            error_count++;
        }
    }
    arena_free(&trial.arena);
    report_note(NO_SPAN, source->name,
                error_count ? arena_printf(session->arena, "%zu error%s", error_count,
                                           error_count == 1 ? "" : "s")
                            : "syntax OK");
    return !error_count ? EXIT_OK : session->has_bad_syntax ? EXIT_BAD_SYNTAX : EXIT_BAD_SCRIPT;
}

bool hive_script_substitute(Session *session, const Source *source, Buffer *out) {
    Trial trial;
    bool ok = true;
    for (begin_trial(&trial, session, source); ok && *trial.at;) {
        HiveStatement statement;
        const Source *substituted = substitute_next(&trial, session->arena);
        ok = parse(session, substituted, &statement) &&
             (statement.kind != HIVE_STATEMENT_SET || hive_statement_run(&trial.run, &statement));
        if (ok)
            buffer_printf(out, "%s%s", substituted->text.bytes,
                          trial.at[-1] == ';' && !text_ends_with(substituted->text, ";") ? ";"
                                                                                         : "");
    }
    session->parameters.values = map_copy(&trial.variables, session->arena); /* To be masked. */
    arena_free(&trial.arena);
    return ok;
}

bool hive_script_is_complete(const char *text) {
    for (const char *end; (end = hive_statement_end(text));)
        text = end + 1;
    Text rest = text_trim(text_of(hive_skip_blanks(text)));
    return !rest.length || text_is_word(rest, "quit") || text_is_word(rest, "exit") ||
           text_is_word(rest, "help");
}
