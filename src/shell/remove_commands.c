/* remove_commands.c: rm and its kin, which check every path before they remove any. */
#include "shell/file_commands.h"

#include "base/file.h"
#include "io/transport/location.h"

#include <stdlib.h>
#include <sys/stat.h>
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

static bool is_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

static const char *reason_to_keep(const char *path, Arena *arena) {
    const char *name = path_name(path, arena), *home = getenv("HOME");
    if (is_link(path))
        return NULL;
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

bool paths_check_removable(const Invocation *call, Paths paths) {
    Span gap = find_gap(call->span);
    if (gap.source)
        return error_set(call->err, ERROR_SCRIPT, gap,
                         "a parameter is empty here, so %s would reach the wrong path", call->name);
    for (size_t i = 0; i < call->operand_count; i++) {
        const char *path = location_path(call->operands[i], call->err);
        if (!path)
            return false;
        if (strpbrk(path_name(path, call->arena), "*?") &&
            strcmp(path_resolve(path_folder(path, call->arena), call->arena), "/") == 0)
            return error_set(call->err, ERROR_IO, NO_SPAN,
                             "refusing to remove \"%s\": it is a glob in the root folder", path);
    }
    for (size_t i = 0; i < paths.count; i++) {
        const char *reason = reason_to_keep(paths.at[i], call->arena);
        if (reason)
            return error_set(call->err, ERROR_IO, NO_SPAN, "refusing to remove \"%s\": %s",
                             paths.at[i], reason);
    }
    return true;
}

bool run_remove(const Invocation *call) {
    Paths paths = {0};
    if (!invocation_paths(call, 0, call->operand_count, invocation_has(call, "-f"), &paths) ||
        !paths_check_removable(call, paths))
        return false;
    bool is_recursive = invocation_has(call, "-r") || invocation_has(call, "-R");
    for (size_t i = 0; i < paths.count; i++)
        if (!is_recursive && file_is_folder(paths.at[i]) && !is_link(paths.at[i]))
            return error_set(call->err, ERROR_IO, NO_SPAN,
                             "cannot remove \"%s\" without -r: it is a folder", paths.at[i]);
    for (size_t i = 0; i < paths.count; i++) {
        if (!file_exists(paths.at[i])) /* It was named twice, or lay in an earlier one. */
            continue;
        if (!file_remove_tree(paths.at[i], call->err) ||
            (invocation_has(call, "-v") &&
             !invocation_print(call, arena_printf(call->arena, "Deleted %s\n", paths.at[i]))))
            return false;
    }
    return true;
}

bool run_remove_empty_folder(const Invocation *call) {
    Paths paths = {0};
    if (!invocation_paths(call, 0, call->operand_count, false, &paths))
        return false;
    for (size_t i = 0; i < paths.count; i++)
        if (rmdir(paths.at[i]) != 0)
            return error_errno(call->err, "remove", paths.at[i]);
    return true;
}
