/* A library for LD_PRELOAD that makes calls of one kind fail.
 *   FAULT_KIND         one of the names that is_due is given below
 *   FAULT_FIRST, _LAST which calls of that kind fail, counting from 1 once the libraries are loaded
 *   FAULT_REPORT       a descriptor, to which a byte is written when the first does
 * The program's children get no faults. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* dlsym allocates, so it cannot be used to find these. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static const char *chosen_kind = "";
static long first, last, report;
static atomic_long call_count;

static long number_in(const char *name) {
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : 0;
}

__attribute__((constructor)) static void arm(void) {
    unsetenv("LD_PRELOAD");
    first = number_in("FAULT_FIRST");
    last = number_in("FAULT_LAST");
    report = number_in("FAULT_REPORT");
    const char *kind = getenv("FAULT_KIND");
    chosen_kind = kind ? kind : "";
}

static bool is_due(const char *kind, int error) {
    if (strcmp(kind, chosen_kind) != 0)
        return false;
    long number = ++call_count;
    if (number < first || number > last)
        return false;
    if (number == first)
        syscall(SYS_write, report, "!", 1);
    errno = error;
    return true;
}

void *malloc(size_t size) {
    return is_due("allocate", ENOMEM) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return is_due("allocate", ENOMEM) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    return size && is_due("allocate", ENOMEM) ? NULL : __libc_realloc(memory, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
    return is_due("allocate", ENOMEM) ? NULL : __libc_memalign(alignment, size);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    return is_due("allocate", ENOMEM) ? MAP_FAILED
                                      : REAL(mmap)(address, size, protection, flags, fd, offset);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *data) {
    return is_due("thread", EAGAIN) ? EAGAIN : REAL(pthread_create)(thread, how, run, data);
}

static size_t perhaps_short(size_t size) {
    return size > 1 && is_due("short", errno) ? 1 + size / 2 % 1000 : size;
}

ssize_t read(int fd, void *bytes, size_t size) {
    return is_due("read", EIO) ? -1 : REAL(read)(fd, bytes, perhaps_short(size));
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset) {
    return is_due("read", EIO) ? -1 : REAL(pread)(fd, bytes, perhaps_short(size), offset);
}

struct dirent *readdir(DIR *folder) {
    return is_due("read", EIO) ? NULL : REAL(readdir)(folder);
}

ssize_t write(int fd, const void *bytes, size_t size) {
    return fd != STDERR_FILENO && is_due("write", ENOSPC)
               ? -1
               : REAL(write)(fd, bytes, perhaps_short(size));
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset) {
    return is_due("write", ENOSPC) ? -1 : REAL(pwrite)(fd, bytes, perhaps_short(size), offset);
}

int posix_fallocate(int fd, off_t offset, off_t size) {
    return is_due("write", ENOSPC) ? ENOSPC : REAL(posix_fallocate)(fd, offset, size);
}

int mkdir(const char *path, mode_t mode) {
    return is_due("write", ENOSPC) ? -1 : REAL(mkdir)(path, mode);
}

char *mkdtemp(char *pattern) {
    return is_due("write", ENOSPC) ? NULL : REAL(mkdtemp)(pattern);
}

/* No test pulls the plug, so these need not wait for the disk. */
int fsync(int fd) {
    return is_due("sync", EIO) ? -1 : 0;
}

int syncfs(int fd) {
    return fsync(fd);
}

int rename(const char *from, const char *to) {
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    return is_due("rename", EIO) ? -1 : REAL(renameat2)(from_folder, from, to_folder, to, flags);
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = flags & O_CREAT || is_unnamed ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (is_unnamed && is_due("unnamed", EOPNOTSUPP))
        return -1;
    return is_due("open", EMFILE) ? -1 : REAL(open)(path, flags, mode);
}

DIR *opendir(const char *path) {
    return is_due("open", EMFILE) ? NULL : REAL(opendir)(path);
}

int mkostemp(char *pattern, int flags) {
    return is_due("open", EMFILE) ? -1 : REAL(mkostemp)(pattern, flags);
}

int fstatat(int folder, const char *path, struct stat *status, int flags) {
    return is_due("stat", EIO) ? -1 : REAL(fstatat)(folder, path, status, flags);
}

int stat(const char *path, struct stat *status) {
    return fstatat(AT_FDCWD, path, status, 0);
}

int lstat(const char *path, struct stat *status) {
    return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int fstat(int fd, struct stat *status) {
    return fstatat(fd, "", status, AT_EMPTY_PATH);
}
