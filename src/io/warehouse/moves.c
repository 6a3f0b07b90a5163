/* Whether a move has been made is told by its end in the staging folder, which nobody else touches.
 * The other end cannot tell, since a new file often takes an old one's name. */
#include "io/warehouse/moves.h"

#include "base/aftermath.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

/* The folders whose entries have changed. */
typedef struct Touched {
    const char *staging; /* NULL for a move that is alone. */
    Map folders;
    Arena arena;
} Touched;

static const char *touch_parent(Touched *touched, const char *path) {
    const char *parent = path_folder(path, &touched->arena);
    map_put(&touched->folders, text_of(parent), parent, &touched->arena);
    return parent;
}

/* No rename leaves its file system, so the staging folder's has all of the changes. */
static bool sync_and_free(Touched *touched, bool ok, Error *err) {
    enum { FEW_FOLDERS = 8 };
    if (touched->staging && touched->folders.count > FEW_FOLDERS) {
        ok = ok && folder_sync_its_disk(touched->staging, touched->staging, err);
        touched->folders.count = 0;
    }
    for (size_t i = 0; ok && i < touched->folders.count; i++) {
        const char *folder = touched->folders.entries[i].value;
        ok = !file_exists(folder) || folder_sync(folder, err);
    }
    arena_free(&touched->arena);
    return ok;
}

/* NFS cannot refuse to replace, so there only the lock and the look keep a file safe. */
static bool rename_to_new(const char *from, const char *to) {
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
           (errno == EINVAL && !file_exists(to) && rename(from, to) == 0);
}

static bool make_move(Touched *touched, Move move, bool replaces, Error *err) {
    const char *parent = touch_parent(touched, move.to);
    for (const char *missing = parent; !file_exists(missing);)
        missing = touch_parent(touched, missing);
    if (!folder_create(parent, err))
        return false;
    return (replaces ? rename(move.from, move.to) == 0 : rename_to_new(move.from, move.to)) ||
           error_set(err, ERROR_IO, NO_SPAN, "cannot move \"%s\" to \"%s\": %s", move.from, move.to,
                     strerror(errno));
}

bool move_alone(Move move, bool replaces, Error *err) {
    Touched touched = {0};
    if (!make_move(&touched, move, replaces, err))
        return sync_and_free(&touched, false, err);
    aftermath_note_commit();
    return sync_and_free(&touched, true, err) ||
           error_hint(err, "the rows are in place, but may not survive a crash");
}

static bool find_if_made(const Moves *moves, size_t index, bool *is_made, Error *err) {
    bool is_removal = index < moves->removal_count, is_staged = false;
    bool ok = file_find(is_removal ? moves->at[index].to : moves->at[index].from, &is_staged, err);
    *is_made = is_staged == is_removal;
    return ok;
}

Entries moves_new_folders(const Moves *moves, Arena *arena) {
    Entries folders = {0};
    for (size_t i = moves->removal_count; i < moves->count; i++)
        for (const char *path = moves->at[i].to; !file_exists(path = path_folder(path, arena));)
            ARENA_APPEND(arena, folders.at, folders.count, (Entry){path});
    return folders;
}

bool moves_prepare(const Moves *moves, Error *err) {
    Touched touched = {moves->staging};
    touch_parent(&touched, moves->staging);
    for (size_t i = moves->removal_count; i < moves->count; i++)
        for (const char *path = moves->at[i].from;
             strcmp(path, moves->staging) != 0 && folder_holds(moves->staging, path);)
            path = touch_parent(&touched, path);
    return sync_and_free(&touched, true, err);
}

static bool make_moves(const Moves *moves, size_t first, size_t end, Error *err) {
    Touched touched = {moves->staging};
    bool ok = true;
    for (size_t i = first; ok && i < end; i++) {
        touch_parent(&touched, moves->at[i].from);
        touch_parent(&touched, moves->at[i].to);
        bool is_made;
        ok = find_if_made(moves, i, &is_made, err) &&
             (is_made || !file_exists(moves->at[i].from) ||
              make_move(&touched, moves->at[i], false, err));
    }
    return sync_and_free(&touched, ok, err);
}

bool moves_finish(const Moves *moves, Error *err) {
    if (!file_exists(moves->staging))
        return error_set(err, ERROR_IO, NO_SPAN, "\"%s\" has gone", moves->staging);
    return make_moves(moves, 0, moves->removal_count, err) &&
           make_moves(moves, moves->removal_count, moves->count, err);
}

bool moves_undo(const Moves *moves, Error *err) {
    Touched touched = {moves->staging};
    bool ok = true;
    for (size_t i = moves->count; ok && i-- > 0;) {
        Move back = {moves->at[i].to, moves->at[i].from};
        bool is_made;
        touch_parent(&touched, back.from);
        ok = find_if_made(moves, i, &is_made, err) &&
             (!is_made || make_move(&touched, back, false, err));
    }
    return sync_and_free(&touched, ok, err);
}
