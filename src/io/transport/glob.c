#include "io/transport/glob.h"

#include "io/transport/location.h"

#include <fnmatch.h>

typedef struct Search {
    Entries found;
    Arena *arena;
    Error *err;
} Search;

bool is_glob(const char *path) {
    return file_system_of(path)->list && strpbrk(url_split(path).path, "*?[{\\");
}

static bool add_if_there(Search *search, const char *path) {
    Entry entry;
    if (!entry_find(path, &entry, search->err))
        return false;
    if (entry_exists(&entry))
        ARENA_APPEND(search->arena, search->found.at, search->found.count, entry);
    return true;
}

/* Matches `rest` below `folder`. Only a name that has a wildcard needs a listing. */
static bool match_names(Search *search, const char *folder, const char *rest, bool is_folder) {
    Arena *arena = search->arena;
    rest += strspn(rest, "/");
    if (!*rest)
        return add_if_there(search, folder);
    const char *name = arena_string(arena, (Text){rest, strcspn(rest, "/")});
    rest += strlen(name);
    Text prefix = {name, strcspn(name, "*?[\\")};
    if (!name[prefix.length])
        return match_names(search, path_join(folder, name, arena), rest, false);
    Entry parent = {.kind = ENTRY_FOLDER};
    Entries entries = {0};
    if ((!is_folder && !entry_find(folder, &parent, search->err)) ||
        (parent.kind == ENTRY_FOLDER &&
         !entries_list(folder, prefix, &entries, arena, search->err)))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const Entry *entry = &entries.at[i];
        if (fnmatch(name, entry_name(entry), FNM_PERIOD) != 0 ||
            (*rest && entry->kind != ENTRY_FOLDER))
            continue;
        if (!rest[strspn(rest, "/")])
            ARENA_APPEND(arena, search->found.at, search->found.count, *entry);
        else if (!match_names(search, entry->path, rest, true))
            return false;
    }
    return true;
}

/* The first of `marks` from `at` on that is neither escaped nor in braces; or the end. */
static const char *find_mark(const char *at, const char *marks) {
    for (int depth = 0; *at && (depth || !strchr(marks, *at)); at++) {
        depth += (*at == '{') - (*at == '}' && depth);
        at += at[0] == '\\' && at[1];
    }
    return at;
}

static bool match_choices(Search *search, const char *root, const char *pattern) {
    const char *open = find_mark(pattern, "{"), *close = *open ? find_mark(open + 1, "}") : open;
    if (!*close)
        return match_names(search, !*root && *pattern == '/' ? "/" : root, pattern, true);
    for (const char *choice = open + 1, *end; choice <= close; choice = end + 1) {
        end = find_mark(choice, ",}");
        if (!match_choices(search, root,
                           arena_printf(search->arena, "%.*s%.*s%s",
                                        TEXT_ARGS(text_between(pattern, open)),
                                        TEXT_ARGS(text_between(choice, end)), close + 1)))
            return false;
    }
    return true;
}

bool glob_find(const char *pattern, Entries *matches, Arena *arena, Error *err) {
    Search search = {.arena = arena, .err = err};
    /* A long list of choices may be too long for a name, so only the search can tell of a fault. */
    if (!add_if_there(&search, pattern) && !is_glob(pattern))
        return false;
    err->kind = ERROR_NONE;
    const char *path = url_split(pattern).path;
    if (!search.found.count && is_glob(pattern) &&
        !match_choices(&search, arena_string(arena, text_between(pattern, path)), path))
        return false;
    entries_sort(search.found);
    for (size_t i = 0; i < search.found.count; i++)
        if (i == 0 || strcmp(search.found.at[i].path, search.found.at[i - 1].path) != 0)
            ARENA_APPEND(arena, matches->at, matches->count, search.found.at[i]);
    return true;
}
