#include "io/warehouse/warehouse.h"

#include "base/aftermath.h"
#include "base/file.h"
#include "base/journal.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"
#include "io/warehouse/locks.h"
#include "io/warehouse/moves.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Request {
    Warehouse *warehouse;
    const char *table;
    Editor edit;
    void *data;
    bool needs_staging;
} Request;

bool warehouse_open(Warehouse *warehouse, const Environment *env, const atomic_bool *cancelled,
                    Arena *arena, Error *err) {
    const char *named = environment_setting(env, WAREHOUSE_KEY);
    const char *path = location_path(named ? named : "warehouse", err);
    *warehouse =
        (Warehouse){path ? path_resolve(path, arena) : NULL, env, cancelled, .holds = {-1}};
    return path ||
           error_hint(err, "a warehouse is a local folder; its tables may have any LOCATION");
}

static bool read_catalog(const Warehouse *warehouse, Catalog *catalog, Arena *arena, Error *err) {
    Entry entry;
    Buffer text = {0};
    *catalog = (Catalog){0};
    bool ok = entry_find(path_join(warehouse->folder, CATALOG_NAME, arena), &entry, err) &&
              (!entry_exists(&entry) ||
               (file_read(entry.path, &text, err) &&
                catalog_parse(buffer_text(&text), warehouse->folder, catalog, arena, err)));
    buffer_free(&text);
    return ok;
}

