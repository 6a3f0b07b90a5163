#include "shell/dry_run.h"

#include "base/file.h"
#include "lexer/lexer.h"
#include "shell/hive_script.h"
#include "shell/report.h"
#include "shell/secrets.h"

#include <sys/stat.h>
#include <unistd.h>

static bool has_file(const Session *session) {
    const char *path = session->options->script_path;
    return path && strcmp(path, "-") != 0;
}

/* Beside the script, or on standard output if that has no file. */
static bool write_out(Session *session, const char *ending, Text script) {
    Buffer masked = {0};
    secrets_mask_substituted(&masked, script, &session->parameters.values);
    Text text = text_of(buffer_finish(&masked, session->arena));
    if (!has_file(session))
        return file_write_all(STDOUT_FILENO, "standard output", text, &session->err);
    const char *path = arena_printf(session->arena, "%s.%s", session->options->script_path, ending);
    unlink(path);
    umask(S_IRWXG | S_IRWXO); /* Not every secret can be told by its name or place. */
    if (!file_create(path, text, &session->err))
        return false;
    report_note(NO_SPAN, "wrote",
                text_equal(text, script)
                    ? path
                    : arena_printf(session->arena, "%s, with *** for each secret", path));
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

static bool dry_run_hive(Session *session, const Source *source) {
    Buffer text = {0};
    bool ok = hive_script_substitute(session, source, &text) &&
              write_out(session, "substituted", buffer_text(&text));
    buffer_free(&text);
    return ok;
}

bool dry_run(Session *session, const Source *source) {
    if (session->options->is_hive)
        return dry_run_hive(session, source);
    Error *err = &session->err;
    Script script;
    if (session->bootup &&
        !session_parse(session, parameters_substitute(&session->parameters, session->bootup, err),
                       &script))
        return false;
    if (!(source = parameters_substitute(&session->parameters, source, err)) ||
        !write_out(session, "substituted", source->text))
        return false;
    if (!has_file(session))
        return true;
    if (!session_parse(session, source, &script))
        return false;
    Buffer expanded = {0};
    for (size_t i = 0; i < script.count; i++)
        add_statement(&expanded, &script, script.statements[i].span);
    bool ok = !script.has_macro_calls || write_out(session, "expanded", buffer_text(&expanded));
    buffer_free(&expanded);
    return ok;
}
