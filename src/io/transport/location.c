#include "io/transport/location.h"

#include "base/file.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

Text location_scheme(const char *location) {
    const char *end = location;
    while (is_letter(*end) || is_digit(*end) || *end == '+')
        end++;
    return text_between(location, strncmp(end, "://", 3) == 0 ? end : location);
}

const char *location_path(const char *location, Error *err) {
    static const char *const local_prefixes[] = {"file://localhost/", "file:///", "file:/"};
    Text scheme = location_scheme(location);
    for (size_t i = 0; i < COUNT_OF(local_prefixes); i++) {
        const char *prefix = local_prefixes[i];
        if (text_starts_with(text_of(location), prefix) && location[strlen(prefix)] != '/')
            return location + strlen(prefix) - 1;
    }
    if (!location[0]) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "the location is empty");
    } else if (text_is(scheme, "file")) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "\"%s\" names a file on another host", location);
        error_hint(err, "a local path follows three slashes, as in file:///data/in.tsv");
    } else if (scheme.length) {
        error_set(err, ERROR_IO, NO_SPAN, "files at %.*s:// locations are not supported",
                  TEXT_ARGS(scheme));
        error_hint(err, "to use a local copy, run with --remap %.*s://PREFIX=FOLDER",
                   TEXT_ARGS(scheme));
    } else {
        return location;
    }
    return NULL;
}

const char *location_next_item(const char **list, Arena *arena) {
    const char *start = *list, *end = start;
    if (!start)
        return NULL;
    if (file_exists(start)) /* A file's name may hold a comma. */
        end += strlen(start);
    for (int depth = 0; *end && (*end != ',' || depth > 0); end++)
        depth += (*end == '{') - (*end == '}');
    *list = *end ? end + 1 : NULL;
    return arena_string(arena, text_between(start, end));
}

const char *path_resolve(const char *path, Arena *arena) {
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return arena_string(arena, text_of(resolved));
    const char *folder = path_folder(path, arena), *name = path_name(path, arena);
    if (strcmp(folder, path) == 0)
        return path;
    folder = path_resolve(folder, arena);
    if (strcmp(name, ".") == 0)
        return folder;
    if (strcmp(name, "..") == 0)
        return path_folder(folder, arena);
    return arena_printf(arena, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
}

/* Whether the two agree, name by name, for as far as the shorter goes. */
static bool pattern_overlaps(const char *pattern, const char *path, Arena *arena) {
    /* Taking "{a,b}..." as "*" can only find an overlap too many. */
    if (strchr(pattern, '{'))
        pattern = arena_printf(arena, "%.*s*", (int)strcspn(pattern, "{"), pattern);
    char *wanted_rest = arena_string(arena, text_of(path_resolve(pattern, arena)));
    char *name_rest = arena_string(arena, text_of(path_resolve(path, arena)));
    while (wanted_rest && name_rest) {
        const char *wanted = strsep(&wanted_rest, "/"), *name = strsep(&name_rest, "/");
        if (*wanted && *name && strcmp(wanted, name) != 0 && fnmatch(wanted, name, 0) != 0)
            return false;
    }
    return true;
}

bool location_overlaps(const char *loaded, const char *stored) {
    Error ignored = {0};
    const char *path = location_path(stored, &ignored);
    if (!path || location_is_standard(stored))
        return false;
    Arena arena = {0};
    bool overlaps = false;
    for (const char *item; !overlaps && (item = location_next_item(&loaded, &arena));) {
        const char *pattern = location_path(item, &ignored);
        overlaps = pattern && pattern_overlaps(pattern, path, &arena);
    }
    arena_free(&arena);
    return overlaps;
}
