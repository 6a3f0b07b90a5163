#include "io/targets.h"

#include "io/transport/file_system.h"
#include "io/transport/location.h"

#include <fnmatch.h>

/* The "db.collection" of a MongoDB location. Two hosts' names may mean one server. */
static Text namespace_of(const char *location) {
    const char *end = strchrnul(location, '?');
    const char *slash = memrchr(location, '/', (size_t)(end - location));
    return text_between(slash ? slash + 1 : location, end);
}

/* The file system and host, each name in the path, and NULL. */
static const char **names_of(const char *path, Arena *arena) {
    Url url = url_split(path_resolve(path, arena));
    const char **names = NULL;
    size_t count = 0;
    ARENA_APPEND(arena, names, count,
                 arena_printf(arena, "%p %.*s", (void *)file_system_of(path), TEXT_ARGS(url.host)));
    for (char *rest = arena_string(arena, text_of(url.path)), *name; (name = strsep(&rest, "/"));)
        if (*name)
            ARENA_APPEND(arena, names, count, name);
    ARENA_APPEND(arena, names, count, NULL);
    return names;
}

static void add_path(Target *target, const char *location, const void *writer, Arena *arena) {
    const char *path = location_normalize(location, arena, &(Error){0});
    if (!path || location_is_standard(path))
        return;
    for (const char **name = names_of(path, arena); *name; name++) {
        Target *member = map_get(&target->members, text_of(*name));
        if (!member) {
            member = ARENA_NEW(arena, Target);
            member->any_writer = writer;
            map_put(&target->members, text_of(*name), member, arena);
        }
        target = member;
    }
    target->writer = target->writer ? target->writer : writer;
}

void targets_add(Targets *targets, const char *stored, const void *writer, const Environment *env,
                 Arena *arena) {
    if (!location_is_mongo(stored)) {
        add_path(&targets->files, stored, writer, arena);
        return;
    }
    if (!map_get(&targets->collections, namespace_of(stored)))
        map_put(&targets->collections, namespace_of(stored), writer, arena);
    if (env->mongo_target)
        add_path(&targets->dumps, env->mongo_target, writer, arena);
}

/* Two paths overlap if they agree, name by name, for as far as the shorter goes. */
static const void *find_below(const Target *target, const char *const *patterns) {
    if (!target || target->writer || !*patterns)
        return !target ? NULL : target->writer ? target->writer : target->any_writer;
    const Map *members = &target->members;
    const void *writer = find_below(map_get(members, text_of(*patterns)), patterns + 1);
    for (size_t i = 0; !writer && strpbrk(*patterns, "*?[\\") && i < members->count; i++) {
        const MapEntry *member = &members->entries[i];
        if (!text_is(member->key, *patterns) && fnmatch(*patterns, member->key.bytes, 0) == 0)
            writer = find_below(member->value, patterns + 1);
    }
    return writer;
}

static const void *find_list(const Target *root, const char *list) {
    Arena arena = {0};
    const void *writer = NULL;
    for (const char *item;
         root->members.count && !writer && (item = location_next_item(&list, &arena));) {
        const char *pattern = location_normalize(item, &arena, &(Error){0});
        /* Taking "{a,b}..." as "*" can only find an overlap too many. */
        if (pattern && strchr(pattern, '{'))
            pattern = arena_printf(&arena, "%.*s*", (int)strcspn(pattern, "{"), pattern);
        writer = pattern ? find_below(root, names_of(pattern, &arena)) : NULL;
    }
    arena_free(&arena);
    return writer;
}

const void *targets_find(const Targets *targets, const char *loaded, const Environment *env) {
    bool is_mongo = location_is_mongo(loaded);
    const void *writer = is_mongo ? map_get(&targets->collections, namespace_of(loaded))
                                  : find_list(&targets->dumps, loaded);
    const char *files = is_mongo ? env->mongo_target : loaded;
    return writer || !files ? writer : find_list(&targets->files, files);
}

bool locations_overlap(const char *loaded, const char *stored, const Environment *env) {
    Arena arena = {0};
    Targets targets = {0};
    targets_add(&targets, stored, stored, env, &arena);
    bool overlap = targets_find(&targets, loaded, env) != NULL;
    arena_free(&arena);
    return overlap;
}
