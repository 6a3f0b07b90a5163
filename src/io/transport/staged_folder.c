#include "io/transport/staged_folder.h"

#include "base/aftermath.h"
#include "base/file.h"
#include "io/transport/location.h"
#include "io/transport/s3_folder.h"
#include "io/transport/s3_ledger.h"
#include "io/transport/surroundings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool staged_folder_check_path(const char *target, Error *err) {
    return path_check_writable(target, err) &&
           (!path_is_remote(target) || *url_split(target).path ||
            error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is a whole bucket, not a folder in one",
                      target));
}

bool staged_folder_fail_existing(const char *target, Error *err) {
    error_set(err, ERROR_IO, NO_SPAN, "output \"%s\" already exists", target);
    return error_hint(err, "store elsewhere, or remove it first with: rmf %s", target);
}

bool staged_folder_check_target(const StagedFolder *folder, Entry *existing, Error *err) {
    return entry_find(folder->target, existing, err) &&
           (folder->overwrites || !entry_exists(existing) ||
            staged_folder_fail_existing(folder->target, err));
}

static const char *existing_ancestor(const char *path, Arena *arena, Error *err) {
    const char *parent = path_folder(path, arena);
    bool exists;
    if (!file_find(parent, &exists, err))
        return NULL;
    return exists || strcmp(parent, path) == 0 ? parent : existing_ancestor(parent, arena, err);
}

bool staged_folder_make(StagedFolder *folder, const char *parent, Arena *arena, Error *err) {
    folder->wrapper = scratch_folder_create(arena_printf(arena, "%s/.mpig-XXXXXX", parent));
    folder->path = folder->wrapper ? path_join(folder->wrapper, "output", arena) : NULL;
    return (folder->path && mkdir(folder->path, 0777) == 0) ||
           error_errno(err, "create the output", folder->target);
}

bool staged_folder_make_parents(const StagedFolder *folder, const char *name, Arena *arena,
                                Error *err) {
    for (const char *end = name; (end = strchr(end, '/')); end++) {
        const char *parent = arena_string(arena, text_between(name, end));
        if (mkdir(path_join(folder->path, parent, arena), 0777) != 0 && errno != EEXIST)
            return error_errno(err, "create the folder", path_join(folder->target, parent, arena));
    }
    return true;
}

Upload *staged_folder_add_upload(StagedFolder *folder, const char *name, Arena *arena) {
    Upload *upload = upload_new_in_ledger(path_join(folder->target, name, arena), folder->ledger);
    ARENA_APPEND(arena, folder->uploads, folder->upload_count, upload);
    return upload;
}

static bool stage_beside(StagedFolder *folder, const char *neighbour, Arena *arena, Error *err) {
    const char *place = path_is_remote(neighbour) ? surroundings.env->temporary_folder
                                                  : existing_ancestor(neighbour, arena, err);
    return place && staged_folder_make(folder, place, arena, err);
}

bool staged_folder_open(StagedFolder *folder, const char *target, bool overwrites, Arena *arena,
                        Error *err) {
    *folder = (StagedFolder){.target = target, .overwrites = overwrites};
    return staged_folder_check_path(target, err) &&
           staged_folder_check_target(folder, &(Entry){0}, err) &&
           stage_beside(folder, target, arena, err);
}

bool staged_folder_open_inside(StagedFolder *folder, const char *target, Arena *arena, Error *err) {
    *folder = (StagedFolder){.target = target};
    return staged_folder_check_path(target, err) &&
           stage_beside(folder, path_join(target, "output", arena), arena, err);
}

/* Should the target appear after the check, rename fails unless it is an empty folder. That holds
 * on every file system, where RENAME_NOREPLACE does not. */
static bool publish(const StagedFolder *folder, bool exists, Error *err) {
    int result = exists
                     ? renameat2(AT_FDCWD, folder->path, AT_FDCWD, folder->target, RENAME_EXCHANGE)
                     : rename(folder->path, folder->target);
    return result == 0 || error_errno(err, exists ? "replace" : "create", folder->target);
}

static bool sync_parents(const char *parent, const char *ancestor, Arena *arena, Error *err) {
    return folder_sync(parent, err) &&
           (strcmp(parent, ancestor) == 0 ||
            sync_parents(path_folder(parent, arena), ancestor, arena, err));
}

static bool commit_locally(const StagedFolder *folder, Arena *arena, Error *err) {
    const char *parent = path_folder(folder->target, arena);
    const char *ancestor = existing_ancestor(folder->target, arena, err);
    Entry existing;
    if (!ancestor ||
        !file_create(arena_printf(arena, "%s/_SUCCESS", folder->path), text_of(""), err) ||
        !folder_sync(folder->path, err) || !staged_folder_check_target(folder, &existing, err))
        return false;
    if (!folder_create(parent, err) || !publish(folder, entry_exists(&existing), err)) {
        for (; strcmp(parent, ancestor) != 0; parent = path_folder(parent, arena))
            rmdir(parent);
        return false;
    }
    aftermath_note_commit();
    return sync_parents(parent, ancestor, arena, err) ||
           error_hint(err, "\"%s\" is in place, but may not survive a crash of the machine",
                      folder->target);
}

bool staged_folder_commit(const StagedFolder *folder, Arena *arena, Error *err) {
    if (!path_is_remote(folder->target))
        return commit_locally(folder, arena, err);
    if (!s3_folder_publish(folder, arena, err))
        return false;
    aftermath_note_commit();
    return true;
}

/* Under another name, a task that is still running can add nothing while it is being removed. */
static void remove_shared(const char *wrapper) {
    Arena arena = {0};
    const char *moved = arena_printf(&arena, "%s-ended", wrapper);
    if (rename(wrapper, moved) == 0)
        scratch_remove(moved);
    arena_free(&arena);
}

void staged_folder_close(const StagedFolder *folder) {
    if (folder->is_shared && folder->ledger)
        s3_ledger_close(folder->ledger, folder->uploads, folder->upload_count);
    else if (folder->is_shared)
        remove_shared(folder->wrapper);
    for (size_t i = 0; i < folder->upload_count; i++)
        upload_free(folder->uploads[i]);
    if (folder->wrapper)
        scratch_remove(folder->wrapper);
}
