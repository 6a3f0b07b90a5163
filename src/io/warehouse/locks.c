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

static bool set_lock(int fd, short type, off_t byte) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(fd, F_OFD_SETLK, &range) == 0;
}

static bool errno_is_conflict(void) {
    return errno == EAGAIN || errno == EACCES;
}

/* It polls, since Ctrl-C would not end a wait in the kernel. */
static bool lock(const Warehouse *warehouse, int fd, short type, off_t byte, Error *err) {
    while (!set_lock(fd, type, byte)) {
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

bool warehouse_is_holding(const Warehouse *warehouse, const char *table) {
    return map_get(&warehouse->holds.tables, text_of(table));
}

static bool is_kept(const Holds *holds, const char *table) {
    return map_get(&holds->kept, text_of(table));
}

bool warehouse_claim(Warehouse *warehouse, const char *table, bool keeps_hold, Error *err) {
    Holds *holds = &warehouse->holds;
    if (keeps_hold)
        map_put(&holds->kept, text_of(table), holds, &holds->arena);
    if (set_lock(holds->fd, is_kept(holds, table) ? F_WRLCK : F_RDLCK,
                 byte_of(table) + TABLE_BYTE_COUNT))
        return true;
    if (!errno_is_conflict())
        return error_errno(err, "lock the warehouse", warehouse->folder);
    error_set(err, ERROR_IO, NO_SPAN,
              "another process is also writing \"%s\", in a statement that overwrites a table from "
              "its own rows",
              table);
    return error_hint(err, "one could undo the other; run this again when that has ended");
}

static void release_all_but_kept(Warehouse *warehouse) {
    const Holds *holds = &warehouse->holds;
    if (!holds->kept.count)
        warehouse_release(warehouse);
    for (size_t i = 0; i < holds->tables.count; i++) {
        const char *table = holds->tables.entries[i].key.bytes;
        if (!is_kept(holds, table))
            set_lock(holds->fd, F_UNLCK, byte_of(table));
    }
}

int locks_begin_change(Warehouse *warehouse, const char *table, Error *err) {
    if (table)
        release_all_but_kept(warehouse);
    int fd = table && is_kept(&warehouse->holds, table) ? warehouse->holds.fd
                                                        : open_locks(warehouse, O_RDWR);
    if (fd < 0) {
        error_errno(err, "change the warehouse", warehouse->folder);
        return -1;
    }
    if ((!table || lock(warehouse, fd, F_WRLCK, byte_of(table), err)) &&
        lock(warehouse, fd, F_WRLCK, CATALOG_BYTE, err))
        return fd;
    locks_end_change(warehouse, table, fd);
    return -1;
}

void locks_end_change(const Warehouse *warehouse, const char *table, int fd) {
    if (fd == warehouse->holds.fd) {
        set_lock(fd, F_UNLCK, CATALOG_BYTE);
        set_lock(fd, F_RDLCK, byte_of(table));
    } else {
        close(fd);
    }
}
