#include "shell/repl/history.h"

#include "base/file.h"
#include "io/transport/location.h"
#include "shell/repl/readline_library.h"
#include "shell/secrets.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ENTRIES_KEPT = 2000 };

/* Locked until it is closed, or -1. */
static int open_file(const char *path, Error *err) {
    int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    struct stat status;
    if (fd >= 0 && flock(fd, LOCK_EX) == 0 && fstat(fd, &status) == 0 &&
        (!S_ISREG(status.st_mode) || fchmod(fd, S_IRUSR | S_IWUSR) == 0))
        return fd;
    error_errno(err, "keep history in", path);
    if (fd >= 0)
        close(fd);
    return -1;
}

/* The end of `text` that holds its last `count` entries. */
static Text last_entries(Text text, size_t count) {
    for (size_t at = text.length; at > 1; at--)
        if (text.bytes[at - 2] == '\n' && text.bytes[at - 1] != '\t' && --count == 0)
            return text_from(text, at - 1);
    return text;
}

static void recall(Text text) {
    Buffer entry = {0};
    for (const char *at = text.bytes; at < text_end(text); at++) {
        bool goes_on = text_starts_with(text_between(at, text_end(text)), "\n\t");
        if (*at != '\n' || goes_on) {
            buffer_add_char(&entry, *at);
            at += goes_on;
        } else if (entry.length) {
            add_history(buffer_string(&entry));
            entry.length = 0;
        }
    }
    buffer_free(&entry);
}

bool history_open(History *history, Arena *arena, Error *err) {
    *history = (History){0};
    const char *path = getenv("MPIG_HISTORY"), *home = getenv("HOME");
    if (!path && home)
        path = arena_printf(arena, "%s/.mpig_history", home);
    if (!path || !*path)
        return true;
    int fd = open_file(path, err);
    if (fd < 0)
        return false;
    Buffer text = {0};
    bool ok = file_read_rest(fd, path, &text, err);
    Text kept = last_entries(buffer_text(&text), ENTRIES_KEPT);
    recall(kept);
    if (ok && kept.length < text.length / 2 && ftruncate(fd, 0) == 0)
        ok = file_write_all(fd, path, kept, err);
    close(fd);
    buffer_free(&text);
    history->path = ok ? path_resolve(path, arena) : NULL; /* It must stay put after cd. */
    return ok;
}

static bool append(const char *path, const char *entry, Error *err) {
    int fd = open_file(path, err);
    if (fd < 0)
        return false;
    Buffer masked = {0}, lines = {0};
    secrets_mask(&masked, text_of(entry));
    for (const char *at = buffer_string(&masked); *at; at++)
        *at == '\n' ? buffer_add(&lines, "\n\t") : buffer_add_char(&lines, *at);
    buffer_add_char(&lines, '\n');
    bool ok = file_write_all(fd, path, buffer_text(&lines), err);
    close(fd);
    buffer_free(&masked);
    buffer_free(&lines);
    return ok;
}

bool history_add(History *history, const char *entry, Error *err) {
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (last && strcmp(last->line, entry) == 0)
        return true;
    add_history(entry);
    if (!history->path || append(history->path, entry, err))
        return true;
    history->path = NULL;
    return false;
}
