#include "base/file.h"

#include "base/aftermath.h"
#include "base/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 256 << 10, TREE_OPEN_FOLDERS = 32 };

static bool read_chunk(int fd, const char *name, Buffer *out, bool *at_end, Error *err) {
    ssize_t count = read(fd, buffer_reserve(out, CHUNK), CHUNK);
    if (count < 0)
        return error_errno(err, "read", name);
    out->length += (size_t)count;
    *at_end = count == 0;
    return true;
}

bool file_read_rest(int fd, const char *name, Buffer *out, Error *err) {
    for (bool at_end = false; !at_end;)
        if (!read_chunk(fd, name, out, &at_end, err))
            return false;
    return true;
}

static bool read_whole(const char *path, Buffer *out, Error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "open", path);
    bool ok = file_read_rest(fd, path, out, err);
    close(fd);
    return ok;
}

bool file_read(const char *path, Buffer *out, Error *err) {
    Fact fact = {"the contents of", path, out, err};
    return fact_end(&fact, fact_begin(&fact) && read_whole(path, out, err));
}

bool file_read_at(int fd, uint64_t offset, void *out, size_t length) {
    for (size_t done = 0; done < length;) {
        errno = EIO; /* If the file ends too soon. */
        ssize_t count = pread(fd, (char *)out + done, length - done, (off_t)(offset + done));
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

bool file_write_all(int fd, const char *name, Text bytes, Error *err) {
    while (bytes.length) {
        ssize_t count = write(fd, bytes.bytes, bytes.length);
        if (count < 0 && errno == EPIPE && fd == STDOUT_FILENO)
            return error_set(err, ERROR_READER_LEFT, NO_SPAN, "%s was closed", name);
        if (count < 0)
            return error_errno(err, "write to", name);
        bytes = text_from(bytes, (size_t)count);
    }
    return true;
}

bool file_overwrite(const char *path, Text contents, Error *err) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_errno(err, "create", path);
    bool ok = file_write_all(fd, path, contents, err);
    return (close(fd) == 0 || !ok || error_errno(err, "write", path)) && ok;
}

bool file_create(const char *path, Text contents, Error *err) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_errno(err, "create", path);
    if (contents.length && file_write_all(fd, path, contents, err))
        return file_sync_and_close(fd, path, err);
    close(fd); /* An empty file is all in its folder's entry. */
    return contents.length == 0;
}

bool file_sync_and_close(int fd, const char *name, Error *err) {
    bool ok = fsync(fd) == 0 || errno == EINVAL || error_errno(err, "write to", name);
    return (close(fd) == 0 || error_errno(err, "write to", name)) && ok;
}

bool folder_sync_its_disk(const char *path, const char *name, Error *err) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = (fd >= 0 && syncfs(fd) == 0) || error_errno(err, "write to", name);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool folder_sync(const char *path, Error *err) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 ? file_sync_and_close(fd, path, err) : error_errno(err, "open", path);
}

int file_open_temporary(const char *folder, Error *err) {
    int fd = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EOPNOTSUPP) { /* As on NFS. */
        Buffer path = {0};
        buffer_printf(&path, "%s/mpig-XXXXXX", folder);
        fd = scratch_open_unnamed(path.bytes);
        buffer_free(&path);
    }
    if (fd < 0)
        error_errno(err, "create a temporary file in", folder);
    return fd;
}

bool errno_is_fault(void) {
    return errno != ENOENT && errno != ENOTDIR && errno != EISDIR && errno != ENAMETOOLONG &&
           errno != ELOOP && errno != EACCES;
}

bool file_find(const char *path, bool *exists, Error *err) {
    struct stat status;
    Fact fact = {"the existence of", path};
    *exists = fact_end(&fact, fact_begin(&fact) && lstat(path, &status) == 0);
    return *exists || !errno_is_fault() || error_errno(err, "read", path);
}

bool file_exists(const char *path) {
    bool exists;
    Error ignored;
    return !file_find(path, &exists, &ignored) || exists;
}

bool file_is_folder(const char *path) {
    struct stat status;
    Fact fact = {"the kind of", path};
    return fact_end(&fact,
                    fact_begin(&fact) && stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

const char *path_real(const char *path, Arena *arena) {
    char resolved[PATH_MAX];
    Buffer answer = {0};
    Fact fact = {"the real path of", path, &answer};
    bool exists = fact_begin(&fact) && realpath(path, resolved);
    if (exists)
        buffer_add(&answer, resolved);
    exists = fact_end(&fact, exists);
    const char *real = exists ? arena_string(arena, buffer_text(&answer)) : NULL;
    buffer_free(&answer);
    return real;
}

static bool make_folder(const char *path) {
    return mkdir(path, 0777) == 0 || (errno == EEXIST && file_is_folder(path));
}

/* Nothing is allocated once the first folder is made. */
bool folder_create(const char *path, Error *err) {
    if (make_folder(path))
        return true;
    if (errno != ENOENT)
        return error_errno(err, "create the folder", path);
    Arena arena = {0};
    const char *parent = path_folder(path, &arena);
    bool ok = (strcmp(parent, path) == 0 || folder_create(parent, err)) &&
              (make_folder(path) || error_errno(err, "create the folder", path));
    arena_free(&arena);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    return remove(path);
}

bool file_remove_tree(const char *path, Error *err) {
    if (nftw(path, remove_entry, TREE_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0)
        return true;
    if (errno == ENOMEM)
        memory_ran_out();
    return error_errno(err, "remove", path);
}

char *path_folder(const char *path, Arena *arena) {
    return dirname(arena_string(arena, text_of(path)));
}

char *path_name(const char *path, Arena *arena) {
    return basename(arena_string(arena, text_of(path)));
}
