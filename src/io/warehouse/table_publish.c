#include "io/warehouse/table_publish.h"

#include "base/aftermath.h"
#include "base/file.h"

typedef struct Publication {
    const TableWrite *write;
    const StagedFolder *staged;
    Entries files;
    Shares shares;
} Publication;

/* `is_clear` says that no other table lies in it, unless it is a link to somewhere else. */
static bool check_folder(const Change *change, const TableWrite *write, const char *folder,
                         bool is_clear, Error *err) {
    Entry entry;
    if (!staged_folder_check_path(folder, err) || !entry_find(folder, &entry, err))
        return false;
    if (entry_exists(&entry) && entry.kind != ENTRY_FOLDER)
        return error_set(err, ERROR_IO, NO_SPAN, "cannot write to \"%s\": it is not a folder",
                         folder);
    bool may_harm =
        write->mode != WRITE_APPEND && entry_exists(&entry) && (!is_clear || entry.is_link);
    const char *user =
        may_harm ? change_find_other_user(change, write->table, folder, false) : NULL;
    return !user ||
           error_set(err, ERROR_IO, NO_SPAN, "cannot overwrite \"%s\": it holds %s", folder, user);
}

bool table_check_target(const TableWrite *write, const char *folder, Arena *arena, Error *err) {
    Change change = {write->warehouse, arena};
    const Draft *draft = write->warehouse->draft;
    if (draft && draft->is_only_checked)
        return staged_folder_check_path(folder, err);
    return table_write_is_dynamic(write)
               ? staged_folder_check_path(folder, err)
               : warehouse_read(write->warehouse, &change.catalog, arena, err) &&
                     check_folder(&change, write, folder, false, err);
}

/* Folders are costly to remove, so where the name allows, a "*" stands for each "/". No name has
 * one of its own. */
void table_staged_path(Buffer *name) {
    enum { FLAT_LENGTH_MAX = 200 };
    buffer_add(name, "/part-00000");
    for (size_t i = 0; name->length <= FLAT_LENGTH_MAX && i < name->length; i++)
        if (name->bytes[i] == '/')
            name->bytes[i] = '*';
}

static Text partition_staged_at(const char *path, Arena *arena) {
    char *name = arena_string(arena, text_of(path));
    for (char *star = name; (star = strchr(star, '*'));)
        *star = '/';
    return text_of(path_folder(name, arena));
}

static Share *share_named(Map *by_name, Shares *shares, Text name, Arena *arena) {
    Share *share = map_get(by_name, name);
    if (!share) {
        share = ARENA_NEW(arena, Share);
        share->name = arena_string(arena, name);
        map_put(by_name, name, share, arena);
        ARENA_APPEND(arena, shares->at, shares->count, share);
    }
    return share;
}

static Shares share_out(const Publication *self, const Table *table, Arena *arena) {
    const TableWrite *write = self->write;
    bool is_dynamic = table_write_is_dynamic(write);
    Shares shares = {0};
    Map by_name = {0};
    if (!is_dynamic)
        share_named(&by_name, &shares, text_of(write->partition), arena);
    for (const Entry *file = self->files.at; file < self->files.at + self->files.count; file++) {
        Text name = is_dynamic
                        ? partition_staged_at(file->path + strlen(self->staged->path) + 1, arena)
                        : text_of(write->partition);
        Share *share = share_named(&by_name, &shares, name, arena);
        if (file->size)
            ARENA_APPEND(arena, share->files.at, share->files.count, *file);
    }
    for (void **at = values_by_name(&table->partitions, arena); write->mode == WRITE_REBUILD && *at;
         at++) {
        const Partition *partition = *at;
        if (!*write->partition || folder_holds(write->partition, partition->name))
            share_named(&by_name, &shares, text_of(partition->name), arena);
    }
    return shares;
}

/* Hidden files stay, but for Hadoop's checksums, which a new file of the same name would fail. */
static bool find_old(Share *share, Arena *arena, Error *err) {
    Entry folder;
    Entries entries = {0};
    if (!entry_find(share->folder, &folder, err) ||
        (entry_exists(&folder) && !entries_list(share->folder, text_of(""), &entries, arena, err)))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const char *name = entry_name(&entries.at[i]);
        if (!name_is_hidden(name) || (*name == '.' && text_ends_with(text_of(name), ".crc")))
            ARENA_APPEND(arena, share->old.at, share->old.count, entries.at[i]);
    }
    return true;
}

static bool find_folders(const Change *change, Publication *self, const Table *table, Error *err) {
    const Warehouse *warehouse = change->warehouse;
    Arena *arena = change->arena;
    const char *table_path = table_folder(table, warehouse->folder, warehouse->env, arena, err);
    self->shares = share_out(self, table, arena);
    bool is_clear = table_path && self->shares.count > 1 &&
                    !change_find_other_user(change, table, table_path, false);
    for (size_t i = 0; table_path && i < self->shares.count; i++) {
        Share *share = self->shares.at[i];
        const Partition *known = map_get(&table->partitions, text_of(share->name));
        share->folder = partition_folder(known ? known : &(Partition){share->name}, table_path,
                                         warehouse->env, arena, err);
        if (!share->folder ||
            (!known && !partition_check_folder(&(Partition){share->name}, table, table_path,
                                               warehouse->env, arena, err)) ||
            !check_folder(change, self->write, share->folder,
                          is_clear && !(known && known->location), err) ||
            (self->write->mode != WRITE_APPEND && !find_old(share, arena, err)))
            return false;
        if (!warehouse->draft &&
            path_is_remote(share->folder) != path_is_remote(self->staged->target))
            return error_set(err, ERROR_IO, NO_SPAN,
                             "the partition %s is at \"%s\", so an INSERT must name it in full",
                             share->name, share->folder);
    }
    return table_path != NULL;
}

