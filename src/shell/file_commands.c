#include "shell/file_commands.h"

#include "base/file.h"
#include "io/transport/listing.h"
#include "io/transport/location.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char standard_output[] = "standard output";

bool invocation_has(const Invocation *call, const char *option) {
    return strstr(call->options, arena_printf(call->arena, "%s ", option)) != NULL;
}

bool invocation_print(const Invocation *call, const char *text) {
    return file_write_all(STDOUT_FILENO, standard_output, text_of(text), call->err);
}

bool path_contains(const char *folder, const char *path, Arena *arena) {
    folder = path_resolve(folder, arena);
    return strcmp(folder, "/") == 0 ||
           text_starts_with(text_of(arena_printf(arena, "%s/", path_resolve(path, arena))),
                            arena_printf(arena, "%s/", folder));
}

static bool is_dots(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

/* A final "/" is dropped, since with it a link to a folder would stand for the folder. */
static void add_path(Paths *paths, const char *path, Arena *arena) {
    Text text = text_of(path);
    while (text.length > 1 && text_ends_with(text, "/"))
        text.length--;
    ARENA_APPEND(arena, paths->at, paths->count, arena_string(arena, text));
}

static void add_matches(Paths *paths, const char *pattern, Arena *arena) {
    glob_t matches = {0};
    glob(pattern, GLOB_BRACE, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        if (!is_dots(path_name(matches.gl_pathv[i], arena)))
            add_path(paths, matches.gl_pathv[i], arena);
    globfree(&matches);
}

bool invocation_paths(const Invocation *call, size_t first, size_t end, bool may_be_absent,
                      Paths *paths) {
    for (size_t i = first; i < end; i++) {
        const char *path = location_path(call->operands[i], call->err);
        if (!path)
            return false;
        size_t earlier_count = paths->count;
        if (file_exists(path))
            add_path(paths, path, call->arena);
        else if (errno != ENOENT && errno != ENOTDIR)
            return error_errno(call->err, "look for", path);
        else
            add_matches(paths, path, call->arena);
        if (paths->count == earlier_count && !may_be_absent)
            return error_set(call->err, ERROR_IO, NO_SPAN, "\"%s\" does not exist", path);
    }
    return true;
}

static int is_entry(const struct dirent *entry) {
    return !is_dots(entry->d_name);
}

static bool list_entries(const Invocation *call, const char *folder, Paths *paths) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_entry, alphasort);
    if (count < 0)
        return error_errno(call->err, "list the folder", folder);
    for (int i = 0; i < count; i++) {
        add_path(paths,
                 arena_printf(call->arena, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder,
                              entries[i]->d_name),
                 call->arena);
        free(entries[i]);
    }
    free(entries);
    return true;
}

/* The files that a LOAD of the first `count` operands would read. */
static bool list_data_files(const Invocation *call, size_t count, Paths *files) {
    Paths paths = {0};
    Listing listing = {0};
    bool ok = invocation_paths(call, 0, count, false, &paths);
    for (size_t i = 0; ok && i < paths.count; i++)
        ok = listing_add_path(&listing, paths.at[i], call->arena, call->err);
    *files = (Paths){listing.paths, listing.count};
    return ok;
}

static bool concatenate(const Invocation *call, Paths files, int to, const char *to_name) {
    Text separator = text_of(invocation_has(call, "-nl") ? "\n" : "");
    for (size_t i = 0; i < files.count; i++) {
        int from = open(files.at[i], O_RDONLY | O_CLOEXEC);
        if (from < 0)
            return error_errno(call->err, "open", files.at[i]);
        bool ok = file_copy_rest(from, files.at[i], to, to_name, call->err) &&
                  file_write_all(to, to_name, separator, call->err);
        close(from);
        if (!ok)
            return false;
    }
    return true;
}

bool run_cat(const Invocation *call) {
    Paths files;
    return list_data_files(call, call->operand_count, &files) &&
           concatenate(call, files, STDOUT_FILENO, standard_output);
}

/* As Pig prints it, with the one replica that a local file has. */
static bool print_entry(const Invocation *call, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 && lstat(path, &status) != 0)
        return error_errno(call->err, "list", path);
    return invocation_print(call, S_ISDIR(status.st_mode)
                                      ? arena_printf(call->arena, "file:%s\t<dir>\n", path)
                                      : arena_printf(call->arena, "file:%s<r 1>\t%" PRId64 "\n",
                                                     path, (int64_t)status.st_size));
}

static bool print_folder(const Invocation *call, const char *folder) {
    Paths entries = {0};
    bool ok = list_entries(call, folder, &entries);
    for (size_t i = 0; ok && i < entries.count; i++) {
        struct stat status;
        bool descends = invocation_has(call, "-R") && lstat(entries.at[i], &status) == 0 &&
                        S_ISDIR(status.st_mode);
        ok = print_entry(call, entries.at[i]) && (!descends || print_folder(call, entries.at[i]));
    }
    return ok;
}

bool run_list(const Invocation *call) {
    Paths paths = {0};
    if (!call->operand_count)
        add_path(&paths, ".", call->arena);
    bool ok = invocation_paths(call, 0, call->operand_count, false, &paths);
    for (size_t i = 0; ok && i < paths.count; i++) {
        const char *path = path_resolve(paths.at[i], call->arena);
        bool is_opened = file_is_folder(path) && !invocation_has(call, "-d");
        ok = is_opened ? print_folder(call, path) : print_entry(call, path);
    }
    return ok;
}

