#include "io/transport/staged_folder.h"

#include "base/file.h"
#include "io/transport/location.h"
#include "io/transport/s3_folder.h"
#include "io/transport/surroundings.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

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

static const char *existing_ancestor(const char *path, Arena *arena) {
    const char *parent = path_folder(path, arena);
    return file_exists(parent) || strcmp(parent, path) == 0 ? parent
                                                            : existing_ancestor(parent, arena);
}

static bool stage_beside(StagedFolder *folder, const char *neighbour, Arena *arena, Error *err) {
    char *pattern = arena_printf(arena, "%s/.mpig-XXXXXX",
                                 path_is_remote(neighbour) ? surroundings.env->temporary_folder
                                                           : existing_ancestor(neighbour, arena));
    folder->wrapper = mkdtemp(pattern);
    if (!folder->wrapper)
        return error_errno(err, "create the output", folder->target);
    folder->path = arena_printf(arena, "%s/output", folder->wrapper);
    return folder_create(folder->path, err);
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
static bool publish(const StagedFolder *folder, Error *err) {
    Entry existing;
    if (!staged_folder_check_target(folder, &existing, err))
        return false;
    bool exists = entry_exists(&existing);
    int result = exists
                     ? renameat2(AT_FDCWD, folder->path, AT_FDCWD, folder->target, RENAME_EXCHANGE)
                     : rename(folder->path, folder->target);
    return result == 0 || error_errno(err, exists ? "replace" : "create", folder->target);
}

bool staged_folder_commit(const StagedFolder *folder, Arena *arena, Error *err) {
    if (path_is_remote(folder->target))
        return s3_folder_publish(folder, arena, err);
    const char *parent = path_folder(folder->target, arena);
    const char *ancestor = existing_ancestor(folder->target, arena);
    bool ok = file_create(arena_printf(arena, "%s/_SUCCESS", folder->path), text_of(""), err) &&
              folder_sync(folder->path, err) && folder_create(parent, err) && publish(folder, err);
    for (; ok && strcmp(parent, ancestor) != 0; parent = path_folder(parent, arena))
        ok = folder_sync(parent, err);
    return ok && folder_sync(ancestor, err);
}

void staged_folder_close(const StagedFolder *folder) {
    Error ignored = {0};
    upload_free(folder->upload);
    if (folder->wrapper)
        file_remove_tree(folder->wrapper, &ignored);
}
