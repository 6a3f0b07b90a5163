#include "udf/stream_folder.h"

#include "base/aftermath.h"
#include "base/file.h"
#include "io/transport/file_system.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct Supply {
    const char *path;
    bool is_copied; /* Else a link will do. */
} Supply;

static bool find_supply(const StreamCommand *command, const ShippedFile *file, Supply *supply,
                        Arena *arena, Error *err) {
    Entry entry;
    const char *path = location_normalize(file->location, arena, err);
    if (!path || !entry_find(path, &entry, err))
        return false;
    if (entry.kind == ENTRY_ABSENT)
        return error_set(err, ERROR_IO, NO_SPAN, "\"%s\" does not exist", path);
    if (path_is_remote(path) && entry.kind == ENTRY_FOLDER)
        return error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is a folder; list its files", path);
    /* Pig makes a shipped program executable. */
    bool is_program =
        strcmp(path_name(stream_program(command->text, arena), arena), file->name) == 0;
    *supply = (Supply){path_resolve(path, arena),
                       path_is_remote(path) || (is_program && access(path, X_OK) != 0)};
    return true;
}

typedef struct Copy {
    int fd;
    const char *path;
} Copy;

static bool write_copy(void *taker, Text bytes, Error *err) {
    const Copy *copy = taker;
    return file_write_all(copy->fd, copy->path, bytes, err);
}

static bool copy_file(const char *from, const char *to, Error *err) {
    Copy copy = {open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700), to};
    if (copy.fd < 0)
        return error_errno(err, "create", to);
    bool ok = input_file_pour(from, NULL, write_copy, &copy, err);
    close(copy.fd);
    return ok;
}

/* Whether a name in the private folder means something else than in the current one. */
static bool is_own(const StreamCommand *command, const char *name) {
    for (size_t i = 0; i < command->shipped_count; i++)
        if (strcmp(command->shipped[i].name, name) == 0)
            return true;
    return (command->input_file && strcmp(command->input_file, name) == 0) ||
           (command->output_file && strcmp(command->output_file, name) == 0);
}

static bool add_link(const char *target, const char *link, Error *err) {
    return symlink(target, link) == 0 || error_errno(err, "create", link);
}

/* Inside the current folder, new files can be renamed out of it. If that is read-only, the command
 * can have meant none for it. */
static bool make_private(StreamFolder *folder, const Environment *env, Arena *arena, Error *err) {
    Entries entries = {0};
    if (!entries_list(folder->current, text_of(""), &entries, arena, err))
        return false;
    const char *parent = access(".", W_OK) == 0 ? folder->current : env->temporary_folder;
    char *path = arena_printf(arena, "%s/.mpig-stream-XXXXXX", parent);
    if (!scratch_folder_create(path))
        return error_errno(err, "create a folder in", parent);
    folder->path = path;
    folder->is_private = true;
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entry_name(&entries.at[i]);
        if (!is_own(folder->command, name) &&
            !add_link(entries.at[i].path, path_join(path, name, arena), err))
            return false;
    }
    return true;
}

bool stream_folder_open(StreamFolder *folder, const StreamCommand *command, const Environment *env,
                        Arena *arena, Error *err) {
    *folder = (StreamFolder){command, ".", path_resolve(".", arena)};
    bool needs_own = command->input_file || command->output_file;
    Supply *supplies = ARENA_ARRAY(arena, Supply, command->shipped_count);
    for (size_t i = 0; i < command->shipped_count; i++) {
        const ShippedFile *file = &command->shipped[i];
        if (!find_supply(command, file, &supplies[i], arena, err))
            return error_locate(err, file->span);
        needs_own |=
            supplies[i].is_copied || strcmp(supplies[i].path, path_resolve(file->name, arena)) != 0;
    }
    if (!needs_own)
        return true;
    if (!make_private(folder, env, arena, err))
        return false;
    for (size_t i = 0; i < command->shipped_count; i++) {
        const char *place = path_join(folder->path, command->shipped[i].name, arena);
        if (!(supplies[i].is_copied ? copy_file : add_link)(supplies[i].path, place, err))
            return error_locate(err, command->shipped[i].span);
    }
    return true;
}

void stream_folder_close(StreamFolder *folder, Arena *arena) {
    Entries entries = {0};
    Error ignored = {0};
    bool is_spare =
        folder->is_private && entries_list(folder->path, text_of(""), &entries, arena, &ignored);
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entry_name(&entries.at[i]);
        if (!entries.at[i].is_link && !is_own(folder->command, name))
            is_spare &= rename(entries.at[i].path, path_join(folder->current, name, arena)) == 0;
    }
    if (is_spare)
        scratch_remove(folder->path);
    else if (folder->is_private)
        scratch_keep(folder->path);
}
