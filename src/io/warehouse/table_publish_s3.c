#include "io/warehouse/table_publish.h"

#include "base/aftermath.h"
#include "io/transport/s3_files.h"
#include "io/transport/s3_folder.h"

#include <inttypes.h>
#include <sys/random.h>

typedef struct Sending {
    Entries sources, targets, old;
    Entries marks, new_marks;
} Sending;

static void add_entry(Entries *entries, const char *path, Arena *arena) {
    ARENA_APPEND(arena, entries->at, entries->count, (Entry){path});
}

/* Only an overwrite mends a folder that was left unfinished. */
static bool plan_share(Sending *sending, const Share *share, bool overwrites, const char *ending,
                       Arena *arena, Error *err) {
    Entry mark;
    if (!entry_find(path_join(share->folder, UNFINISHED_MARK, arena), &mark, err))
        return false;
    if (entry_exists(&mark) && !overwrites)
        return error_set(err, ERROR_IO, NO_SPAN, "an earlier write to \"%s\" has not finished",
                         share->folder);
    add_entry(&sending->marks, mark.path, arena);
    if (!entry_exists(&mark))
        add_entry(&sending->new_marks, mark.path, arena);
    for (size_t i = 0; i < share->files.count; i++) {
        add_entry(&sending->sources, share->files.at[i].path, arena);
        add_entry(&sending->targets, arena_printf(arena, "%s/%06zu_0_%s", share->folder, i, ending),
                  arena);
    }
    for (const Entry *old = share->old.at; old < share->old.at + share->old.count; old++)
        if (old->kind != ENTRY_FOLDER)
            add_entry(&sending->old, old->path, arena);
        else if (!s3_list_objects(old->path, false, &sending->old, arena, err))
            return false;
    return true;
}

static bool put_marks(Entries marks, Error *err) {
    for (size_t i = 0; i < marks.count; i++)
        if (!s3_put_object(marks.at[i].path, text_of(""), err))
            return false;
    return true;
}

bool table_publish_to_s3(Shares shares, bool overwrites, const char *suffix,
                         bool (*record)(void *data, Error *err), void *data, Arena *arena,
                         Error *err) {
    Sending sending = {0};
    uint64_t fresh;
    if (getrandom(&fresh, sizeof fresh, 0) < 0)
        return error_errno(err, "read", "the random number source");
    const char *ending = arena_printf(arena, "%016" PRIx64 "%s", fresh, suffix);
    for (size_t i = 0; i < shares.count; i++)
        if (!plan_share(&sending, shares.at[i], overwrites, ending, arena, err))
            return false;
    if (sending.targets.count + sending.old.count <= 1 &&
        sending.marks.count == sending.new_marks.count)
        sending.marks.count = sending.new_marks.count = 0;
    Error ignored;
    if (!put_marks(sending.new_marks, err) ||
        !s3_upload_files(sending.sources, sending.targets.at, err) || !record(data, err)) {
        if (s3_remove_objects(sending.targets, true, &ignored))
            s3_remove_objects(sending.new_marks, true, &ignored);
        return false;
    }
    aftermath_note_commit();
    return (s3_remove_objects(sending.old, true, err) &&
            s3_remove_objects(sending.marks, true, err)) ||
           error_hint(err, "the new files are there, but so may old ones be; the folder is "
                           "marked " UNFINISHED_MARK " until it is overwritten again");
}
