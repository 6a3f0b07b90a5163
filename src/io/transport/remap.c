#include "io/transport/remap.h"

#include "base/buffer.h"
#include "io/transport/location.h"

bool remap_add(Environment *env, const char *assignment, Arena *arena, Error *err) {
    Buffer text = {0};
    const char *at = assignment;
    for (; *at && *at != '='; at++) {
        at += at[0] == '\\' && at[1] == '=';
        buffer_add_char(&text, *at);
    }
    const char *from = buffer_finish(&text, arena), *to = at + (*at == '=');
    if (!*from || !*to)
        return error_set(err, ERROR_USAGE, NO_SPAN,
                         "--remap takes FROM=TO, such as hdfs://namenode/logs=/data/logs");
    if (to[0] != '/' && !strchr(to, ':') && !location_is_standard(to)) /* It stays put after cd. */
        to = arena_printf(arena, "%s%s", path_resolve(to, arena),
                          text_ends_with(text_of(to), "/") ? "/" : "");
    map_put(&env->remaps, text_of(from), to, arena);
    return true;
}

static bool applies(Text from, const char *location) {
    if (!text_starts_with(text_of(location), from.bytes))
        return false;
    const char *ends_of_names = location_is_mongo(location) ? "/?#:." : "/?#:";
    return strchr(ends_of_names, location[from.length]) || strchr("/.:=", text_end(from)[-1]);
}

static const MapEntry *longest_remap(const char *location, const Environment *env) {
    const MapEntry *best = NULL;
    for (size_t i = 0; i < env->remaps.count; i++) {
        const MapEntry *remap = &env->remaps.entries[i];
        if (applies(remap->key, location) && (!best || remap->key.length > best->key.length))
            best = remap;
    }
    return best;
}

const char *remap_one(const char *location, const Environment *env, Arena *arena) {
    const char *matched = location;
    const MapEntry *best = longest_remap(location, env);
    if (!best && text_starts_with(text_of(location), "file:") &&
        (matched = location_path(location, &(Error){0})))
        best = longest_remap(matched, env);
    if (!best)
        return location;
    const char *to = best->value, *rest = matched + best->key.length;
    bool has_slash = text_ends_with(text_of(to), "/");
    bool needs_slash = *rest && *rest != '/' && text_ends_with(best->key, "/") && !has_slash;
    return arena_printf(arena, "%s%s%s", to, needs_slash ? "/" : "",
                        rest + (has_slash && *rest == '/'));
}

const char *remap_list(const char *location, const Environment *env, Arena *arena) {
    if (!env->remaps.count || location_is_mongo(location)) /* Whose commas part hosts. */
        return remap_one(location, env, arena);
    Buffer list = {0};
    for (const char *item; (item = location_next_item(&location, arena));)
        buffer_printf(&list, "%s%s", remap_one(item, env, arena), location ? "," : "");
    return buffer_finish(&list, arena);
}

const char *remap_local(const char *location, const Environment *env, Arena *arena, Error *err) {
    return location_path(remap_one(location, env, arena), err);
}
