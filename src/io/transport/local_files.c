#include "io/transport/file_system.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* False, with errno set, if `name` in `folder` leads to nothing that can be seen. */
static bool describe(int folder, const char *name, Entry *entry) {
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    entry->is_link = S_ISLNK(status.st_mode);
    if (entry->is_link && fstatat(folder, name, &status, 0) != 0)
        return false;
    entry->kind = S_ISDIR(status.st_mode)   ? ENTRY_FOLDER
                  : S_ISREG(status.st_mode) ? ENTRY_FILE
                                            : ENTRY_STREAM;
    entry->size = status.st_size;
    entry->modified = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
    return true;
}

static bool find_status(Entry *entry, Error *err) {
    if (describe(AT_FDCWD, entry->path, entry) || (entry->is_link && !errno_is_fault()) ||
        errno == ENOENT || errno == ENOTDIR)
        return true;
    entry->kind = ENTRY_DENIED;
    return error_errno(err, "read", entry->path);
}

static bool list(const char *folder, Text prefix, Entries *entries, Arena *arena, Error *err) {
    DIR *stream = opendir(*folder ? folder : ".");
    if (!stream && errno == ENOMEM)
        memory_ran_out();
    if (!stream)
        return error_errno(err, "list the folder", folder);
    bool ok = true;
    for (const struct dirent *item; ok && (errno = 0, item = readdir(stream));) {
        const char *name = item->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
            strncmp(name, prefix.bytes, prefix.length) != 0)
            continue;
        Entry entry = {path_join(folder, name, arena)};
        if (describe(dirfd(stream), name, &entry) || (entry.is_link && !errno_is_fault()))
            ARENA_APPEND(arena, entries->at, entries->count, entry);
        else if (errno != ENOENT) /* Else it has just gone. */
            ok = error_errno(err, "read", entry.path);
    }
    ok = ok && (errno == 0 || error_errno(err, "list the folder", folder));
    closedir(stream);
    return ok;
}

/* It may have been named twice, or have lain in something that was removed before it. */
static bool remove_tree(const Entry *entry, Error *err) {
    return !file_exists(entry->path) || file_remove_tree(entry->path, err);
}

const FileSystem local_files = {find_status, list, .make_folder = folder_create,
                                .remove = remove_tree};
