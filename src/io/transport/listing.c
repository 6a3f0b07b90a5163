#include "io/transport/listing.h"

#include "base/file.h"
#include "base/suggest.h"
#include "io/transport/glob.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"

#include <dirent.h>
#include <errno.h>

/* Looks for a name near the first part of `path` that is missing. */
static bool hint_near_path(const char *path, Arena *arena, Error *err) {
    if (path_is_remote(path))
        return false;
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

static bool fail_absent(const char *path, Arena *arena, Error *err) {
    error_set(err, ERROR_IO, NO_SPAN, "input \"%s\" does not exist", path);
    return hint_near_path(path, arena, err);
}

void listing_add_extent(Listing *listing, const Extent *extent, Arena *arena) {
    int64_t size = extent_is_cut(extent) ? (int64_t)(extent->end - extent->start) : extent->size;
    ARENA_APPEND(arena, listing->paths, listing->count, extent->path);
    map_put(&listing->extents, text_of(extent->path), arena_copy(arena, extent, sizeof *extent),
            arena);
    listing->size = size < 0 || listing->size < 0 ? -1 : listing->size + size;
}

static bool is_choosy(const Listing *listing) {
    return listing->test && listing->test->wants;
}

static bool wants_folder(const Listing *listing, Text folder, Arena *arena) {
    return !is_choosy(listing) ||
           listing->test->wants(listing->test, arena_printf(arena, "%.*s/", TEXT_ARGS(folder)));
}

static bool add_entry(Listing *listing, const Entry *entry, Arena *arena, Error *err);

/* `names` is the end of its path that a listing or a glob has found. */
static bool add_unless_hidden(Listing *listing, const Entry *entry, const char *names, Arena *arena,
                              Error *err) {
    while (!name_is_hidden(names) && strchr(names, '/'))
        names = strchr(names, '/') + 1;
    if (strcmp(names, UNFINISHED_MARK) != 0)
        return name_is_hidden(names) || add_entry(listing, entry, arena, err);
    error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is the output of a STORE that has not finished",
              path_folder(entry->path, arena));
    return error_hint(err, "if that STORE was killed, remove the folder and run it again");
}

static bool add_folder(Listing *listing, const char *folder, Arena *arena, Error *err) {
    const FileSystem *files = file_system_of(folder);
    Entries entries = {0};
    bool ok = files->list_deep && !is_choosy(listing)
                  ? entries_list_deep(folder, &entries, arena, err)
                  : entries_list(folder, text_of(""), &entries, arena, err);
    size_t skipped = strlen(path_join(folder, "", arena));
    for (size_t i = 0; ok && i < entries.count; i++)
        ok = add_unless_hidden(listing, &entries.at[i], entries.at[i].path + skipped, arena, err);
    return ok;
}

static bool add_entry(Listing *listing, const Entry *entry, Arena *arena, Error *err) {
    if (entry->kind == ENTRY_ABSENT)
        return fail_absent(entry->path, arena, err);
    if (entry->kind == ENTRY_FOLDER)
        return !wants_folder(listing, text_of(entry->path), arena) ||
               add_folder(listing, entry->path, arena, err);
    Extent extent = {entry->path, entry->kind == ENTRY_FILE ? entry->size : -1, entry->modified};
    listing_add_extent(listing, &extent, arena);
    return true;
}

bool listing_add_path(Listing *listing, const char *path, Arena *arena, Error *err) {
    Entry entry;
    return entry_find(arena_string(arena, text_of(path)), &entry, err) &&
           add_entry(listing, &entry, arena, err);
}

static bool add_matches(Listing *listing, const char *pattern, Arena *arena, Error *err) {
    Entries matches = {0};
    if (!glob_find(pattern, &matches, arena, err))
        return false;
    bool is_matched = false;
    for (size_t i = 0; i < matches.count; i++) {
        const Entry *match = &matches.at[i];
        const char *name = entry_name(match);
        bool is_named = strcmp(match->path, pattern) == 0;
        is_matched |= is_named || !name_is_hidden(name);
        if (match->kind != ENTRY_FOLDER &&
            !wants_folder(listing, text_between(match->path, name), arena))
            continue;
        if (!add_unless_hidden(listing, match, is_named ? "" : name, arena, err))
            return false;
    }
    if (is_matched || !is_glob(pattern))
        return is_matched || fail_absent(pattern, arena, err);
    error_set(err, ERROR_IO, NO_SPAN, "no file matches \"%s\"", pattern);
    return hint_near_path(pattern, arena, err);
}

static bool add_item(Listing *listing, const char *item, Arena *arena, Error *err) {
    if (location_is_standard(item)) {
        listing_add_extent(listing, &(Extent){item, -1}, arena);
        return true;
    }
    const char *path = location_normalize(item, arena, err);
    if (!path)
        return false;
    if (path[0] != '/' && !path_is_remote(path) && listing->folder &&
        strcmp(listing->folder, path_resolve(".", arena)) != 0)
        path = path_join(listing->folder, path, arena);
    return add_matches(listing, path, arena, err);
}

bool listing_add_location(Listing *listing, const char *location, Arena *arena, Error *err) {
    if (listing->test && listing->test->list)
        return listing->test->list(listing->test, listing, arena, err);
    for (const char *item; (item = location_next_item(&location, arena));)
        if (!add_item(listing, item, arena, err))
            return false;
    return true;
}

static bool find_side_file(const char *pattern, const char *name, Entry *side, Arena *arena,
                           Error *err) {
    Entries matches = {0};
    if (!glob_find(pattern, &matches, arena, err))
        return false;
    if (!matches.count)
        return true;
    const Entry *first = matches.at;
    const char *folder =
        first->kind == ENTRY_FOLDER ? first->path : path_folder(first->path, arena);
    return entry_find(path_join(folder, name, arena), side, err);
}

bool listing_read_side_file(const char *location, const char *name, const char **path, Buffer *out,
                            Arena *arena, Error *err) {
    Error failure = {0};
    Entry side = {0};
    *path = NULL;
    const char *pattern = location_normalize(location_next_item(&location, arena), arena, &failure);
    if (!pattern || location_is_standard(pattern) || !file_system_of(pattern)->list)
        return true;
    /* A fault may pass before the files are read, and the side file be missed. */
    errno = ENOENT;
    if (!find_side_file(pattern, name, &side, arena, &failure) &&
        (path_is_remote(pattern) ? side.kind != ENTRY_DENIED : errno_is_fault())) {
        *err = failure;
        return false;
    }
    if (side.kind != ENTRY_FILE)
        return true;
    *path = side.path;
    return input_file_read_whole(side.path, NULL, out, err);
}
