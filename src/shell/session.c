#include "shell/session.h"

#include "base/aftermath.h"
#include "base/file.h"
#include "shell/commands/commands.h"
#include "shell/help.h"
#include "shell/hive_script.h"
#include "shell/inspect.h"
#include "shell/on_cluster.h"
#include "shell/profile/profiling.h"
#include "shell/replay.h"
#include "shell/report.h"
#include "shell/segment.h"
#include "shell/settings.h"

#include <stdlib.h>
#include <time.h>

enum { SCRIPT_DEPTH_MAX = 64 };

static Binder new_binder(Session *session) {
    return (Binder){session->arena,          &session->env,
                    &session->err,           session->options->action == ACTION_CHECK,
                    segment_end_before_load, session,
                    &session->python};
}

static bool read_bootup(Session *session) {
    const char *path = environment_setting(&session->env, "pig.load.default.statements");
    const char *home = variable_get("HOME");
    if (!path && home)
        path = arena_printf(session->arena, "%s/.pigbootup", home);
    bool exists = false;
    if (path && !session->options->commands && !session->options->is_hive &&
        !file_find(path, &exists, &session->err))
        return false;
    return !exists || (session->bootup = source_read(path, session->arena, &session->err));
}

bool session_open(Session *session, const Options *options, atomic_bool *cancelled, Arena *arena) {
    *session = (Session){
        arena, options, cancelled, options->env,
        .parameters = {.arena = arena, .skips_commands = options->action == ACTION_CHECK}};
    key_text_is_in_byte_order = options->is_hive;
    session->journal = journal_in_use();
    session->spark.options = &options->spark;
    if (session->journal && !options->location)
        session->run_elsewhere = on_cluster_run;
    session->parser.parameters = &session->parameters;
    session->python.cancelled = cancelled;
    session->rehearsal = (Rehearsal){arena, &session->env};
    session->binder = new_binder(session);
    return settings_prepare(&session->env, &session->err) && read_bootup(session) &&
           options_read_parameters(options, &session->parameters, &session->err);
}

void session_close(Session *session) {
    spark_stop(&session->spark);
    rehearsal_close(&session->rehearsal);
    python_close(&session->python);
    if (session->pool)
        pool_free(session->pool);
}

bool session_parse(Session *session, const Source *substituted, Script *script) {
    session->parser.env = &session->env;
    session->parser.import_path = environment_setting(&session->env, IMPORT_PATH_KEY);
    session->has_bad_syntax =
        !substituted || !parser_parse(&session->parser, substituted, script, &session->err);
    return !session->has_bad_syntax;
}

static bool run_statements(Session *session, const Source *source) {
    Script script;
    if (!session_parse(session, parameters_substitute(&session->parameters, source, &session->err),
                       &script))
        return false;
    for (const Statement *statement = script.statements;
         statement < script.statements + script.count && !session->has_quit; statement++) {
        if (*session->cancelled)
            return error_interrupted(&session->err);
        if (!(session->intercept ? session->intercept(session, statement, session->intercept_data)
                                 : session_execute(session, statement)))
            return error_locate(&session->err, statement->span);
    }
    return true;
}

/* The options of run and exec add parameters for that script alone. */
static const Source *read_called_script(Session *session, const Statement *statement) {
    Error *err = &session->err;
    size_t last = statement->word_count - 1, at = 1;
    for (; at + 1 < last; at += 2) {
        const char *option = statement->words[at], *value = statement->words[at + 1];
        bool is_file = strcmp(option, "-param_file") == 0 || strcmp(option, "-m") == 0;
        if (!is_file && strcmp(option, "-param") != 0 && strcmp(option, "-p") != 0)
            break;
        if ((is_file &&
             !(value = parameters_locate_file(&session->parameters, value, &session->env, err))) ||
            !(is_file ? parameters_read_file : parameters_assign)(&session->parameters, value, err))
            return NULL;
    }
    const char *path;
    if (at != last)
        error_set(err, ERROR_SCRIPT, statement->span,
                  "%s takes [-param NAME=VALUE] [-param_file FILE] SCRIPT", statement->words[0]);
    else if (session->script_depth == SCRIPT_DEPTH_MAX)
        error_set(err, ERROR_SCRIPT, statement->span, "scripts call each other more than %d deep",
                  SCRIPT_DEPTH_MAX);
    else if ((path = parameters_locate_file(&session->parameters, statement->words[last],
                                            &session->env, err)))
        return source_read(path, session->arena, err);
    return NULL;
}

static bool call_script(Session *session, const Statement *statement) {
    Map outer = session->parameters.values;
    session->parameters.values = map_copy(&outer, session->arena);
    const Source *source = read_called_script(session, statement);
    session->script_depth++;
    bool ok = source && run_statements(session, source);
    session->script_depth--;
    session->parameters.values = outer;
    return ok;
}

