#include "shell/repl/editor.h"

#include "base/bash.h"
#include "base/file.h"
#include "shell/hive_script.h"
#include "shell/repl/completion.h"
#include "shell/repl/readline_library.h"
#include "shell/report.h"

#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

static const char next_prompt[] = "  ... ";

/* Readline's hooks take no argument. */
static struct {
    const Session *session;
    Lookups *lookups;
    Buffer entry; /* The lines before the one that readline has. */
    bool is_dropped;
    Completion completion;
} editor;

static const char *first_prompt(void) {
    return editor.session->options->is_hive ? "hive> " : "mpig> ";
}

/* While a line is edited Ctrl-C is a key. As a signal it would leave a search going on, and Enter
 * would then run what that had found. */
static void prepare_terminal(int has_meta_key) {
    rl_prep_terminal(has_meta_key);
    struct termios modes;
    if (tcgetattr(STDIN_FILENO, &modes) == 0) {
        modes.c_cc[VINTR] = _POSIX_VDISABLE;
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    }
}

static void go_below_line(const char *mark) {
    rl_point = rl_end;
    rl_redisplay();
    fputs(mark, rl_outstream);
    rl_crlf();
}

static int drop_entry(int count, int key) {
    go_below_line("^C");
    editor.is_dropped = true;
    rl_done = true;
    return 0;
}

static bool edit_in_file(char *path, Buffer *text, Error *err) {
    int fd = mkostemps(path, (int)strlen(".pig"), O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "create", path);
    Buffer command = {0};
    buffer_add(&command, "${VISUAL:-${EDITOR:-vi}}");
    bash_add_word(&command, path);
    bool ok = file_write_all(fd, path, buffer_text(text), err);
    close(fd);
    Buffer edited = {0};
    ok = ok && bash_run(buffer_string(&command), NULL, err) && file_read(path, &edited, err);
    if (ok) {
        text->length = 0;
        buffer_add_text(text, text_trim(buffer_text(&edited)));
    }
    unlink(path);
    buffer_free(&edited);
    buffer_free(&command);
    return ok;
}

static int edit_entry(int count, int key) {
    Arena arena = {0};
    Error err = {0};
    buffer_add(&editor.entry, rl_line_buffer);
    go_below_line("");
    rl_deprep_terminal();
    char *path = arena_printf(&arena, "%s/mpig-XXXXXX.pig", editor.session->env.temporary_folder);
    if (!edit_in_file(path, &editor.entry, &err))
        report_error(&err);
    prepare_terminal(true);
    rl_replace_line(buffer_string(&editor.entry), true);
    editor.entry.length = 0;
    rl_point = rl_end;
    rl_set_prompt(first_prompt());
    rl_on_new_line();
    arena_free(&arena);
    return 0;
}

static char *next_candidate(const char *word, int given_count) {
    size_t index = (size_t)given_count;
    return index < editor.completion.count ? strdup(editor.completion.candidates[index].word)
                                           : NULL;
}

static char **list_candidates(const char *word, int start, int end) {
    const Completion *completion = &editor.completion;
    rl_attempted_completion_over = true;
    rl_completion_append_character =
        (unsigned char)(completion->count ? completion->candidates->ending : completion->ending);
    return rl_completion_matches(word, completion->is_path ? rl_filename_completion_function
                                                           : next_candidate);
}

/* At the start of a line it indents, as it does in a script that is pasted. */
static int complete(int count, int key) {
    Text line = {rl_line_buffer, (size_t)rl_point};
    const char *line_break = memrchr(line.bytes, '\n', line.length);
    if (!text_trim(line_break ? text_between(line_break, text_end(line)) : line).length)
        return rl_insert_text("    ") == 0;
    Arena arena = {0};
    const char *before =
        arena_printf(&arena, "%.*s%.*s", TEXT_ARGS(buffer_text(&editor.entry)), TEXT_ARGS(line));
    editor.completion =
        completion_find(before, text_end(line), editor.session, editor.lookups, &arena);
    /* Readline finds the word for itself, so it is told the character that comes before. */
    size_t length = editor.completion.word.length;
    char boundary[] = {(char)(length < line.length ? line.bytes[line.length - length - 1] : '\n'),
                       0};
    rl_completer_word_break_characters = boundary;
    if (length <= line.length && !memchr(text_end(line) - length, *boundary, length))
        rl_complete_internal('!');
    rl_completer_word_break_characters = NULL;
    arena_free(&arena);
    return 0;
}

void editor_open(const Session *session, Lookups *lookups) {
    editor.session = session;
    editor.lookups = lookups;
    setlocale(LC_CTYPE, "C.UTF-8"); /* Scripts are UTF-8. Readline prefers a locale that is set. */
    rl_readline_name = "mpig";
    rl_outstream = stderr;
    rl_change_environment = false; /* Other threads read it. */
    rl_prep_term_function = prepare_terminal;
    rl_attempted_completion_function = list_candidates;
    rl_variable_bind("completion-ignore-case", "on");
    const Keymap keymaps[] = {emacs_standard_keymap, vi_insertion_keymap, vi_movement_keymap};
    for (size_t i = 0; i < COUNT_OF(keymaps); i++) {
        rl_bind_key_in_map(TAB, complete, keymaps[i]);
        rl_bind_key_in_map(CTRL('C'), drop_entry, keymaps[i]);
    }
    rl_bind_key_in_map(CTRL('E'), edit_entry, emacs_ctlx_keymap);
}

void editor_close(void) {
    buffer_free(&editor.entry);
    rl_clear_history();
}

/* Somebody who has forgotten the ";" tries one of these. */
static bool seems_lost(const char *line) {
    Text word = text_trim(text_of(line));
    return !word.length || text_is_word(word, "quit") || text_is_word(word, "exit") ||
           text_is_word(word, "help") || text_starts_with(word, "\\") ||
           strncasecmp(word.bytes, "DUMP ", strlen("DUMP ")) == 0;
}

const char *editor_read(void) {
    Buffer *entry = &editor.entry;
    entry->length = 0;
    bool has_advised = false;
    for (char *line; (line = readline(entry->length ? next_prompt : first_prompt()));) {
        bool is_lost = entry->length && seems_lost(line);
        buffer_printf(entry, "%s\n", line);
        free(line);
        if (editor.is_dropped) {
            editor.is_dropped = false;
            return "";
        }
        if ((editor.session->options->is_hive ? hive_script_is_complete
                                              : parser_is_complete)(buffer_string(entry)))
            return entry->bytes;
        if (is_lost && !has_advised)
            report_aside(
                "The statement is not finished. End it with \";\", or drop it with Ctrl-C.");
        has_advised |= is_lost;
    }
    rl_crlf();
    return NULL;
}
