#include "shell/pager.h"

#include "base/file.h"
#include "base/journal.h"
#include "base/thread.h"
#include "base/waiting.h"
#include "shell/progress.h"
#include "shell/terminal.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SLICE_BYTES = 16 << 10, /* A terminal is slow, and Ctrl-C is noticed between writes. */
    LINES_AFTER = 2,        /* A summary and the prompt. */
    WATCH_MILLISECONDS = 10,
    NOT_RUNNABLE = 126, /* The shell's exit codes from here on. */
    NOT_FOUND = 127,
};

/* less is told to pass colours, to leave its text on the screen, and to quit at Ctrl-C. */
static const char pager_command[] = "export LESS=\"${LESS-FXK} -R\" LESSCHARSET=utf-8; "
                                    "eval \"${PAGER:-$(command -v less || echo more)}\"";

void pager_open(Pager *pager, bool may_page, atomic_bool *cancelled) {
    *pager = (Pager){cancelled};
    const char *chosen = getenv("PAGER");
    Terminal terminal = terminal_of(STDOUT_FILENO);
    if (may_page && !(chosen && !*chosen) && terminal.rows > LINES_AFTER) {
        pager->lines_free = terminal.rows - LINES_AFTER + 1;
        pager->columns = terminal.columns;
    }
}

static bool stop_for_reader(Pager *pager) {
    if (!atomic_exchange(pager->cancelled, true))
        pager->was_left = true;
    return false;
}

/* The next write would tell that the pager has gone, but a query may take long to make one. */
static void *watch(void *data) {
    Pager *pager = data;
    struct pollfd end = {.fd = fileno(pager->process)};
    while (!pager->is_closing)
        if (poll(&end, 1, WATCH_MILLISECONDS) > 0) {
            stop_for_reader(pager);
            break;
        }
    return NULL;
}

static bool start(Pager *pager, Error *err) {
    progress_yield_to_output();
    pager->process = popen(pager_command, "we"); /* NOLINT(cert-env33-c): PAGER is a command. */
    if (!pager->process)
        return error_errno(err, "start", "the pager");
    if (thread_start(&pager->watcher, 0, watch, pager))
        return true;
    pclose(pager->process);
    pager->process = NULL;
    return error_set(err, ERROR_IO, NO_SPAN, "cannot start a thread for the pager");
}

static bool send(Pager *pager, Text text, Error *err) {
    if (text.length)
        progress_yield_to_output();
    int64_t began = monotonic_microseconds();
    size_t most = pager->columns || isatty(STDOUT_FILENO) ? SLICE_BYTES : SIZE_MAX;
    for (Text slice; text.length && !*pager->cancelled; text = text_from(text, slice.length)) {
        slice = (Text){text.bytes, size_min(text.length, most)};
        if (!pager->process && !file_write_all(STDOUT_FILENO, "standard output", slice, err))
            return false;
        if (pager->process && !file_write_all(fileno(pager->process), "", slice, &(Error){0}))
            stop_for_reader(pager);
    }
    pager->reading_time += pager->process ? monotonic_microseconds() - began : 0;
    return !*pager->cancelled || error_interrupted(err);
}

static size_t screen_lines(Text line, size_t columns) {
    size_t width = 0;
    for (const char *code; (code = memchr(line.bytes, '\033', line.length));) { /* Colours. */
        const char *end = memchr(code, 'm', (size_t)(text_end(line) - code));
        width += terminal_width(text_between(line.bytes, code));
        line = text_between(end ? end + 1 : code + 1, text_end(line));
    }
    width += terminal_width(line);
    return width ? (width - 1) / columns + 1 : 1;
}

static bool send_held(Pager *pager, Error *err) {
    bool ok = send(pager, buffer_text(&pager->held), err);
    buffer_free(&pager->held);
    return ok;
}

bool pager_write(Pager *pager, Text text, Error *err) {
    if (!pager->lines_free)
        return send(pager, text, err);
    buffer_add_text(&pager->held, text);
    for (const char *end; pager->lines_free && (end = memchr(text.bytes, '\n', text.length));) {
        size_t lines = screen_lines(text_between(text.bytes, end), pager->columns);
        pager->lines_free -= size_min(pager->lines_free, lines);
        text = text_between(end + 1, text_end(text));
    }
    return pager->lines_free || (start(pager, err) && send_held(pager, err));
}

bool pager_close(Pager *pager, Error *err) {
    bool ok = !pager->held.length || send_held(pager, err);
    buffer_free(&pager->held);
    if (!pager->process)
        return ok;
    pager->is_closing = true;
    pthread_join(pager->watcher, NULL);
    int64_t began = monotonic_microseconds();
    int code = WEXITSTATUS(pclose(pager->process));
    pager->reading_time += monotonic_microseconds() - began;
    pager->process = NULL;
    if (pager->was_left)
        *pager->cancelled = false;
    if (code != NOT_FOUND && code != NOT_RUNNABLE)
        return ok;
    error_set(err, ERROR_IO, NO_SPAN, "cannot run the pager");
    return error_hint(err, "PAGER names it; if that is empty, none is used");
}

static bool show(Text text, bool may_page, atomic_bool *cancelled, Error *err) {
    Pager pager;
    pager_open(&pager, may_page, cancelled);
    bool is_written = pager_write(&pager, text, err);
    return pager_close(&pager, err) && (is_written || pager.was_left);
}

bool pager_show(Buffer *text, bool may_page, atomic_bool *cancelled, Error *err) {
    Fact effect = {.err = err};
    bool ok = fact_begin(&effect) && show(buffer_text(text), may_page, cancelled, err);
    buffer_free(text);
    return fact_end(&effect, ok);
}
