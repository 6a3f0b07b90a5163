/* Each lock is one byte of the file ".lock". Every release must agree on which. */
#include "io/warehouse/locks.h"

#include "base/journal.h"
#include "base/waiting.h"
#include "io/transport/file_system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CATALOG_BYTE = 0, TABLE_BYTE_COUNT = 1 << 30, RETRY_MICROSECONDS = 2000 };

/* From the FNV-1a hash of its name. */
static off_t byte_of(const char *table) {
    uint32_t hash = 2166136261U;
    for (; *table; table++)
        hash = (hash ^ (unsigned char)*table) * 16777619U;
    return 1 + (off_t)(hash >> 2);
}

static int open_locks(const Warehouse *warehouse, int access) {
    Arena arena = {0};
    int fd = open(path_join(warehouse->folder, ".lock", &arena), access | O_CREAT | O_CLOEXEC,
                  S_IRUSR | S_IWUSR);
    arena_free(&arena);
    return fd;
}

/* A `length` of 0 reaches to the end. */
static bool set_lock(int fd, short type, off_t start, off_t length) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
    return fcntl(fd, F_OFD_SETLK, &range) == 0;
}

static bool errno_is_conflict(void) {
    return errno == EAGAIN || errno == EACCES;
}

/* It polls, since Ctrl-C would not end a wait in the kernel. */
static bool lock(const Warehouse *warehouse, int fd, short type, off_t byte, Error *err) {
    while (!set_lock(fd, type, byte, 1)) {
        if (!errno_is_conflict())
            return error_errno(err, "lock the warehouse", warehouse->folder);
        if (!pause_until(monotonic_microseconds() + RETRY_MICROSECONDS, warehouse->cancelled))
            return error_set(err, ERROR_CANCELLED, NO_SPAN,
                             "interrupted while another process was using the table");
    }
    return true;
}

static bool take_hold(Warehouse *warehouse, const char *table, Error *err) {
    Holds *holds = &warehouse->holds;
    if (holds->fd < 0 && (holds->fd = open_locks(warehouse, O_RDWR)) < 0 &&
        (holds->fd = open_locks(warehouse, O_RDONLY)) < 0)
        return true; /* There is no warehouse yet, or it cannot be written. */
    map_put(&holds->tables, text_of(table), holds, &holds->arena);
    return lock(warehouse, holds->fd, F_RDLCK, byte_of(table), err);
}

bool warehouse_hold(Warehouse *warehouse, const char *table, Error *err) {
    Fact effect = {.err = err};
    return warehouse->draft ||
           fact_end(&effect, fact_begin(&effect) && take_hold(warehouse, table, err));
}

void warehouse_release(Warehouse *warehouse) {
    if (warehouse->holds.fd >= 0)
        close(warehouse->holds.fd);
    arena_free(&warehouse->holds.arena);
    warehouse->holds = (Holds){-1};
}

/* Two that both kept their holds would wait for each other, so only one may claim that. */
bool warehouse_keep_hold(Warehouse *warehouse, const char *table, Error *err) {
    Holds *holds = &warehouse->holds;
    off_t byte = byte_of(table);
    if (!map_get(&holds->tables, text_of(table)))
        return true;
    holds->is_kept = set_lock(holds->fd, F_UNLCK, 0, byte) &&
                     set_lock(holds->fd, F_UNLCK, byte + 1, 0) &&
                     set_lock(holds->fd, F_WRLCK, byte + TABLE_BYTE_COUNT, 1);
    if (holds->is_kept || !errno_is_conflict())
        return holds->is_kept || error_errno(err, "lock the warehouse", warehouse->folder);
    error_set(err, ERROR_IO, NO_SPAN,
              "another process is also overwriting \"%s\" from its own rows", table);
    return error_hint(err, "this would undo that change; run it again");
}

int locks_take_for_change(Warehouse *warehouse, const char *table, Error *err) {
    int fd = -1;
    if (table && warehouse->holds.is_kept) {
        fd = warehouse->holds.fd;
        warehouse->holds.fd = -1;
    }
    if (table)
        warehouse_release(warehouse);
    if (fd < 0 && (fd = open_locks(warehouse, O_RDWR)) < 0) {
        error_errno(err, "change the warehouse", warehouse->folder);
        return -1;
    }
    if ((!table || lock(warehouse, fd, F_WRLCK, byte_of(table), err)) &&
        lock(warehouse, fd, F_WRLCK, CATALOG_BYTE, err))
        return fd;
    close(fd);
    return -1;
}