static bool replace_privately(const char *folder, Text contents, Arena *arena, Error *err) {
    const char *path = path_join(folder, CATALOG_NAME, arena),
               *next = path_join(folder, ".next", arena);
    unlink(next);
    int fd = open(next, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return error_errno(err, "write", path);
    bool is_written = file_write_all(fd, path, contents, err);
    if (file_sync_and_close(fd, path, is_written ? err : &(Error){0}) && is_written &&
        (rename(next, path) == 0 || error_errno(err, "replace", path)))
        return true;
    unlink(next);
    return false;
}

/* The staging folder must outlive the process for just as long as the catalog lists it. */
static bool settle_catalog(Change *change, const Catalog *catalog, Error *err) {
    change->needs_staging = catalog->unfinished.count > 0;
    if (change->catalog.unfinished.staging)
        scratch_spare(change->catalog.unfinished.staging, change->needs_staging);
    return folder_sync(change->warehouse->folder, err);
}

/* Does nothing if the file says that already. */
static bool write_catalog(Change *change, const Catalog *catalog, Error *err) {
    const char *folder = change->warehouse->folder;
    Buffer wanted = {0}, found = {0};
    bool ok = catalog_format(&wanted, catalog, folder, err);
    bool is_there =
        file_read(path_join(folder, CATALOG_NAME, change->arena), &found, &(Error){0}) &&
        text_equal(buffer_text(&found), buffer_text(&wanted));
    ok = ok && (is_there || (replace_privately(folder, buffer_text(&wanted), change->arena, err) &&
                             settle_catalog(change, catalog, err)));
    buffer_free(&wanted);
    buffer_free(&found);
    return ok;
}

static bool finish_earlier_change(Change *change, Error *err) {
    Moves moves = change->catalog.unfinished;
    change->catalog.unfinished = (Moves){0};
    if (!moves.count)
        return true;
    if (!moves_finish(&moves, err) || !write_catalog(change, &change->catalog, err))
        return error_hint(err, "that is the rest of a change that was cut short; " CATALOG_NAME
                               " lists its steps under \"unfinished\"");
    file_remove_tree(moves.staging, &(Error){0});
    return true;
}

static bool lists_the_same(const Catalog *a, const Catalog *b) {
    bool are_same = a->tables.count == b->tables.count;
    for (size_t i = 0; are_same && i < a->tables.count; i++)
        are_same = a->tables.entries[i].value == b->tables.entries[i].value;
    return are_same;
}

/* Once the catalog lists the moves, they count as made: a later process would finish them. */
static bool commit_in_steps(Change *change, const Catalog *before, Error *err) {
    const Moves *moves = &change->catalog.unfinished;
    Error ignored;
    bool ok = moves_prepare(moves, err) && write_catalog(change, &change->catalog, err);
    if (!change->needs_staging)
        return error_hint(err, "the table is as it was");
    aftermath_note_commit();
    if (ok && moves_finish(moves, err)) {
        write_catalog(change, &(Catalog){change->catalog.tables}, &ignored);
        return true;
    }
    if (moves_undo(moves, &ignored))
        write_catalog(change, before, &ignored);
    if (change->needs_staging)
        return error_hint(err, "the next use of the warehouse will complete the change");
    aftermath_retract_commit();
    return error_hint(err, "the table is as it was");
}

static bool commit(Change *change, const Catalog *before, Error *err) {
    const Moves *moves = &change->catalog.unfinished;
    const Catalog after = {change->catalog.tables};
    if (!moves->count)
        return lists_the_same(before, &after) || write_catalog(change, &after, err);
    const Move *last = &moves->at[moves->count - 1];
    bool replaces =
        moves->count == 2 && strcmp(moves->at->from, last->to) == 0 && !file_is_folder(last->to);
    bool is_one_step = lists_the_same(before, &after) && moves->count == moves->removal_count + 1 &&
                       (replaces || moves->count == 1);
    Entries new_folders = moves_new_folders(moves, change->arena);
    bool ok = is_one_step ? move_alone(*last, replaces, err) : commit_in_steps(change, before, err);
    for (size_t i = 0; !ok && i < new_folders.count; i++)
        rmdir(new_folders.at[i].path);
    return ok;
}

static bool create_durably(const char *folder, Arena *arena, Error *err) {
    const char *parent = path_folder(folder, arena);
    return file_exists(folder) || (create_durably(parent, arena, err) &&
                                   folder_create(folder, err) && folder_sync(parent, err));
}

static bool change_under_lock(Request *request, Change *change, Error *err) {
    const Warehouse *warehouse = request->warehouse;
    if (!read_catalog(warehouse, &change->catalog, change->arena, err) ||
        !finish_earlier_change(change, err))
        return false;
    Catalog before = {map_copy(&change->catalog.tables, change->arena)};
    return !request->edit ||
           (request->edit(change, request->data, err) && commit(change, &before, err));
}

static bool make_change(void *data, Error *err) {
    Request *request = data;
    Warehouse *warehouse = request->warehouse;
    Arena arena = {0};
    Change change = {warehouse, &arena};
    int fd = -1;
    bool ok = create_durably(warehouse->folder, &arena, err) &&
              (fd = locks_begin_change(warehouse, request->table, err)) >= 0 &&
              change_under_lock(request, &change, err);
    if (fd >= 0)
        locks_end_change(warehouse, request->table, fd);
    request->needs_staging = change.needs_staging;
    if (change.owns_staging && !change.needs_staging)
        scratch_remove(change.catalog.unfinished.staging);
    arena_free(&arena);
    return ok;
}

bool warehouse_read(Warehouse *warehouse, Catalog *catalog, Arena *arena, Error *err) {
    Draft *draft = warehouse->draft;
    if (draft && draft->is_read) {
        *catalog = draft->catalog;
        return true;
    }
    arena = draft ? draft->arena : arena;
    if (!read_catalog(warehouse, catalog, arena, err))
        return false;
    if (catalog->unfinished.count && !(draft && draft->is_only_checked) &&
        !journal_effect(make_change, &(Request){warehouse}, err))
        return false;
    catalog->unfinished = (Moves){0};
    if (draft) {
        draft->catalog = *catalog;
        draft->is_read = true;
    }
    return true;
}

bool warehouse_change(Warehouse *warehouse, const char *table, Editor edit, void *data,
                      bool *needs_staging, Error *err) {
    Draft *draft = warehouse->draft;
    if (!draft) {
        Request request = {warehouse, table, edit, data};
        bool ok = journal_effect(make_change, &request, err);
        if (needs_staging)
            *needs_staging = request.needs_staging;
        return ok;
    }
    Change change = {warehouse, draft->arena};
    if (!warehouse_read(warehouse, &change.catalog, draft->arena, err))
        return false;
    change.catalog.tables = map_copy(&change.catalog.tables, draft->arena);
    if (!edit(&change, data, err))
        return false;
    draft->catalog.tables = change.catalog.tables;
    return true;
}
