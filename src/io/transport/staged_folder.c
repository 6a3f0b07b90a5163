#include "io/transport/staged_folder.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

static bool refuse_existing(const char *target, Error *err) {
    error_set(err, ERROR_IO, NO_SPAN, "output \"%s\" already exists", target);
    return error_hint(err, "store elsewhere, or remove it first with: rmf %s", target);
}

static const char *existing_ancestor(const char *path, Arena *arena) {
    const char *parent = path_folder(path, arena);
    return file_exists(parent) || strcmp(parent, path) == 0 ? parent
                                                            : existing_ancestor(parent, arena);
}

bool staged_folder_open(StagedFolder *folder, const char *target, bool overwrites, Arena *arena,
                        Error *err) {
    *folder = (StagedFolder){.target = target, .overwrites = overwrites};
    if (!overwrites && file_exists(target))
        return refuse_existing(target, err);
    char *pattern = arena_printf(arena, "%s/.mpig-XXXXXX", existing_ancestor(target, arena));
    folder->wrapper = mkdtemp(pattern);
    if (!folder->wrapper)
        return error_errno(err, "create the output", target);
    folder->path = arena_printf(arena, "%s/output", folder->wrapper);
    return folder_create(folder->path, err);
}

/* Should the target appear after the check, rename fails unless it is an empty folder. That holds
 * on every file system, where RENAME_NOREPLACE does not. */
static bool publish(const StagedFolder *folder, Error *err) {
    bool exists = file_exists(folder->target);
    if (exists && !folder->overwrites)
        return refuse_existing(folder->target, err);
    int result = exists
                     ? renameat2(AT_FDCWD, folder->path, AT_FDCWD, folder->target, RENAME_EXCHANGE)
                     : rename(folder->path, folder->target);
    return result == 0 || error_errno(err, exists ? "replace" : "create", folder->target);
}

bool staged_folder_commit(const StagedFolder *folder, Arena *arena, Error *err) {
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
    if (folder->wrapper)
        file_remove_tree(folder->wrapper, &ignored);
}
