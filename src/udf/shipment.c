#include "udf/shipment.h"

#include "base/aftermath.h"
#include "base/file.h"
#include "io/transport/extent.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every task gets all of it. A file that does not fit must be where the workers can see it. */
enum { CARRIED_MAX = 128 << 20 };

static const char search_variable[] = "PYTHONPATH";

typedef enum Carriage { NOT_CARRIED, CARRIED_FILE, CARRIED_PROGRAM, CARRIED_FOLDER } Carriage;

typedef struct Packing {
    Buffer *out;
    Map packed;
    size_t carried_size;
    Arena *arena;
} Packing;

/* A link keeps its own name, which may be the one that is imported. */
static const char *from_root(const char *path, Arena *arena) {
    if (file_is_folder(path))
        return path_resolve(path, arena);
    return path_join(path_resolve(path_folder(path, arena), arena), path_name(path, arena), arena);
}

static bool pack_entry(Packing *packing, const Entry *entry, Error *err) {
    if (map_get(&packing->packed, text_of(entry->path)) ||
        (entry->kind != ENTRY_FILE && entry->kind != ENTRY_FOLDER))
        return true;
    map_put(&packing->packed, text_of(entry->path), packing, packing->arena);
    Carriage carriage = entry->kind == ENTRY_FOLDER                                 ? CARRIED_FOLDER
                        : packing->carried_size + (size_t)entry->size > CARRIED_MAX ? NOT_CARRIED
                        : access(entry->path, X_OK) == 0 ? CARRIED_PROGRAM
                                                         : CARRIED_FILE;
    Buffer contents = {0};
    bool ok = (carriage != CARRIED_FILE && carriage != CARRIED_PROGRAM) ||
              file_read(entry->path, &contents, err);
    packing->carried_size += contents.length;
    extent_add(packing->out, &(Extent){entry->path, entry->size, entry->modified});
    wire_add_long(packing->out, carriage);
    wire_add_text(packing->out, buffer_text(&contents));
    buffer_free(&contents);
    return ok;
}

static bool pack_folder_alone(Packing *packing, const char *path, Error *err) {
    return pack_entry(packing, &(Entry){path, ENTRY_FOLDER}, err);
}

static bool pack_tree(Packing *packing, const char *path, Error *err) {
    Entry entry;
    Entries inside = {0};
    bool ok =
        entry_find(from_root(path, packing->arena), &entry, err) &&
        pack_entry(packing, &entry, err) &&
        (entry.kind != ENTRY_FOLDER || entries_list_deep(entry.path, &inside, packing->arena, err));
    for (size_t i = 0; ok && i < inside.count; i++)
        ok = strstr(inside.at[i].path, "/__pycache__/") || pack_entry(packing, &inside.at[i], err);
    return ok;
}

/* As Pig does without being asked, for `run.sh` and for `perl run.pl`. */
static bool pack_program(Packing *packing, const char *command, Error *err) {
    const char *first = stream_program(command, packing->arena);
    const char *words[] = {first,
                           stream_program(strstr(command, first) + strlen(first), packing->arena)};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i][0] != '/' && file_exists(words[i]) && !file_is_folder(words[i]))
            return pack_tree(packing, words[i], err);
    return true;
}

/* Adds where each of its files is, or NULL for one that a worker fetches by itself. */
static bool pack_command(Packing *packing, const StreamCommand *command, Buffer *places,
                         Error *err) {
    for (size_t i = 0; i < command->shipped_count; i++) {
        const ShippedFile *file = &command->shipped[i];
        const char *path = location_normalize(file->location, packing->arena, err);
        Entry entry;
        if (!path || !entry_find(path, &entry, err) ||
            (entry.kind == ENTRY_ABSENT &&
             !error_set(err, ERROR_IO, NO_SPAN, "\"%s\" does not exist", path)) ||
            (!path_is_remote(path) && !pack_tree(packing, path, err)))
            return error_locate(err, file->span);
        wire_add_string(places, path_is_remote(path) ? NULL : from_root(path, packing->arena));
    }
    return pack_program(packing, command->text, err) || error_locate(err, command->span);
}

bool shipment_pack(const Shipment *shipment, Buffer *out, Error *err) {
    Buffer entries = {0}, places = {0};
    Packing packing = {&entries, .arena = shipment->arena};
    PythonNeeds needs = {0};
    wire_add_string(&places, path_resolve(".", packing.arena));
    wire_add_string(&places, getenv(search_variable));
    bool ok = python_list_needs(shipment->python, &needs, packing.arena, err);
    for (size_t i = 0; ok && i < needs.folder_count; i++)
        ok = pack_folder_alone(&packing, needs.folders[i], err);
    for (size_t i = 0; ok && i < needs.path_count; i++)
        ok = pack_tree(&packing, needs.paths[i], err);
    for (size_t i = 0; ok && i < shipment->command_count; i++)
        ok = pack_command(&packing, shipment->commands[i], &places, err);
    wire_add_text(out, buffer_text(&entries));
    buffer_add_text(out, buffer_text(&places));
    buffer_free(&entries);
    buffer_free(&places);
    return ok;
}

