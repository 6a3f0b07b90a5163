/* remove_commands.c: rm and its kin, which check every path before they remove any. */
#include "shell/commands/file_commands.h"

#include "base/file.h"
#include "io/transport/location.h"

#include <stdlib.h>
#include <unistd.h>

/* Whether nothing at `at` leaves a whole name out of a path, as in "out/$DAY" and "$ROOT/out".
 * "out$SUFFIX" still names one thing, and a word that is gone altogether names nothing. */
static bool leaves_gap(const char *at) {
    bool starts_name = at[-1] == '/', starts_path = strchr(" \t'\"", at[-1]);
    return (starts_name && strchr("/*'\"; \t\r\n", *at)) ||
           (starts_path && *at && strchr("/*", *at));
}

/* The reference to an empty parameter that left such a gap in `span`, or NO_SPAN. */
static Span find_gap(Span span) {
    const Source *source = span.source;
    if (!source || !source->piece_count)
        return NO_SPAN;
    const SourcePiece *last = source->pieces + source->piece_count - 1;
    uint32_t end = span.offset + span.length;
    for (const SourcePiece *piece = source_piece_at(source, span.offset ? span.offset - 1 : 0);
         piece < last && piece->start <= end; piece++) {
        uint32_t from = size_max(piece->start, span.offset), to = size_min(piece[1].start, end);
        Span gap = NO_SPAN;
        if (piece->is_copy && from < to)
            gap = find_gap((Span){piece->origin.source, piece->origin.offset + from - piece->start,
                                  to - from});
        else if (!piece->is_copy && piece->start == piece[1].start && piece->start &&
                 leaves_gap(source->text.bytes + piece->start))
            gap = piece->origin;
        if (gap.source)
            return gap;
    }
    return NO_SPAN;
}

static const char *reason_to_keep(const Entry *entry, Arena *arena) {
    const char *path = entry->path, *name = path_name(path, arena), *home = getenv("HOME");
    if (entry->is_link)
        return NULL;
    if (!*url_split(path).path)
        return "it is a whole bucket";
    if (strcmp(path_resolve(path, arena), "/") == 0)
        return "it is the root folder";
    if (path_contains(path, ".", arena))
        return "the working folder is in it";
    if (home && path_contains(path, home, arena))
        return "the home folder is in it";
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return "it ends in \".\" or \"..\"";
    return NULL;
}

static bool check_pattern(const char *path, Arena *arena, Error *err) {
    const char *name = path_name(path, arena), *reason = NULL;
    const char *folder = path_resolve(path_folder(path, arena), arena);
    if (strpbrk(name, "*?") && strcmp(folder, "/") == 0)
        reason = "a glob in the root folder";
    else if (path_is_remote(folder) && !*url_split(folder).path && !name[strspn(name, "*")])
        reason = "all of a bucket";
    return !reason ||
           error_set(err, ERROR_IO, NO_SPAN, "refusing to remove \"%s\": it is %s", path, reason);
}

bool entries_check_removable(const Invocation *call, Entries entries) {
    Span gap = find_gap(call->span);
    if (gap.source)
        return error_set(call->err, ERROR_SCRIPT, gap,
                         "a parameter is empty here, so %s would reach the wrong path", call->name);
    for (size_t i = 0; i < call->operand_count; i++) {
        const char *path = invocation_path(call, i);
        if (!path || !path_check_writable(path, call->err) ||
            !check_pattern(path, call->arena, call->err))
            return false;
    }
    for (size_t i = 0; i < entries.count; i++) {
        const char *reason = reason_to_keep(&entries.at[i], call->arena);
        if (reason)
            return error_set(call->err, ERROR_IO, NO_SPAN, "refusing to remove \"%s\": %s",
                             entries.at[i].path, reason);
    }
    return true;
}

static bool find_removable(const Invocation *call, Entries *entries) {
    return invocation_entries(call, 0, call->operand_count, invocation_has(call, "-f"), entries) &&
           entries_check_removable(call, *entries);
}

static bool report_removal(const Invocation *call, const char *path) {
    const char *shown = path_is_remote(path) ? path_url(path, call->arena) : path;
    return !invocation_has(call, "-v") ||
           invocation_print(call, arena_printf(call->arena, "Deleted %s\n", shown));
}

bool run_remove(const Invocation *call) {
    Entries entries = {0};
    if (!find_removable(call, &entries))
        return false;
    bool is_recursive = invocation_has(call, "-r") || invocation_has(call, "-R");
    for (size_t i = 0; i < entries.count; i++)
        if (!is_recursive && entries.at[i].kind == ENTRY_FOLDER && !entries.at[i].is_link)
            return error_set(call->err, ERROR_IO, NO_SPAN,
                             "cannot remove \"%s\" without -r: it is a folder", entries.at[i].path);
    for (size_t i = 0; i < entries.count; i++) {
        const Entry *entry = &entries.at[i];
        if (!file_system_of(entry->path)->remove(entry, call->err) ||
            !report_removal(call, entry->path))
            return false;
    }
    return true;
}

static bool remove_if_empty(const Entry *folder, Arena *arena, Error *err) {
    if (!path_is_remote(folder->path))
        return rmdir(folder->path) == 0 || error_errno(err, "remove", folder->path);
    Entries contents = {0};
    if (folder->kind == ENTRY_FOLDER &&
        !entries_list(folder->path, text_of(""), &contents, arena, err))
        return false;
    if (folder->kind != ENTRY_FOLDER || contents.count)
        return error_set(err, ERROR_IO, NO_SPAN, "cannot remove \"%s\": it is not an empty folder",
                         folder->path);
    return file_system_of(folder->path)->remove(folder, err);
}

bool run_remove_empty_folder(const Invocation *call) {
    Entries entries = {0};
    bool ok = find_removable(call, &entries);
    for (size_t i = 0; ok && i < entries.count; i++)
        ok = remove_if_empty(&entries.at[i], call->arena, call->err);
    return ok;
}
