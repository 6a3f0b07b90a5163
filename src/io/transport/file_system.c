#include "io/transport/file_system.h"

#include "io/transport/location.h"

#include <stdlib.h>

const FileSystem *file_system_of(const char *path) {
    static const struct {
        const char *scheme;
        const FileSystem *files;
    } schemes[] = {
        {"", &local_files},          {"s3", &s3_files},
        {"s3n", &s3_files},          {"s3a", &s3_files},
        {"http", &web_files},        {"https", &web_files},
        {"webhdfs", &webhdfs_files}, {"swebhdfs", &webhdfs_files},
    };
    Text scheme = location_scheme(path);
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (text_is_word(scheme, schemes[i].scheme))
            return schemes[i].files;
    return NULL;
}

bool path_check_writable(const char *path, Error *err) {
    if (file_system_of(path)->remove)
        return true;
    error_set(err, ERROR_IO, NO_SPAN, "cannot change \"%s\": %.*s:// locations can only be read",
              path, TEXT_ARGS(location_scheme(path)));
    return error_hint(err, "--remap FROM=TO can send it to a folder or to s3://");
}

bool entry_find(const char *path, Entry *entry, Error *err) {
    *entry = (Entry){path};
    return file_system_of(path)->status(entry, err);
}

const char *entry_name(const Entry *entry) {
    const char *slash = strrchr(entry->path, '/');
    return slash ? slash + 1 : entry->path;
}

static int rank_of(char c) {
    return c == '/' ? 1 : c ? (unsigned char)c + 1 : 0;
}

static int compare_entries(const void *first, const void *second) {
    const char *a = ((const Entry *)first)->path, *b = ((const Entry *)second)->path;
    while (*a && *a == *b)
        a++, b++;
    return rank_of(*a) - rank_of(*b);
}

void entries_sort(Entries entries) {
    if (entries.count)
        qsort(entries.at, entries.count, sizeof(Entry), compare_entries);
}

bool entries_list(const char *folder, Text prefix, Entries *entries, Arena *arena, Error *err) {
    if (!file_system_of(folder)->list(folder, prefix, entries, arena, err))
        return false;
    entries_sort(*entries);
    return true;
}

bool entries_list_deep(const char *folder, Entries *entries, Arena *arena, Error *err) {
    const FileSystem *files = file_system_of(folder);
    if (files->list_deep) {
        bool ok = files->list_deep(folder, entries, arena, err);
        entries_sort(*entries);
        return ok;
    }
    Entries level = {0};
    bool ok = entries_list(folder, text_of(""), &level, arena, err);
    for (size_t i = 0; ok && i < level.count; i++) {
        if (level.at[i].kind != ENTRY_FOLDER)
            ARENA_APPEND(arena, entries->at, entries->count, level.at[i]);
        else if (!level.at[i].is_link)
            ok = entries_list_deep(level.at[i].path, entries, arena, err);
    }
    return ok;
}

const char *path_join(const char *folder, const char *name, Arena *arena) {
    bool needs_slash = *folder && !text_ends_with(text_of(folder), "/");
    if (!*folder && location_is_standard(name))
        return "./-";
    return arena_printf(arena, "%s%s%s", folder, needs_slash ? "/" : "", name);
}

bool fail_file_changed(const char *path, Error *err) {
    return error_set(err, ERROR_IO, NO_SPAN, "\"%s\" changed while it was being read", path);
}
