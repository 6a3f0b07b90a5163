#include "io/transport/file_set.h"

#include "base/file.h"
#include "base/pool.h"
#include "io/transport/compression.h"
#include "io/transport/staged_parts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { HELD_BY_ONE_MAX = 1 << 20, HELD_BY_ALL_MAX = 32 << 20 };

typedef struct Member {
    const char *staged_path, *name; /* The latter as it will be known, for messages. */
    const Codec *codec;
    Buffer held;
    bool exists;
} Member;

/* Members that go out together. */
typedef struct Flush {
    Member **members;
    atomic_bool has_failed;
    Error *err; /* For the first to fail. */
} Flush;

static bool compress_held(Member *member, Error *err) {
    Buffer compressed = {0};
    bool ok =
        compress_frame(&compressed, member->codec, buffer_text(&member->held), member->name, err);
    buffer_free(&member->held);
    member->held = compressed;
    return ok;
}

static bool write_member(Member *member, Error *err) {
    if (member->codec && !compress_held(member, err))
        return false;
    /* O_EXCL, since two names may be one file where the file system ignores case. */
    int flags = O_WRONLY | O_CLOEXEC | (member->exists ? O_APPEND : O_CREAT | O_EXCL);
    int fd = open(member->staged_path, flags, 0666);
    if (fd < 0)
        return error_errno(err, "create", member->name);
    member->exists = true;
    bool ok = file_write_all(fd, member->name, buffer_text(&member->held), err);
    buffer_free(&member->held);
    return (close(fd) == 0 || error_errno(err, "write to", member->name)) && ok;
}

static void flush_member(void *argument, size_t index) {
    Flush *flush = argument;
    Error err = {0};
    if (!flush->has_failed && !write_member(flush->members[index], &err) &&
        !atomic_exchange(&flush->has_failed, true))
        *flush->err = err;
}

/* Those that hold at least `least` bytes. The run's own threads are waiting for this one, so others
 * share the work. */
static bool write_members(FileSet *set, size_t least, Error *err) {
    Flush flush = {memory_alloc((set->files.count + 1) * sizeof(Member *)), .err = err};
    size_t count = 0;
    for (size_t i = 0; i < set->files.count; i++) {
        Member *member = set->files.entries[i].value;
        if (member->held.length >= least && (member->held.length || !member->exists)) {
            set->held_size -= member->held.length;
            flush.members[count++] = member;
        }
    }
    Pool *pool = pool_new(size_max(size_min(count, set->thread_count), 1));
    pool_for_each(pool, count, flush_member, &flush);
    pool_free(pool);
    free(flush.members);
    return !flush.has_failed;
}

static Member *add_member(FileSet *set, Text path, Error *err) {
    Arena *arena = &set->arena;
    Member *member = ARENA_NEW(arena, Member);
    const char *name = staged_part_name(arena_string(arena, path), set->part_number, arena);
    member->staged_path = path_join(set->folder->path, name, arena);
    member->name = path_join(set->folder->target, name, arena);
    map_put(&set->files, path, member, arena);
    buffer_add_text(&member->held, buffer_text(&set->header));
    set->held_size += set->header.length;
    bool ok = codec_for_path(member->name, &member->codec, err) &&
              staged_folder_make_parents(set->folder, name, arena, err);
    return ok ? member : NULL;
}

bool file_set_append(FileSet *set, Text path, Text bytes, Error *err) {
    Member *member = map_get(&set->files, path);
    if (!member && !(member = add_member(set, path, err)))
        return false;
    buffer_add_text(&member->held, bytes);
    set->held_size += bytes.length;
    if (member->held.length >= HELD_BY_ONE_MAX)
        return write_members(set, HELD_BY_ONE_MAX / 4, err);
    return set->held_size < HELD_BY_ALL_MAX || write_members(set, 0, err);
}

bool file_set_finish(FileSet *set, Error *err) {
    return write_members(set, 0, err) &&
           folder_sync_its_disk(set->folder->path, set->folder->target, err);
}

void file_set_free(FileSet *set) {
    for (size_t i = 0; i < set->files.count; i++)
        buffer_free(&((Member *)set->files.entries[i].value)->held);
    buffer_free(&set->header);
    arena_free(&set->arena);
}