/* Unlike run, it has aliases and macros of its own, and commits its STOREs. */
static bool exec_script(Session *session, const Statement *statement) {
    if (!segment_end(session))
        return false;
    if (statement->word_count == 1)
        return true;
    Binder binder = session->binder;
    ParserState parser = session->parser;
    size_t declaration_count = session->declaration_count;
    session->binder = new_binder(session);
    session->parser = (ParserState){&session->parameters};
    bool ok = call_script(session, statement) && segment_end(session);
    session->binder = binder;
    session->parser = parser;
    session->declaration_count = declaration_count;
    session->has_quit = false;
    return ok;
}

static bool inspect_relation(Session *session, const Statement *statement) {
    PlanNode *node = binder_dump(&session->binder, statement);
    return node && inspect_stores(session, statement, &node, 1);
}

typedef struct Stores {
    PlanNode **at;
    size_t count;
} Stores;

/* Of a script that is inspected, only what names things is carried out. */
static bool gather_statement(Session *session, const Statement *statement, void *data) {
    Stores *stores = data;
    StatementKind kind = statement->kind;
    if (kind == STATEMENT_STORE) {
        PlanNode *node = binder_store(&session->binder, statement);
        if (node)
            ARENA_APPEND(session->arena, stores->at, stores->count, node);
        return node != NULL;
    }
    bool has_effect = kind == STATEMENT_COMMAND || kind == STATEMENT_DUMP ||
                      kind == STATEMENT_PROFILE || kind == STATEMENT_DESCRIBE ||
                      kind == STATEMENT_EXPLAIN || kind == STATEMENT_ILLUSTRATE;
    return has_effect || session_execute(session, statement);
}

/* EXPLAIN or ILLUSTRATE. With -script it is of that script's STOREs, or of the relation of it that
 * is named. */
static bool inspect(Session *session, const Statement *statement) {
    Statement call = {.span = statement->span};
    const char *script = NULL;
    ARENA_APPEND(session->arena, call.words, call.word_count,
                 statement->kind == STATEMENT_EXPLAIN ? "EXPLAIN" : "ILLUSTRATE");
    for (size_t i = 0; i + 1 < statement->word_count; i++) {
        const char *option = statement->words[i];
        if (strcasecmp(option, "-script") == 0) {
            script = statement->words[++i];
        } else if (strncasecmp(option, "-param", strlen("-param")) == 0) {
            ARENA_APPEND(session->arena, call.words, call.word_count, option);
            ARENA_APPEND(session->arena, call.words, call.word_count, statement->words[++i]);
        }
    }
    if (!script)
        return inspect_relation(session, statement);
    ARENA_APPEND(session->arena, call.words, call.word_count, script);
    const char *alias = statement->relation->alias.text;
    bool is_of_stores = alias && strcmp(alias, "@") == 0;
    Stores stores = {0};
    Session outer = *session;
    session->binder = new_binder(session);
    session->parser = (ParserState){&session->parameters};
    session->intercept = gather_statement;
    session->intercept_data = &stores;
    bool ok = call_script(session, &call) &&
              (is_of_stores ? inspect_stores(session, statement, stores.at, stores.count)
                            : inspect_relation(session, statement));
    session->binder = outer.binder;
    session->parser = outer.parser;
    session->declaration_count = outer.declaration_count;
    session->intercept = outer.intercept;
    session->intercept_data = outer.intercept_data;
    return ok;
}

static bool quit(Session *session, const Statement *statement) {
    session->has_quit = true;
    return true;
}