bool run_make_folder(const Invocation *call) {
    for (size_t i = 0; i < call->operand_count; i++) {
        const char *path = location_path(call->operands[i], call->err);
        if (!path || !folder_create(path, call->err))
            return false;
    }
    return true;
}

bool run_test(const Invocation *call) {
    Paths paths = {0};
    if (!invocation_paths(call, 0, 1, false, &paths))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        struct stat status;
        if (stat(paths.at[i], &status) != 0)
            return error_errno(call->err, "test", paths.at[i]);
        const char *failure =
            invocation_has(call, "-d") && !S_ISDIR(status.st_mode)   ? "not a folder"
            : invocation_has(call, "-f") && !S_ISREG(status.st_mode) ? "not a file"
            : invocation_has(call, "-s") && !status.st_size          ? "empty"
            : invocation_has(call, "-z") && status.st_size           ? "not empty"
                                                                     : NULL;
        if (failure)
            return error_set(call->err, ERROR_IO, NO_SPAN, "\"%s\" is %s", paths.at[i], failure);
    }
    return true;
}

bool run_touch(const Invocation *call) {
    for (size_t i = 0; i < call->operand_count; i++) {
        const char *path = location_path(call->operands[i], call->err);
        if (!path || !folder_create(path_folder(path, call->arena), call->err))
            return false;
        if (!file_exists(path) && !file_create(path, text_of(""), call->err))
            return false;
        if (utimensat(AT_FDCWD, path, NULL, 0) != 0)
            return error_errno(call->err, "touch", path);
    }
    return true;
}

/* Writes under a hidden name first, so that `target` is never seen in part. */
static bool write_whole(const Invocation *call, Paths files, const char *target, mode_t mode) {
    struct stat status;
    if (stat(target, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(call->err, ERROR_IO, NO_SPAN, "cannot replace \"%s\": it is not a file",
                         target);
    const char *folder = path_folder(target, call->arena);
    const char *staged = arena_printf(call->arena, "%s/.mpig-copy-%d", folder, (int)getpid());
    if (!folder_create(folder, call->err))
        return false;
    int fd = open(staged, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return error_errno(call->err, "create", target);
    bool ok = concatenate(call, files, fd, target);
    ok = file_sync_and_close(fd, target, call->err) && ok &&
         (rename(staged, target) == 0 || error_errno(call->err, "create", target));
    if (!ok)
        unlink(staged);
    return ok && folder_sync(folder, call->err);
}

static bool copy_tree(const Invocation *call, const char *from, const char *to) {
    struct stat status;
    if (stat(from, &status) != 0)
        return error_errno(call->err, "read", from);
    if (S_ISREG(status.st_mode))
        return write_whole(call, (Paths){&from, 1}, to, status.st_mode & ACCESSPERMS);
    Paths entries = {0};
    bool ok = list_entries(call, from, &entries) && folder_create(to, call->err);
    for (size_t i = 0; ok && i < entries.count; i++)
        ok = copy_tree(
            call, entries.at[i],
            arena_printf(call->arena, "%s/%s", to, path_name(entries.at[i], call->arena)));
    return ok;
}

static bool move_tree(const Invocation *call, const char *from, const char *to) {
    if (!folder_create(path_folder(to, call->arena), call->err))
        return false;
    if (rename(from, to) == 0)
        return true;
    if (errno != EXDEV)
        return error_errno(call->err, "move", from);
    return copy_tree(call, from, to) && file_remove_tree(from, call->err);
}

typedef bool (*Transfer)(const Invocation *call, const char *from, const char *to);

/* Each source goes into the last operand if that is a folder; otherwise the only one becomes it. */
static bool transfer_all(const Invocation *call, Paths sources, Transfer transfer) {
    Arena *arena = call->arena;
    const char *target = location_path(call->operands[call->operand_count - 1], call->err);
    if (!target)
        return false;
    bool is_into = file_is_folder(target);
    if (!is_into && sources.count > 1)
        return error_set(call->err, ERROR_IO, NO_SPAN,
                         "\"%s\" must be a folder, to take several files", target);
    for (size_t i = 0; i < sources.count; i++) {
        const char *from = sources.at[i];
        const char *to =
            is_into ? arena_printf(arena, "%s/%s", target, path_name(from, arena)) : target;
        if (path_contains(from, to, arena))
            return error_set(call->err, ERROR_IO, NO_SPAN, "cannot put \"%s\" into itself", from);
        if (file_exists(to) && !invocation_has(call, "-f"))
            return error_set(call->err, ERROR_IO, NO_SPAN, "\"%s\" already exists", to);
        if (!transfer(call, from, to))
            return false;
    }
    return true;
}

bool run_copy(const Invocation *call) {
    Paths sources = {0};
    return invocation_paths(call, 0, call->operand_count - 1, false, &sources) &&
           transfer_all(call, sources, copy_tree);
}

bool run_move(const Invocation *call) {
    Paths sources = {0};
    return invocation_paths(call, 0, call->operand_count - 1, false, &sources) &&
           paths_check_removable(call, sources) && transfer_all(call, sources, move_tree);
}

bool run_merge(const Invocation *call) {
    Paths files;
    const char *target = location_path(call->operands[call->operand_count - 1], call->err);
    return target && list_data_files(call, call->operand_count - 1, &files) &&
           write_whole(call, files, target, DEFFILEMODE);
}
