/* copy_commands.c: the commands that make files and folders, on disk or on S3. */
#include "shell/commands/file_commands.h"

#include "base/file.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"
#include "io/transport/s3_upload.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Finds what an operand names, which is to be changed. */
static bool find_target(const Invocation *call, size_t index, Entry *target) {
    const char *path = invocation_path(call, index);
    return path && path_check_writable(path, call->err) && entry_find(path, target, call->err);
}

bool run_make_folder(const Invocation *call) {
    for (size_t i = 0; i < call->operand_count; i++) {
        const char *path = invocation_path(call, i);
        if (!path || !path_check_writable(path, call->err) ||
            !file_system_of(path)->make_folder(path, call->err))
            return false;
    }
    return true;
}

static bool pour_files(const Invocation *call, Listing files, TakeBytes take, void *taker) {
    for (size_t i = 0; i < files.count; i++)
        if (!input_file_pour(files.paths[i], NULL, take, taker, call->err) ||
            (invocation_has(call, "-nl") && !take(taker, text_of("\n"), call->err)))
            return false;
    return true;
}

typedef struct LocalFile {
    int fd;
    const char *name;
} LocalFile;

static bool write_bytes(void *data, Text bytes, Error *err) {
    const LocalFile *file = data;
    return file_write_all(file->fd, file->name, bytes, err);
}

/* Writes under a hidden name first, so that `target` is never seen in part. */
static bool write_local(const Invocation *call, Listing files, const char *target, mode_t mode) {
    const char *folder = path_folder(target, call->arena);
    const char *staged = arena_printf(call->arena, "%s/.mpig-copy-%d", folder, (int)getpid());
    if (!folder_create(folder, call->err))
        return false;
    int fd = open(staged, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return error_errno(call->err, "create", target);
    bool ok = pour_files(call, files, write_bytes, &(LocalFile){fd, target});
    ok = file_sync_and_close(fd, target, call->err) && ok &&
         (rename(staged, target) == 0 || error_errno(call->err, "create", target));
    if (!ok)
        unlink(staged);
    return ok && folder_sync(folder, call->err);
}

/* Makes `target` hold `files` in turn. On disk it gets the permissions of `model`, if that is too.
 */
static bool write_whole(const Invocation *call, Listing files, const Entry *target,
                        const char *model) {
    if (target->kind != ENTRY_ABSENT && target->kind != ENTRY_FILE)
        return error_set(call->err, ERROR_IO, NO_SPAN, "cannot replace \"%s\": it is not a file",
                         target->path);
    if (path_is_remote(target->path)) {
        Upload *upload = upload_new(target->path);
        bool ok = pour_files(call, files, upload_take, upload) && upload_publish(upload, call->err);
        upload_free(upload);
        return ok;
    }
    struct stat status;
    bool has_model = model && !path_is_remote(model) && stat(model, &status) == 0;
    return write_local(call, files, target->path,
                       has_model ? status.st_mode & ACCESSPERMS : DEFFILEMODE);
}

bool run_touch(const Invocation *call) {
    for (size_t i = 0; i < call->operand_count; i++) {
        Entry target;
        if (!find_target(call, i, &target) ||
            (!entry_exists(&target) && !write_whole(call, (Listing){0}, &target, NULL)))
            return false;
        if (!path_is_remote(target.path) && utimensat(AT_FDCWD, target.path, NULL, 0) != 0)
            return error_errno(call->err, "touch", target.path);
    }
    return true;
}

static bool copy_tree(const Invocation *call, const Entry *from, const char *to) {
    Entry target;
    if (!entry_find(to, &target, call->err))
        return false;
    if (from->kind == ENTRY_FILE)
        return write_whole(call, (Listing){.paths = (const char *[]){from->path}, 1}, &target,
                           from->path);
    if (from->kind != ENTRY_FOLDER)
        return error_set(call->err, ERROR_IO, NO_SPAN,
                         "cannot copy \"%s\": it is neither a file nor a folder", from->path);
    Entries entries = {0};
    if (!entries_list(from->path, text_of(""), &entries, call->arena, call->err))
        return false;
    bool needs_folder = !entries.count || !path_is_remote(to) || target.kind == ENTRY_FILE;
    bool ok = !needs_folder || file_system_of(to)->make_folder(to, call->err);
    /* _SUCCESS goes last, so that what a failure leaves does not look complete. */
    for (int is_last_round = 0; is_last_round <= 1; is_last_round++) {
        for (const Entry *entry = entries.at; ok && entry < entries.at + entries.count; entry++) {
            const char *name = entry_name(entry);
            if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0) /* S3 allows these. */
                ok = error_set(call->err, ERROR_IO, NO_SPAN,
                               "cannot copy \"%s\": no file can have that name", entry->path);
            else if ((strcmp(name, "_SUCCESS") == 0) == is_last_round)
                ok = copy_tree(call, entry, path_join(to, name, call->arena));
        }
    }
    return ok;
}

