#include "io/transport/listing.h"

#include "base/file.h"
#include "base/suggest.h"
#include "io/transport/location.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool is_hidden(const char *name) {
    return name[0] == '.' || name[0] == '_';
}

static int is_visible_entry(const struct dirent *entry) {
    return !is_hidden(entry->d_name);
}

static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void add_file(Listing *listing, const char *path, int64_t size, Arena *arena) {
    ARENA_APPEND(arena, listing->paths, listing->count, arena_string(arena, text_of(path)));
    listing->size = size < 0 || listing->size < 0 ? -1 : listing->size + size;
}

static bool add_folder(Listing *listing, const char *folder, Arena *arena, Error *err) {
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible_entry, compare_entries);
    if (count < 0)
        return error_errno(err, "list the folder", folder);
    const char *slash = text_ends_with(text_of(folder), "/") ? "" : "/";
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *path = arena_printf(arena, "%s%s%s", folder, slash, entries[i]->d_name);
        ok = ok && listing_add_path(listing, path, arena, err);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

/* Looks for a name near the first part of `path` that is missing. */
static bool hint_near_path(const char *path, Arena *arena, Error *err) {
    const char *folder = path_folder(path, arena);
    if (!file_exists(folder) && strcmp(folder, path) != 0)
        return hint_near_path(folder, arena, err);
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    Suggestion near = {.wanted = text_of(path_name(path, arena))};
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (entry->d_name[0] != '.' && !text_is(near.wanted, entry->d_name))
            suggestion_offer(&near, entry->d_name);
    closedir(entries);
    if (!near.best[0] || strcmp(folder, ".") == 0)
        return suggestion_hint(&near, err);
    return error_hint(err, "did you mean \"%s/%s\"?", strcmp(folder, "/") == 0 ? "" : folder,
                      near.best);
}

bool listing_add_path(Listing *listing, const char *path, Arena *arena, Error *err) {
    struct stat status;
    if (stat(path, &status) != 0) {
        if (errno != ENOENT)
            return error_errno(err, "read", path);
        error_set(err, ERROR_IO, NO_SPAN, "input \"%s\" does not exist", path);
        return hint_near_path(path, arena, err);
    }
    if (S_ISDIR(status.st_mode))
        return add_folder(listing, path, arena, err);
    add_file(listing, path, S_ISREG(status.st_mode) ? status.st_size : -1, arena);
    return true;
}

/* To pass over a folder that cannot be read would lose its rows. */
static int stops_glob(const char *path, int error) {
    return error != ENOENT && error != ENOTDIR;
}

static bool add_glob(Listing *listing, const char *pattern, Arena *arena, Error *err) {
    glob_t matches = {0};
    int result = glob(pattern, GLOB_BRACE | GLOB_NOSORT, stops_glob, &matches);
    bool ok = result == 0 || result == GLOB_NOMATCH ||
              error_set(err, ERROR_IO, NO_SPAN, "cannot list a folder of \"%s\"", pattern);
    if (result == 0)
        qsort(matches.gl_pathv, matches.gl_pathc, sizeof(char *), compare_paths);
    bool is_matched = false;
    for (size_t i = 0; ok && i < matches.gl_pathc; i++) {
        const char *path = matches.gl_pathv[i];
        bool is_repeat = i > 0 && strcmp(path, matches.gl_pathv[i - 1]) == 0;
        if (!is_repeat && !is_hidden(path_name(path, arena))) {
            is_matched = true;
            ok = listing_add_path(listing, path, arena, err);
        }
    }
    globfree(&matches);
    if (!ok || is_matched)
        return ok;
    error_set(err, ERROR_IO, NO_SPAN, "no file matches \"%s\"", pattern);
    return hint_near_path(pattern, arena, err);
}

static bool add_item(Listing *listing, const char *item, Arena *arena, Error *err) {
    if (location_is_standard(item)) {
        add_file(listing, item, -1, arena);
        return true;
    }
    const char *path = location_path(item, err);
    if (!path)
        return false;
    if (path[0] != '/' && listing->folder && strcmp(listing->folder, path_resolve(".", arena)) != 0)
        path = arena_printf(arena, "%s/%s", listing->folder, path);
    bool is_glob = strpbrk(path, "*?[{\\") && !file_exists(path);
    return (is_glob ? add_glob : listing_add_path)(listing, path, arena, err);
}

bool listing_add_location(Listing *listing, const char *location, Arena *arena, Error *err) {
    for (const char *item; (item = location_next_item(&location, arena));)
        if (!add_item(listing, item, arena, err))
            return false;
    return true;
}
