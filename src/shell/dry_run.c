#include "shell/dry_run.h"

#include "base/file.h"
#include "lexer/lexer.h"
#include "shell/report.h"

#include <sys/stat.h>
#include <unistd.h>

static bool write_beside(Session *session, const char *ending, Text text) {
    const char *path = arena_printf(session->arena, "%s.%s", session->options->script_path, ending);
    unlink(path);
    umask(S_IRWXG | S_IRWXO); /* A parameter is often a password. */
    if (!file_create(path, text, &session->err))
        return false;
    report_note(NO_SPAN, "wrote", path);
    return true;
}

static void add_statement(Buffer *out, const Script *script, Span statement) {
    const char *done = span_text(statement).bytes, *end = text_end(span_text(statement));
    for (Token token = token_at(statement.source, done); token_text(token).bytes < end;
         token = token_after(token)) {
        const char *masked = map_get_by_address(&script->masks, token_text(token).bytes);
        if (!masked)
            continue;
        buffer_add_text(out, text_between(done, token_text(token).bytes));
        buffer_add(out, masked);
        done = text_end(token_text(token));
    }
    buffer_add_text(out, text_between(done, end));
    buffer_add(out, ";\n");
}

bool dry_run(Session *session, const Source *source) {
    Error *err = &session->err;
    const char *path = session->options->script_path;
    Script script;
    if (session->bootup &&
        !session_parse(session, parameters_substitute(&session->parameters, session->bootup, err),
                       &script))
        return false;
    if (!(source = parameters_substitute(&session->parameters, source, err)))
        return false;
    if (!path || strcmp(path, "-") == 0)
        return file_write_all(STDOUT_FILENO, "standard output", source->text, err);
    if (!write_beside(session, "substituted", source->text) ||
        !session_parse(session, source, &script))
        return false;
    Buffer expanded = {0};
    for (size_t i = 0; i < script.count; i++)
        add_statement(&expanded, &script, script.statements[i].span);
    bool ok = !script.has_macro_calls || write_beside(session, "expanded", buffer_text(&expanded));
    buffer_free(&expanded);
    return ok;
}