/* Another process may have changed the catalog since the statement was read. */
static const Table *current_table(Change *change, const TableWrite *write, Error *err) {
    const Table *bound = write->table,
                *table = map_get(&change->catalog.tables, text_of(bound->name));
    if (bound->is_directory)
        return bound;
    if (write->creates && !table)
        return change_table(change, bound);
    if (!write->creates && table && table_definitions_equal(table, bound))
        return table;
    error_set(err, ERROR_IO, NO_SPAN, "the table \"%s\" was %s while its rows were computed",
              bound->name, write->creates ? "created by another process" : "dropped");
    return NULL;
}

static void add_partitions(Change *change, const Table *table, Shares shares) {
    Table *changed = NULL;
    for (size_t i = 0; i < shares.count; i++) {
        const char *name = shares.at[i]->name;
        if (map_get(&table->partitions, text_of(name)))
            continue;
        changed = changed ? changed : change_table(change, table);
        map_put(&changed->partitions, text_of(name),
                arena_copy(change->arena, &(Partition){name}, sizeof(Partition)), change->arena);
    }
}

static const char *suffix_of(const Table *table) {
    return table->storage == STORAGE_BSON ? ".bson" : "";
}

/* Hive's names: 000000_0, 000001_0 and so on, with "_copy_1" and so on for later INSERTs. */
static bool add_files(Change *change, const Share *share, const TableWrite *write, Error *err) {
    for (size_t i = 0, copy = 0; i < share->files.count;) {
        const char *path = arena_printf(change->arena, "%s/%06zu_0%s%s", share->folder, i,
                                        copy ? arena_printf(change->arena, "_copy_%zu", copy) : "",
                                        suffix_of(write->table));
        bool is_taken = false;
        if (write->mode == WRITE_APPEND && !file_find(path, &is_taken, err))
            return false;
        if (is_taken)
            copy++;
        else
            change_add(change, share->files.at[i++].path, path);
    }
    return true;
}

static bool move_files(Change *change, void *data, Error *err) {
    Publication *self = data;
    const Table *table = current_table(change, self->write, err);
    if (!table || !find_folders(change, self, table, err))
        return false;
    change->catalog.unfinished.staging = self->staged->wrapper;
    for (size_t i = 0; i < self->shares.count; i++)
        for (size_t j = 0; j < self->shares.at[i]->old.count; j++)
            change_remove(change, self->shares.at[i]->old.at[j].path, err);
    for (size_t i = 0; i < self->shares.count; i++)
        if (!add_files(change, self->shares.at[i], self->write, err))
            return false;
    add_partitions(change, table, self->shares);
    return true;
}

static bool note_rehearsed(Change *change, void *data, Error *err) {
    Publication *self = data;
    Arena *arena = change->arena;
    const Table *current = current_table(change, self->write, err);
    if (!current)
        return false;
    Table *table = change_table(change, current);
    Shares shares = share_out(self, table, arena);
    for (size_t i = 0; i < shares.count; i++) {
        const Share *share = shares.at[i];
        const Partition *known = map_get(&table->partitions, text_of(share->name));
        Partition partition = {share->name, known ? known->location : NULL,
                               .is_emptied = self->write->mode != WRITE_APPEND ||
                                             (known && known->is_emptied)};
        for (size_t j = 0; known && self->write->mode == WRITE_APPEND && j < known->rehearsed_count;
             j++)
            ARENA_APPEND(arena, partition.rehearsed, partition.rehearsed_count,
                         known->rehearsed[j]);
        for (size_t j = 0; j < share->files.count; j++)
            ARENA_APPEND(arena, partition.rehearsed, partition.rehearsed_count,
                         arena_string(arena, text_of(share->files.at[j].path)));
        map_put(&table->partitions, text_of(share->name),
                arena_copy(arena, &partition, sizeof partition), arena);
    }
    return true;
}

static bool add_sent_partitions(Change *change, void *data, Error *err) {
    const Publication *self = data;
    const Table *table = current_table(change, self->write, err);
    if (table)
        add_partitions(change, table, self->shares);
    return table != NULL;
}

static bool record_sent(void *data, Error *err) {
    const TableWrite *write = ((const Publication *)data)->write;
    return warehouse_change(write->warehouse, write->table->name, add_sent_partitions, data, NULL,
                            err);
}

static bool send_files(Publication *self, Arena *arena, Error *err) {
    const TableWrite *write = self->write;
    Change view = {write->warehouse, arena};
    return warehouse_read(write->warehouse, &view.catalog, arena, err) &&
           find_folders(&view, self, write->table, err) &&
           table_publish_to_s3(self->shares, write->mode != WRITE_APPEND, suffix_of(write->table),
                               record_sent, self, arena, err);
}

bool table_publish(const TableWrite *write, StagedFolder *staged, Error *err) {
    Arena arena = {0};
    Publication self = {write, staged};
    bool is_rehearsed = write->warehouse->draft, needs_staging = is_rehearsed;
    bool ok = entries_list_deep(staged->path, &self.files, &arena, err) &&
              (path_is_remote(staged->target)
                   ? send_files(&self, &arena, err)
                   : warehouse_change(write->warehouse, write->table->name,
                                      is_rehearsed ? note_rehearsed : move_files, &self,
                                      &needs_staging, err));
    if (needs_staging) {
        scratch_keep(staged->wrapper);
        staged->wrapper = NULL;
        staged->is_shared = false;
    }
    arena_free(&arena);
    return ok;
}
