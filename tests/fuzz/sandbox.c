/* A mutated script may name any path, server or command. The linker sends the calls that could
 * reach one here: a path outside the scratch folder does not exist, and nor does libcurl. No target
 * starts a program or a connection, so an attempt is a fault. */
#include "base/file.h"
#include "tests/fuzz/fuzz.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char *scratch;
static int outside;
static bool is_inside;

static void remove_scratch(void) {
    is_inside = false;
    file_remove_tree(scratch, &(Error){0});
}

static void make_scratch(void) {
    char *pattern;
    const char *folder = getenv("TMPDIR");
    bool ok = asprintf(&pattern, "%s/mpig-fuzz-XXXXXX", folder ? folder : "/tmp") > 0 &&
              mkdtemp(pattern) && (scratch = realpath(pattern, NULL)) &&
              (outside = open(".", O_PATH | O_CLOEXEC)) >= 0 && atexit(remove_scratch) == 0;
    assert(ok);
    free(pattern);
}

void sandbox_enter(void) {
    if (!scratch)
        make_scratch();
    is_inside = chdir(scratch) == 0;
    assert(is_inside);
}

void sandbox_leave(void) {
    is_inside = fchdir(outside) != 0;
    assert(!is_inside);
}

static bool is_below(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

static bool may_reach(const char *path, bool only_reads) {
    if (!is_inside ||
        (!strstr(path, "..") && (path[0] != '/' || is_below(path, scratch) ||
                                 (only_reads && is_below(path, "/usr/share/zoneinfo")))))
        return true;
    errno = ENOENT;
    return false;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
#define WRAPPER(type, name, ...)                                                                   \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAPPER(int, open, const char *path, int flags, mode_t mode) {
    return may_reach(path, (flags & O_ACCMODE) == O_RDONLY) ? __real_open(path, flags, mode) : -1;
}

WRAPPER(int, stat, const char *path, struct stat *status) {
    return may_reach(path, true) ? __real_stat(path, status) : -1;
}

WRAPPER(int, lstat, const char *path, struct stat *status) {
    return may_reach(path, true) ? __real_lstat(path, status) : -1;
}

WRAPPER(int, access, const char *path, int mode) {
    return may_reach(path, true) ? __real_access(path, mode) : -1;
}

WRAPPER(int, mkdir, const char *path, mode_t mode) {
    return may_reach(path, false) ? __real_mkdir(path, mode) : -1;
}

WRAPPER(DIR *, opendir, const char *path) {
    return may_reach(path, true) ? __real_opendir(path) : NULL;
}

WRAPPER(char *, realpath, const char *path, char *resolved) {
    return may_reach(path, true) ? __real_realpath(path, resolved) : NULL;
}

WRAPPER(void *, dlopen, const char *library, int flags) {
    return __real_dlopen(is_inside ? "./no-library" : library, flags);
}

WRAPPER(int, posix_spawnp, void) {
    abort();
}

WRAPPER(void *, mongoc_client_new_from_uri_with_error, void) {
    abort();
}
/* NOLINTEND(bugprone-reserved-identifier) */