typedef struct Parcel {
    Extent extent;
    Carriage carriage;
    Text contents;
} Parcel;

static Parcel take_parcel(Wire *wire, Arena *arena) {
    Parcel parcel = {extent_take(wire, arena)};
    parcel.carriage = (Carriage)wire_take_int(wire);
    parcel.contents = wire_take_text(wire);
    return parcel;
}

static bool has_all(Wire entries, Arena *arena) {
    while (wire_left(&entries)) {
        Parcel parcel = take_parcel(&entries, arena);
        if (parcel.carriage == CARRIED_FOLDER ? !file_is_folder(parcel.extent.path)
                                              : !extent_check(&parcel.extent, &(Error){0}))
            return false;
    }
    return true;
}

static const char *copy_of(const Shipment *shipment, const char *path) {
    return arena_printf(shipment->arena, "%s%s", shipment->root, path);
}

static bool unpack_parcel(const Shipment *shipment, const Parcel *parcel, Error *err) {
    const char *copy = copy_of(shipment, parcel->extent.path);
    if (parcel->carriage == CARRIED_FOLDER)
        return folder_create(copy, err);
    if (!folder_create(path_folder(copy, shipment->arena), err))
        return false;
    if (parcel->carriage != NOT_CARRIED)
        return file_overwrite(copy, parcel->contents, err) &&
               (parcel->carriage != CARRIED_PROGRAM || chmod(copy, 0700) == 0 ||
                error_errno(err, "create", copy));
    if (!extent_check(&parcel->extent, err))
        return error_hint(err, "only %d MB of files are sent to workers", CARRIED_MAX >> 20);
    return symlink(parcel->extent.path, copy) == 0 || error_errno(err, "create", copy);
}

static void use_copies(Shipment *shipment, Wire *places) {
    python_move_under(shipment->python, shipment->root, shipment->arena);
    for (size_t i = 0; i < shipment->command_count; i++) {
        StreamCommand *command = shipment->commands[i];
        for (size_t j = 0; j < command->shipped_count; j++) {
            const char *path = wire_take_string(places, shipment->arena);
            if (path)
                command->shipped[j].location = copy_of(shipment, path);
        }
    }
}

/* A place that nothing was sent from stays as it is. */
static void set_search_path(const Shipment *shipment, const char *path) {
    Buffer moved = {0};
    char *rest = path ? arena_string(shipment->arena, text_of(path)) : NULL;
    for (const char *place; (place = strsep(&rest, ":"));) {
        bool is_sent = shipment->root && place[0] == '/' && file_exists(copy_of(shipment, place));
        buffer_printf(&moved, "%s%s", is_sent ? copy_of(shipment, place) : place, rest ? ":" : "");
    }
    if (path)
        setenv(search_variable, buffer_string(&moved), true);
    buffer_free(&moved);
}

static bool unpack_all(Shipment *shipment, Wire entries, const char *temporary_folder, Error *err) {
    Arena *arena = shipment->arena;
    if (!(shipment->root =
              scratch_folder_create(arena_printf(arena, "%s/mpig-XXXXXX", temporary_folder))))
        return error_errno(err, "create a folder in", temporary_folder);
    while (wire_left(&entries)) {
        Parcel parcel = take_parcel(&entries, arena);
        if (!unpack_parcel(shipment, &parcel, err))
            return false;
    }
    return true;
}

bool shipment_unpack(Shipment *shipment, Wire *wire, const char *temporary_folder, Error *err) {
    Arena *arena = shipment->arena;
    Wire entries = wire_of(wire_take_text(wire));
    const char *folder = wire_take_string(wire, arena);
    const char *search_path = wire_take_string(wire, arena);
    temporary_folder = path_resolve(temporary_folder, arena);
    bool is_in_folder = chdir(folder) == 0;
    if (!(is_in_folder && has_all(entries, arena)) &&
        !unpack_all(shipment, entries, temporary_folder, err))
        return false;
    set_search_path(shipment, search_path);
    if (!shipment->root)
        return true;
    use_copies(shipment, wire);
    folder = copy_of(shipment, folder);
    return is_in_folder || (folder_create(folder, err) &&
                            (chdir(folder) == 0 || error_errno(err, "enter", folder)));
}

void shipment_remove(const Shipment *shipment) {
    if (shipment->root)
        scratch_remove(shipment->root);
}