static bool move_tree(const Invocation *call, const Entry *from, const char *to) {
    if (!path_is_remote(from->path) && !path_is_remote(to)) {
        if (!folder_create(path_folder(to, call->arena), call->err))
            return false;
        if (rename(from->path, to) == 0)
            return true;
        if (errno != EXDEV)
            return error_errno(call->err, "move", from->path);
    }
    return copy_tree(call, from, to) && file_system_of(from->path)->remove(from, call->err);
}

typedef bool (*Transfer)(const Invocation *call, const Entry *from, const char *to);

/* Each source goes into the last operand if that is a folder; otherwise the only one becomes it. */
static bool transfer_all(const Invocation *call, Entries sources, Transfer transfer) {
    Arena *arena = call->arena;
    Entry target;
    if (!find_target(call, call->operand_count - 1, &target))
        return false;
    /* A folder on S3 need not exist before something is in it. */
    bool is_into = target.kind == ENTRY_FOLDER ||
                   (path_is_remote(target.path) && target.kind == ENTRY_ABSENT &&
                    text_ends_with(text_of(call->operands[call->operand_count - 1]), "/"));
    if (!is_into && sources.count > 1)
        return error_set(call->err, ERROR_IO, NO_SPAN,
                         "\"%s\" must be a folder, to take several files", target.path);
    for (const Entry *from = sources.at; from < sources.at + sources.count; from++) {
        const char *name = path_name(path_without_query(from->path, arena), arena);
        Entry to = target;
        if (is_into && !entry_find(path_join(target.path, name, arena), &to, call->err))
            return false;
        if (path_contains(from->path, to.path, arena))
            return error_set(call->err, ERROR_IO, NO_SPAN, "cannot put \"%s\" into itself",
                             from->path);
        if (entry_exists(&to) && !invocation_has(call, "-f"))
            return error_set(call->err, ERROR_IO, NO_SPAN, "\"%s\" already exists", to.path);
        if (!transfer(call, from, to.path))
            return false;
    }
    return true;
}

bool run_copy(const Invocation *call) {
    Entries sources = {0};
    return invocation_entries(call, 0, call->operand_count - 1, false, &sources) &&
           transfer_all(call, sources, copy_tree);
}

bool run_move(const Invocation *call) {
    Entries sources = {0};
    return invocation_entries(call, 0, call->operand_count - 1, false, &sources) &&
           entries_check_removable(call, sources) && transfer_all(call, sources, move_tree);
}

bool run_merge(const Invocation *call) {
    Listing files;
    Entry target;
    return find_target(call, call->operand_count - 1, &target) &&
           invocation_data_files(call, call->operand_count - 1, &files) &&
           write_whole(call, files, &target, NULL);
}

bool run_append(const Invocation *call) {
    Listing added, files = {0};
    Entry target;
    if (!find_target(call, call->operand_count - 1, &target) ||
        !invocation_data_files(call, call->operand_count - 1, &added))
        return false;
    target.path = path_resolve(target.path, call->arena); /* A link stays one. */
    if (target.kind == ENTRY_FILE)
        ARENA_APPEND(call->arena, files.paths, files.count, target.path);
    for (size_t i = 0; i < added.count; i++)
        ARENA_APPEND(call->arena, files.paths, files.count, added.paths[i]);
    return write_whole(call, files, &target, target.path);
}