static bool list_aliases(Session *session, const Statement *statement) {
    Buffer text = {0};
    buffer_add(&text, "aliases: [");
    for (size_t i = 0; i < session->binder.aliases.count; i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", session->binder.aliases.entries[i].key.bytes);
    buffer_add(&text, "]\n");
    return report_output(&text, &session->err);
}

/* As in Grunt, "-n" leaves out the numbers. */
static bool list_history(Session *session, const Statement *statement) {
    bool has_numbers = statement->word_count == 1;
    if (!has_numbers && (statement->word_count > 2 || strcmp(statement->words[1], "-n") != 0))
        return error_set(&session->err, ERROR_SCRIPT, statement->span, "history takes only -n");
    Buffer text = {0};
    for (size_t i = 0; i < session->declaration_count; i++) {
        if (has_numbers)
            buffer_printf(&text, "%-3zu ", i + 1);
        buffer_printf(&text, "%.*s;\n", TEXT_ARGS(span_text(session->declarations[i])));
    }
    return report_output(&text, &session->err);
}

static bool help(Session *session, const Statement *statement) {
    Buffer text = {0};
    return help_add(&text, statement->word_count > 1 ? statement->words[1] : NULL, &session->err) &&
           pager_show(&text, session->is_interactive, session->cancelled, &session->err);
}

static bool run_command(Session *session, const Statement *statement) {
    static const struct {
        const char *word;
        bool (*run)(Session *session, const Statement *statement);
    } own[] = {{"run", call_script}, {"exec", exec_script},     {"quit", quit},
               {"help", help},       {"aliases", list_aliases}, {"history", list_history}};
    const char *word = statement->words[0];
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (strcmp(word, own[i].word) == 0)
            return own[i].run(session, statement);
    if (!command_is_known(word))
        return error_set(&session->err, ERROR_SCRIPT, statement->span, "mpig has no command \"%s\"",
                         word);
    if (session->binder.is_only_checked)
        return command_check(statement, &session->err);
    if (!segment_end(session))
        return false;
    if (session->env.is_rehearsal)
        return rehearsal_command(&session->rehearsal, statement, &session->err);
    Fact effect = {.err = &session->err};
    return fact_end(&effect,
                    fact_begin(&effect) && command_run(statement, &session->env, &session->err));
}

static bool set(Session *session, const Statement *statement) {
    if (statement->word_count == 2)
        return settings_set(&session->env, statement->words[0], statement->words[1], session->arena,
                            &session->err);
    Buffer text = {0};
    const Map *settings = &session->env.settings;
    for (const MapEntry *entry = settings->entries; entry < settings->entries + settings->count;
         entry++)
        if (statement->word_count == 0 || text_is(entry->key, statement->words[0]))
            buffer_printf(&text, "%s=%s\n", entry->key.bytes, (const char *)entry->value);
    return report_output(&text, &session->err);
}

static bool describe(Session *session, const Statement *statement) {
    Buffer text = {0};
    return binder_describe(&session->binder, statement, &text) &&
           report_output(&text, &session->err);
}

static bool declare(Session *session, const Statement *statement) {
    if (!binder_declare(&session->binder, statement))
        return false;
    Span written = span_outside_macros(statement->span);
    size_t count = session->declaration_count;
    if (!count || span_text(session->declarations[count - 1]).bytes != span_text(written).bytes)
        ARENA_APPEND(session->arena, session->declarations, session->declaration_count, written);
    return true;
}

bool session_execute(Session *session, const Statement *statement) {
    PlanNode *node;
    switch (statement->kind) {
    case STATEMENT_STORE:
        return (node = binder_store(&session->binder, statement)) && segment_add(session, node);
    case STATEMENT_DUMP:
        return (node = binder_dump(&session->binder, statement)) && segment_end(session) &&
               segment_dump(session, node);
    case STATEMENT_PROFILE:
        return profile_statement(session, statement);
    case STATEMENT_EXPLAIN:
    case STATEMENT_ILLUSTRATE:
        return inspect(session, statement);
    case STATEMENT_DESCRIBE:
        return describe(session, statement);
    case STATEMENT_SET:
        return set(session, statement);
    case STATEMENT_COMMAND:
        return run_command(session, statement);
    default:
        return declare(session, statement);
    }
}

void session_read_clock(Session *session) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    session->env.now = now.tv_sec * 1000 + now.tv_nsec / 1000000;
    journal_fix_number("the time", &session->env.now);
}

bool session_start(Session *session, const Source *source) {
    replay_note_source(session, source);
    session_read_clock(session);
    if (session->options->is_hive)
        return hive_script_run(session, source);
    const Source *bootup = session->bootup;
    session->bootup = NULL;
    return (!bootup || run_statements(session, bootup)) && run_statements(session, source);
}

bool session_run(Session *session, const Source *source) {
    bool ok = session_start(session, source) && segment_end(session);
    session->pending_count = 0;
    return ok;
}

ExitCode session_report_failure(const Session *session) {
    ErrorKind kind = session->err.kind;
    if (kind ==
        ERROR_READER_LEFT) /* As in `mpig script.pig | head`: nothing is wrong to tell of. */
        return EXIT_READER_LEFT;
    report_error(&session->err);
    rehearsal_report_doubt(&session->rehearsal);
    if (kind == ERROR_CANCELLED)
        return EXIT_INTERRUPTED;
    if (session->committed_count || (aftermath_has_commit() && !session->env.is_rehearsal))
        return EXIT_PARTLY_FAILED;
    if (kind == ERROR_USAGE)
        return EXIT_BAD_ARGUMENTS;
    return session->has_bad_syntax ? EXIT_BAD_SYNTAX
           : kind == ERROR_SCRIPT  ? EXIT_BAD_SCRIPT
                                   : EXIT_FAILED;
}
