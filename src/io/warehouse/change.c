/* What an Editor does to a Change, as warehouse.h declares it. */
#include "io/warehouse/warehouse.h"

#include "base/aftermath.h"
#include "base/file.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"

Table *change_table(Change *change, const Table *table) {
    Table *copy = arena_copy(change->arena, table, sizeof *table);
    copy->partitions = map_copy(&table->partitions, change->arena);
    map_put(&change->catalog.tables, text_of(copy->name), copy, change->arena);
    return copy;
}

bool change_remove(Change *change, const char *path, Error *err) {
    Moves *moves = &change->catalog.unfinished;
    Arena *arena = change->arena;
    Draft *draft = change->warehouse->draft;
    if (draft) {
        map_put(&draft->removed, text_of(path), draft, arena);
        return true;
    }
    if (!moves->staging) {
        if (!(moves->staging = scratch_folder_create(
                  arena_printf(arena, "%s/.mpig-XXXXXX", path_folder(path, arena)))))
            return error_errno(err, "remove", path);
        change->owns_staging = true;
    }
    change_add(change, path,
               arena_printf(arena, "%s/old-%zu", moves->staging, moves->removal_count++));
    return true;
}

void change_add(Change *change, const char *from, const char *to) {
    Moves *moves = &change->catalog.unfinished;
    ARENA_APPEND(change->arena, moves->at, moves->count, (Move){from, to});
}

static bool needs(const char *other, const char *folder, bool shares, Arena *arena) {
    if (!other)
        return false;
    other = path_resolve(other, arena);
    return shares ? folder_holds(folder, other) || folder_holds(other, folder)
                  : folder_holds(folder, other) && !folder_holds(other, folder);
}

static bool table_needs(const Change *change, const Table *table, const char *folder, bool shares) {
    const Warehouse *warehouse = change->warehouse;
    Arena *arena = change->arena;
    Error ignored;
    const char *own = table_folder(table, warehouse->folder, warehouse->env, arena, &ignored);
    bool is_needed = needs(own, folder, shares, arena);
    for (size_t i = 0; !is_needed && i < table->partitions.count; i++) {
        const Partition *partition = table->partitions.entries[i].value;
        is_needed =
            partition && partition->location &&
            needs(partition_folder(partition, own ? own : "", warehouse->env, arena, &ignored),
                  folder, shares, arena);
    }
    return is_needed;
}

const char *change_find_other_user(const Change *change, const Table *own, const char *folder,
                                   bool shares) {
    const Map *tables = &change->catalog.tables;
    folder = path_resolve(folder, change->arena);
    if (folder_holds(folder, change->warehouse->folder))
        return "the warehouse";
    for (size_t i = 0; i < tables->count; i++) {
        const Table *table = tables->entries[i].value;
        if (table && table->storage != STORAGE_MONGO && strcmp(table->name, own->name) != 0 &&
            table_needs(change, table, folder, shares))
            return arena_printf(change->arena, "the table \"%s\"", table->name);
    }
    return NULL;
}
