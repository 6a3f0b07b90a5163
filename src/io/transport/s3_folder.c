#include "io/transport/s3_folder.h"

#include "base/map.h"
#include "io/transport/errand.h"
#include "io/transport/input_file.h"
#include "io/transport/s3_files.h"

typedef struct Transfers {
    Entries sources;
    Entry *targets;
} Transfers;

typedef struct Publication {
    const StagedFolder *folder;
    Transfers hidden, data;
    Entries written; /* All that is to be, but the two marks. */
    Entries old;
    const char *success_mark, *unfinished_mark;
} Publication;

static bool upload_nth(void *data, size_t index, Error *err) {
    const Transfers *transfers = data;
    Upload *upload = upload_new(transfers->targets[index].path);
    bool ok = input_file_pour(transfers->sources.at[index].path, NULL, upload_take, upload, err) &&
              upload_publish(upload, err);
    upload_free(upload);
    return ok;
}

bool s3_upload_files(Entries sources, Entry *targets, Error *err) {
    return errands_for_each(sources.count, upload_nth, &(Transfers){sources, targets}, err);
}

static bool plan_transfers(Publication *self, Arena *arena, Error *err) {
    const StagedFolder *folder = self->folder;
    Entries staged = {0};
    if (!entries_list_deep(folder->path, &staged, arena, err))
        return false;
    for (const Entry *file = staged.at; file < staged.at + staged.count; file++) {
        Transfers *transfers = name_is_hidden(entry_name(file)) ? &self->hidden : &self->data;
        Entry target = {path_join(folder->target, file->path + strlen(folder->path) + 1, arena)};
        size_t count = transfers->sources.count;
        ARENA_APPEND(arena, transfers->targets, count, target);
        ARENA_APPEND(arena, transfers->sources.at, transfers->sources.count, *file);
        ARENA_APPEND(arena, self->written.at, self->written.count, target);
    }
    for (size_t i = 0; i < folder->upload_count; i++)
        ARENA_APPEND(arena, self->written.at, self->written.count,
                     (Entry){upload_path(folder->uploads[i])});
    return true;
}

/* The objects of an earlier output that the new one does not replace. */
static bool find_old(Publication *self, Arena *arena, Error *err) {
    Entries objects = {0};
    Map kept = {0};
    for (size_t i = 0; i < self->written.count; i++)
        map_put(&kept, text_of(self->written.at[i].path), self, arena);
    map_put(&kept, text_of(self->unfinished_mark), self, arena);
    if (!s3_list_objects(self->folder->target, false, &objects, arena, err))
        return false;
    for (size_t i = 0; i < objects.count; i++)
        if (!map_get(&kept, text_of(objects.at[i].path)))
            ARENA_APPEND(arena, self->old.at, self->old.count, objects.at[i]);
    return true;
}

static bool flush_nth(void *uploads, size_t index, Error *err) {
    return upload_flush(((Upload **)uploads)[index], err);
}

static bool publish_nth(void *uploads, size_t index, Error *err) {
    return upload_publish(((Upload **)uploads)[index], err);
}

static bool send_all(Publication *self, bool replaces, Error *err) {
    const StagedFolder *folder = self->folder;
    bool needs_mark = replaces || self->data.sources.count + folder->upload_count > 1;
    return (!needs_mark || s3_put_object(self->unfinished_mark, text_of(""), err)) &&
           (!replaces || s3_remove_object(self->success_mark, false, err)) &&
           s3_upload_files(self->hidden.sources, self->hidden.targets, err) &&
           s3_upload_files(self->data.sources, self->data.targets, err) &&
           errands_for_each(folder->upload_count, publish_nth, folder->uploads, err) &&
           s3_remove_objects(self->old, false, err) &&
           (!needs_mark || s3_remove_object(self->unfinished_mark, false, err)) &&
           s3_put_object(self->success_mark, text_of(""), err);
}

bool s3_folder_publish(const StagedFolder *folder, Arena *arena, Error *err) {
    Publication self = {folder, .success_mark = path_join(folder->target, "_SUCCESS", arena),
                        .unfinished_mark = path_join(folder->target, UNFINISHED_MARK, arena)};
    Entry existing;
    if (!plan_transfers(&self, arena, err) ||
        !errands_for_each(folder->upload_count, flush_nth, folder->uploads, err) ||
        !staged_folder_check_target(folder, &existing, err) ||
        (existing.kind == ENTRY_FOLDER && !find_old(&self, arena, err)))
        return false;
    if (existing.kind == ENTRY_FILE)
        ARENA_APPEND(arena, self.old.at, self.old.count, existing);
    bool replaces = entry_exists(&existing);
    if (send_all(&self, replaces, err))
        return true;
    /* Of a replaced output, what is there may be all that is left of the old data, so it stays. */
    Error ignored;
    if (!replaces && s3_remove_object(self.success_mark, true, &ignored) &&
        s3_remove_objects(self.written, true, &ignored))
        s3_remove_object(self.unfinished_mark, true, &ignored);
    return false;
}
