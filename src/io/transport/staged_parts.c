#include "io/transport/staged_parts.h"

#include "base/aftermath.h"
#include "base/file.h"
#include "io/transport/errand.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"
#include "io/transport/s3_ledger.h"
#include "io/transport/surroundings.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool staged_folder_share(StagedFolder *folder, Buffer *ticket, Arena *arena) {
    if (path_is_remote(folder->target) && !(folder->ledger = s3_ledger_open(folder->target, arena)))
        return false;
    folder->is_shared = true;
    wire_add_string(ticket, folder->target);
    wire_add_string(ticket, folder->ledger ? folder->ledger : path_resolve(folder->wrapper, arena));
    return true;
}

bool staged_part_open(StagedFolder *part, Text ticket, Arena *arena, Error *err) {
    Wire wire = wire_of(ticket);
    *part = (StagedFolder){wire_take_string(&wire, arena)};
    const char *parent = wire_take_string(&wire, arena);
    struct stat status;
    if (path_is_remote(part->target)) {
        part->ledger = parent;
        parent = surroundings.env->temporary_folder;
    } else if (stat(parent, &status) != 0 || status.st_uid != geteuid()) {
        return false;
    }
    return staged_folder_make(part, parent, arena, err);
}

/* The files in a part's folder, on their way to S3. */
typedef struct Sending {
    Entries files;
    Upload **uploads;
} Sending;

static bool send_file(void *data, size_t index, Error *err) {
    const Sending *sending = data;
    Upload *upload = sending->uploads[index];
    return input_file_pour(sending->files.at[index].path, NULL, upload_take, upload, err) &&
           upload_flush(upload, err);
}

static const char *name_in(const StagedFolder *folder, const Entry *file) {
    return file->path + strlen(folder->path) + 1;
}

static bool finish_uploads(StagedFolder *part, Entries files, Buffer *receipt, Arena *arena,
                           Error *err) {
    size_t first = part->upload_count;
    for (size_t i = 0; i < files.count; i++)
        staged_folder_add_upload(part, name_in(part, &files.at[i]), arena);
    if ((first && !upload_flush(*part->uploads, err)) ||
        !errands_for_each(files.count, send_file, &(Sending){files, part->uploads + first}, err))
        return false;
    for (size_t i = 0; i < part->upload_count; i++)
        upload_hand_over(part->uploads[i], receipt);
    return true;
}

bool staged_part_finish(StagedFolder *part, Buffer *receipt, Arena *arena, Error *err) {
    Entries files = {0};
    if (!entries_list_deep(part->path, &files, arena, err))
        return false;
    if (part->ledger)
        return finish_uploads(part, files, receipt, arena, err);
    wire_add_string(receipt, part->path);
    for (const Entry *file = files.at; file < files.at + files.count; file++) {
        wire_add_string(receipt, name_in(part, file));
        wire_add_long(receipt, file->size);
    }
    scratch_keep(part->wrapper);
    part->wrapper = NULL;
    return true;
}

static bool adopt_file(const StagedFolder *folder, const char *from, const char *name, int64_t size,
                       Arena *arena, Error *err) {
    const char *to = path_join(folder->path, name, arena);
    const char *shown = path_join(folder->target, name, arena);
    Entry staged;
    if (!entry_find(path_join(from, name, arena), &staged, err))
        return false;
    if (staged.kind != ENTRY_FILE || staged.size != size)
        return error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is not as the task that wrote it left it",
                         shown);
    if (file_exists(to)) /* As where the file system ignores case. */
        return error_set(err, ERROR_IO, NO_SPAN, "two tasks wrote \"%s\"", shown);
    return staged_folder_make_parents(folder, name, arena, err) &&
           (rename(staged.path, to) == 0 || error_errno(err, "create", shown));
}

bool staged_folder_adopt(StagedFolder *folder, Text receipt, Arena *arena, Error *err) {
    Wire wire = wire_of(receipt);
    while (folder->ledger && wire_left(&wire))
        ARENA_APPEND(arena, folder->uploads, folder->upload_count, upload_take_over(&wire));
    Arena scratch = {0};
    const char *from = wire_take_string(&wire, &scratch);
    bool ok = true;
    while (ok && wire_left(&wire)) {
        const char *name = wire_take_string(&wire, &scratch);
        ok = adopt_file(folder, from, name, wire_take_long(&wire), &scratch, err);
    }
    arena_free(&scratch);
    return ok;
}

const char *staged_part_name(const char *path, size_t number, Arena *arena) {
    static const char zeros[] = "0000";
    const char *run = NULL;
    for (const char *at = entry_name(&(Entry){path}); (at = strstr(at, zeros));
         at += strspn(at, "0"))
        run = at;
    if (!run)
        return number ? arena_printf(arena, "%s-%zu", path, number)
                      : arena_printf(arena, "%s", path);
    int width = (int)strspn(run, "0");
    return arena_printf(arena, "%.*s%0*zu%s", (int)(run - path), path, width, number, run + width);
}
