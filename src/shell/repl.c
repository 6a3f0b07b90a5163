#include "shell/repl.h"

#include <stdio.h>
#include <stdlib.h>

#define _FUNCTION_DEF /* Or readline declares an obsolete type called Function. */
#include <readline/history.h>
#include <readline/readline.h>

/* Readline's hooks take no argument. */
static atomic_bool *interrupted;
static Buffer entry;

/* Ctrl-C at the prompt drops what has been typed. */
static int abandon_entry(void) {
    if (atomic_exchange(interrupted, false)) {
        entry.length = 0;
        rl_replace_line("", 0);
        rl_crlf();
        rl_set_prompt("mpig> ");
        rl_on_new_line();
        rl_redisplay();
    }
    return 0;
}

static void run_entry(Session *session) {
    Text text = text_trim(buffer_text(&entry));
    if (text.length == 0)
        return;
    add_history(arena_string(session->arena, text));
    const Source *source = source_new("<input>", text, session->arena, &session->err);
    if (!source || !session_run(session, source))
        session_report_failure(session);
    *session->cancelled = false;
}

void repl_run(Session *session) {
    interrupted = session->cancelled;
    rl_readline_name = "mpig";
    rl_outstream = stderr;
    rl_signal_event_hook = abandon_entry;
    for (char *line; !session->has_quit && (line = readline(entry.length ? "  ... " : "mpig> "));
         free(line)) {
        buffer_printf(&entry, "%s\n", line);
        if (parser_is_complete(entry.bytes)) {
            run_entry(session);
            entry.length = 0;
        }
    }
    if (!session->has_quit)
        rl_crlf();
    buffer_free(&entry);
    clear_history();
}
