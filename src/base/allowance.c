#include "base/allowance.h"

#include "base/file.h"

#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* The limit that the control group in `folder` sets, or SIZE_MAX. */
typedef size_t (*ReadLimit)(const char *folder, bool is_version_2, Arena *arena);

/* The number in one place of a file's line, or SIZE_MAX for "max", -1 or no file. */
static size_t read_number(const char *folder, const char *name, size_t place, Arena *arena) {
    Buffer text = {0};
    file_read(arena_printf(arena, "%s/%s", folder, name), &text, &(Error){0});
    char *rest = buffer_finish(&text, arena);
    while (place--)
        strsep(&rest, " ");
    return rest && is_digit(*rest) ? strtoull(rest, NULL, 10) : SIZE_MAX;
}

static size_t read_memory_limit(const char *folder, bool is_version_2, Arena *arena) {
    return read_number(folder, is_version_2 ? "memory.max" : "memory.limit_in_bytes", 0, arena);
}

static size_t read_core_limit(const char *folder, bool is_version_2, Arena *arena) {
    size_t quota = read_number(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0, arena);
    if (quota == SIZE_MAX)
        return quota;
    size_t period = is_version_2 ? read_number(folder, "cpu.max", 1, arena)
                                 : read_number(folder, "cpu.cfs_period_us", 0, arena);
    return (quota - 1) / period + 1;
}

/* Lines read "0::/GROUP" in version 2 of control groups, and "4:cpu,cpuacct:/GROUP" in version 1.
 * A group is bound by the limits of those above it. A container sees only the top of the path. */
static size_t control_group_limit(const char *controller, ReadLimit read_limit) {
    Arena arena = {0};
    Buffer groups = {0};
    size_t limit = SIZE_MAX;
    file_read("/proc/self/cgroup", &groups, &(Error){0});
    for (char *rest = buffer_finish(&groups, &arena), *group; (group = strsep(&rest, "\n"));) {
        strsep(&group, ":");
        char *names = strsep(&group, ":");
        const char *first = strsep(&names, ",");
        if (!group || (*first && strcmp(first, controller) != 0))
            continue;
        for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
            *end = '\0';
            const char *folder = arena_printf(&arena, "/sys/fs/cgroup/%s%s", first, group);
            limit = size_min(limit, read_limit(folder, !*first, &arena));
        }
    }
    arena_free(&arena);
    return limit;
}

size_t allowed_memory(void) {
    size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit resource;
    if (getrlimit(RLIMIT_AS, &resource) == 0)
        limit = size_min(limit, resource.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &resource) == 0)
        limit = size_min(limit, resource.rlim_cur);
    return size_min(limit, control_group_limit("memory", read_memory_limit));
}

size_t allowed_cores(void) {
    cpu_set_t set;
    size_t cores = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
    return size_min(cores, control_group_limit("cpu", read_core_limit));
}
