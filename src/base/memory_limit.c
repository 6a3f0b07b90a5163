#include "base/memory_limit.h"

#include "base/file.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A group is bound by the limits of those above it. A container sees only the top of the path. */
static size_t group_limit(const char *root, char *group, const char *file) {
    size_t limit = SIZE_MAX;
    Arena arena = {0};
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        Buffer text = {0};
        if (file_read(arena_printf(&arena, "%s%s/%s", root, group, file), &text, &(Error){0}) &&
            is_digit(*buffer_string(&text)))
            limit = size_min(limit, strtoull(text.bytes, NULL, 10));
        buffer_free(&text);
    }
    arena_free(&arena);
    return limit;
}

/* Lines read "0::/GROUP" in version 2 of control groups, and "4:memory:/GROUP" in version 1. */
static size_t control_group_limit(void) {
    Buffer groups = {0};
    size_t limit = SIZE_MAX;
    file_read("/proc/self/cgroup", &groups, &(Error){0});
    buffer_add_char(&groups, '\0');
    for (char *rest = groups.bytes, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        const char *controller = strsep(&line, ":");
        if (line && !*controller)
            limit = size_min(limit, group_limit("/sys/fs/cgroup", line, "memory.max"));
        else if (line && strcmp(controller, "memory") == 0)
            limit = size_min(limit,
                             group_limit("/sys/fs/cgroup/memory", line, "memory.limit_in_bytes"));
    }
    buffer_free(&groups);
    return limit;
}

size_t memory_limit(void) {
    size_t limit = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit resource;
    if (getrlimit(RLIMIT_AS, &resource) == 0)
        limit = size_min(limit, resource.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &resource) == 0)
        limit = size_min(limit, resource.rlim_cur);
    return size_min(limit, control_group_limit());
}
