#include "io/transport/file_system.h"

#include "base/journal.h"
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

static void add_status(Buffer *out, const Entry *entry) {
    wire_add_long(out, entry->kind);
    wire_add_long(out, entry->is_link);
    wire_add_long(out, entry->size);
    wire_add_long(out, entry->modified);
}

static void take_status(Wire *wire, Entry *entry) {
    entry->kind = (EntryKind)wire_take_int(wire);
    entry->is_link = wire_take_long(wire);
    entry->size = wire_take_long(wire);
    entry->modified = wire_take_long(wire);
}

bool entry_find(const char *path, Entry *entry, Error *err) {
    *entry = (Entry){path};
    Buffer answer = {0};
    Fact fact = {"the status of", path, &answer, err};
    bool is_asked = fact_begin(&fact), ok = is_asked && file_system_of(path)->status(entry, err);
    if (is_asked)
        add_status(&answer, entry);
    ok = fact_end(&fact, ok);
    Wire wire = wire_of(buffer_text(&answer));
    take_status(&wire, entry);
    buffer_free(&answer);
    return ok;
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

/* With no prefix, at all depths. */
static bool list(const char *folder, const Text *prefix, Entries *entries, Arena *arena,
                 Error *err) {
    const FileSystem *files = file_system_of(folder);
    size_t first = entries->count;
    Buffer answer = {0};
    Fact fact = {prefix ? "the entries of" : "the files in", folder, &answer, err};
    bool is_asked = fact_begin(&fact);
    bool ok = is_asked && (prefix ? files->list(folder, *prefix, entries, arena, err)
                                  : files->list_deep(folder, entries, arena, err));
    for (size_t i = first; fact.journal && i < entries->count; i++) {
        wire_add_string(&answer, entries->at[i].path);
        add_status(&answer, &entries->at[i]);
    }
    ok = fact_end(&fact, ok);
    for (Wire wire = wire_of(buffer_text(&answer)); !is_asked && wire_left(&wire);) {
        Entry entry = {wire_take_string(&wire, arena)};
        take_status(&wire, &entry);
        ARENA_APPEND(arena, entries->at, entries->count, entry);
    }
    buffer_free(&answer);
    entries_sort(*entries);
    return ok;
}

bool entries_list(const char *folder, Text prefix, Entries *entries, Arena *arena, Error *err) {
    return list(folder, &prefix, entries, arena, err);
}

bool entries_list_deep(const char *folder, Entries *entries, Arena *arena, Error *err) {
    if (file_system_of(folder)->list_deep)
        return list(folder, NULL, entries, arena, err);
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
