#include "shell/progress.h"

#include "base/file.h"
#include "base/thread.h"
#include "base/waiting.h"
#include "io/transport/location.h"
#include "planner/step.h"
#include "shell/figures.h"
#include "shell/terminal.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    SECOND = 1000000,
    REDRAW_MICROSECONDS = 100000,
    SETTLING_MICROSECONDS = 300000, /* A younger phase gives no rate worth showing. */
    BAR_WIDTH_MAX = 30,
    BAR_WIDTH_MIN = 5,
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_ended;
    pthread_t thread;
    const Meter *meter; /* NULL if there is no thread. */
    bool is_wanted, is_drawn;
} bar = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void put(Text text) {
    file_write_all(STDERR_FILENO, "standard error", text, &(Error){0});
}

static void add_clock(Buffer *out, double seconds) {
    long whole = lround(fmin(seconds, 1e9));
    if (whole >= 3600)
        buffer_printf(out, "%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
    else
        buffer_printf(out, "%ld:%02ld", whole / 60, whole % 60);
}

/* The time left if that can be told, or else the time so far. */
static void add_figures(Buffer *out, Reading reading, int64_t passed, Arena *arena) {
    double seconds = (double)passed / SECOND;
    bool is_settled = passed >= SETTLING_MICROSECONDS;
    if (reading.share > 0)
        buffer_printf(out, " %3d%%", (int)(reading.share * 100));
    if (reading.rows)
        buffer_printf(out, "  %s", figure_of(reading.rows, "row", arena));
    if (is_settled && reading.bytes)
        buffer_printf(out, "  %s/s", figure_size((double)reading.bytes / seconds, arena));
    else if (is_settled && reading.rows)
        buffer_printf(out, "  %s/s",
                      figure_count((uint64_t)((double)reading.rows / seconds), arena));
    buffer_add(out, "  ");
    bool can_foresee = is_settled && reading.share > 0 && reading.share < 1;
    add_clock(out, can_foresee ? ceil(seconds * (1 - reading.share) / reading.share) : seconds);
    buffer_add(out, can_foresee ? " left" : " so far");
}

static void add_gauge(Buffer *out, const Terminal *terminal, double share, size_t width) {
    size_t done = (size_t)(share * (double)width);
    buffer_add_char(out, ' ');
    for (size_t i = 0; i < width; i++) {
        if (i == done)
            terminal_set_style(out, terminal, STYLE_DIM);
        buffer_add(out, i < done ? "█" : "░");
    }
    terminal_set_style(out, terminal, STYLE_PLAIN);
}

/* The cursor is left at the start, so what a child process prints replaces the line. */
static void draw(const Meter *meter) {
    Terminal terminal = terminal_of(STDERR_FILENO);
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (terminal.columns < 2 || (foreground >= 0 && foreground != getpgrp()))
        return;
    Arena arena = {0};
    Buffer label = {0}, figures = {0}, line = {0};
    size_t slot = meter->phase_slot, room = terminal.columns - 1, width;
    const PlanNode *node = meter->plan->nodes[slot % meter->plan->node_count];
    Reading reading = meter_read(meter, slot);
    reading.share = fmin(reading.share, 1); /* A file may have grown since it was listed. */
    step_add_keyword(&label, node);
    buffer_printf(&label, "%s%s", node->alias ? " " : "", node->alias ? node->alias : "");
    add_figures(&figures, reading, monotonic_microseconds() - meter->phase_start, &arena);

    buffer_add(&line, "\033[K");
    terminal_add_styled(&line, &terminal, STYLE_BOLD,
                        terminal_fit(buffer_text(&label), room, &width));
    room -= width;
    if (reading.share > 0 && room > figures.length + BAR_WIDTH_MIN) {
        width = size_min(room - figures.length - 1, BAR_WIDTH_MAX);
        add_gauge(&line, &terminal, reading.share, width);
        room -= width + 1;
    }
    buffer_add_text(&line, terminal_fit(buffer_text(&figures), room, &width));
    buffer_add_char(&line, '\r');
    put(buffer_text(&line));
    bar.is_drawn = true;
    buffer_free(&label);
    buffer_free(&figures);
    buffer_free(&line);
    arena_free(&arena);
}

static void *follow(void *meter) {
    pthread_mutex_lock(&bar.lock);
    for (int64_t due = monotonic_microseconds() + SECOND; bar.is_wanted;) {
        struct timespec until = {due / SECOND, due % SECOND * 1000};
        if (pthread_cond_clockwait(&bar.has_ended, &bar.lock, CLOCK_MONOTONIC, &until) != 0 &&
            bar.is_wanted) {
            draw(meter);
            due = monotonic_microseconds() + REDRAW_MICROSECONDS;
        }
    }
    pthread_mutex_unlock(&bar.lock);
    return NULL;
}

static void erase(void) {
    if (bar.is_drawn)
        put(text_of("\r\033[K"));
    bar.is_drawn = false;
}

void progress_make_room(void) {
    pthread_mutex_lock(&bar.lock);
    erase();
    pthread_mutex_unlock(&bar.lock);
}

static void withdraw(void) {
    pthread_mutex_lock(&bar.lock);
    erase();
    bar.is_wanted = false;
    pthread_cond_signal(&bar.has_ended);
    pthread_mutex_unlock(&bar.lock);
}

static bool output_is_file(void) {
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 &&
           (S_ISREG(status.st_mode) || (S_ISCHR(status.st_mode) && !isatty(STDOUT_FILENO)));
}

/* Whether somebody may be typing its input, or it prints without saying so first. */
static bool needs_terminal(const PlanNode *node) {
    if (node->loader)
        return location_is_standard(node->loader->spec.location) && isatty(STDIN_FILENO);
    return node->storer && !node_is_dump(node) &&
           location_is_standard(node->storer->spec.location) && !output_is_file();
}

void progress_start(const Meter *meter) {
    const char *kind = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (kind && strcmp(kind, "dumb") == 0))
        return;
    for (size_t i = 0; i < meter->plan->node_count; i++)
        if (needs_terminal(meter->plan->nodes[i]))
            return;
    bar.is_wanted = true;
    if (thread_start(&bar.thread, 0, follow, (void *)meter))
        bar.meter = meter;
}

void progress_stop(void) {
    if (!bar.meter)
        return;
    withdraw();
    pthread_join(bar.thread, NULL);
    bar.meter = NULL;
}

void progress_yield_to_output(void) {
    if (bar.meter && !output_is_file())
        withdraw();
}
