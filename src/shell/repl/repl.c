#include "shell/repl/repl.h"

#include "base/waiting.h"
#include "shell/repl/editor.h"
#include "shell/repl/history.h"
#include "shell/report.h"
#include "shell/segment.h"
#include "shell/settings.h"

#include <inttypes.h>
#include <unistd.h>

static const char hive_help[] =
    "SELECT ...;  EXPLAIN SELECT ...;  INSERT INTO | OVERWRITE TABLE t SELECT ...;\n"
    "CREATE [EXTERNAL] TABLE t ...;  DROP TABLE t;  SHOW TABLES;  DESCRIBE [FORMATTED] t;\n"
    "SHOW PARTITIONS t;  MSCK REPAIR TABLE t;  ALTER TABLE t ADD | DROP PARTITION (...);\n"
    "SET key=value;  SET hivevar:name=value;  SET " FORMAT_KEY "=box;  quit";

typedef struct Repl {
    History history;
    Lookups lookups;
} Repl;

/* A call of a macro is many statements, but it is undone as one. */
typedef struct Undo {
    Span call;
    Map aliases_before_call;
    const Relation *previous_before_call;
    size_t declarations_before_call;
} Undo;

static void add_time(Buffer *out, int64_t microseconds) {
    if (microseconds < 999500)
        buffer_printf(out, "%" PRId64 " ms", (microseconds + 500) / 1000);
    else
        buffer_printf(out, "%.2f s", (double)microseconds / 1e6);
}

static void report_rows(const Shown *shown, int64_t microseconds) {
    if (shown->was_left) {
        report_aside("stopped before the last row");
        return;
    }
    Buffer text = {0};
    buffer_printf(&text, "%" PRIu64 " row%s in ", shown->row_count,
                  shown->row_count == 1 ? "" : "s");
    add_time(&text, microseconds - shown->reading_time);
    if (shown->has_cut)
        buffer_add(&text, "; to see what is cut, use LIMIT 1 or SET " FORMAT_KEY " json");
    report_aside(buffer_string(&text));
    buffer_free(&text);
}

static void report_stores(size_t count, int64_t microseconds) {
    Buffer text = {0};
    if (count > 1)
        buffer_printf(&text, "%zu relations ", count);
    buffer_add(&text, "stored in ");
    add_time(&text, microseconds);
    report_aside(buffer_string(&text));
    buffer_free(&text);
}

static void report_hive_time(const Session *session, size_t write_count, int64_t microseconds) {
    if (write_count)
        report_stores(write_count, microseconds);
    else
        report_rows(&session->shown, microseconds);
}

static bool store_pending(Session *session) {
    size_t count = session->pending_count;
    int64_t began = monotonic_microseconds();
    if (!segment_end(session))
        return false;
    if (count)
        report_stores(count, monotonic_microseconds() - began);
    return true;
}

static void note_call(Undo *undo, Session *session, const Statement *statement) {
    Span call = span_outside_macros(statement->span);
    if (!statement->span.source->macro)
        call = NO_SPAN;
    if (call.source && (call.source != undo->call.source || call.offset != undo->call.offset)) {
        undo->aliases_before_call = map_copy(&session->binder.aliases, session->arena);
        undo->previous_before_call = session->binder.previous;
        undo->declarations_before_call = session->declaration_count;
    }
    undo->call = call;
}

static bool execute(Session *session, const Statement *statement, void *data) {
    Undo *undo = data;
    note_call(undo, session, statement);
    bool is_dump = statement->kind == STATEMENT_DUMP;
    if (is_dump && !store_pending(session))
        return false;
    int64_t began = monotonic_microseconds();
    bool ok = session_execute(session, statement);
    if (ok && is_dump)
        report_rows(&session->shown, monotonic_microseconds() - began);
    if (!ok && statement->span.source->macro && session->err.kind != ERROR_CANCELLED) {
        session->binder.aliases = undo->aliases_before_call;
        session->binder.previous = undo->previous_before_call;
        session->declaration_count = undo->declarations_before_call;
    }
    return ok;
}

void repl_take_statements(Session *session) {
    session->intercept = execute;
    session->intercept_data = ARENA_NEW(session->arena, Undo);
}

/* What Tab and the editor do is no part of what a worker replays. */
static const char *read_entry(void) {
    Journal *journal = journal_use(NULL);
    const char *entry = editor_read();
    journal_use(journal);
    return entry;
}

static void warn(const Error *err) {
    report_note(NO_SPAN, "warning", err->message);
}

/* Ctrl-C is no error, unless there is more to say, as of what had been written. */
static void report_failure(const Session *session) {
    const Error *err = &session->err;
    if (err->kind == ERROR_CANCELLED)
        report_aside(""); /* The terminal has echoed "^C". */
    if (strcmp(err->message, "interrupted") == 0 && !err->hint[0])
        report_aside(err->message);
    else
        session_report_failure(session);
}

/* False if standard output has gone. */
static bool run_entry(Repl *repl, Session *session, Text entry) {
    const char *text = arena_string(session->arena, entry);
    Error *err = &session->err;
    if (!history_add(&repl->history, text, err))
        warn(err);
    *err = (Error){0};
    *session->cancelled = false;
    session->committed_count = 0;
    if (session->options->is_hive &&
        (text_is_word(entry, "help") || text_is_word(entry, "help;"))) {
        report_aside(hive_help);
        return true;
    }
    const Source *source = source_new("<input>", entry, session->arena, err);
    bool ok = source && session_start(session, source) && store_pending(session);
    session->pending_count = 0;
    if (!ok)
        report_failure(session);
    repl->lookups.age++;
    *session->cancelled = false;
    return ok || err->kind != ERROR_READER_LEFT;
}

ExitCode repl_run(Session *session) {
    Repl repl = {.lookups = {&session->env}};
    session->is_interactive = session->env.cleans_up_later = true;
    repl_take_statements(session);
    session->hive.report_time = report_hive_time;
    bool is_hive = session->options->is_hive;
    if (!is_hive && isatty(STDOUT_FILENO) && !environment_setting(&session->env, FORMAT_KEY))
        settings_set(&session->env, FORMAT_KEY, "box", session->arena, &session->err);
    report_aside(arena_printf(session->arena,
                              "%s for MongoDB and files. Try \"help\" and Tab; Ctrl-D leaves.",
                              is_hive ? "HiveQL" : "Pig Latin"));
    editor_open(session, &repl.lookups);
    if (!history_open(&repl.history, session->arena, &session->err))
        warn(&session->err);
    bool has_reader = true;
    for (const char *entry; has_reader && !session->has_quit && (entry = read_entry());)
        if (text_trim(text_of(entry)).length)
            has_reader = run_entry(&repl, session, text_trim(text_of(entry)));
    editor_close();
    lookups_free(&repl.lookups);
    return has_reader ? EXIT_OK : EXIT_READER_LEFT;
}
