#include "io/mongo/location.h"

#include "base/utf8.h"
#include "io/transport/file_system.h"
#include "io/transport/location.h"

/* The parts of a URI, which together are all of it but the "/" before the path. */
typedef struct UriParts {
    Text server; /* The scheme, any credentials, and the hosts. */
    Text hosts;
    Text path;
    const char *options; /* Empty, or from the "?" on. */
} UriParts;

static bool is_mongo_uri(const char *text) {
    return text_starts_with(text_of(text), "mongodb://") ||
           text_starts_with(text_of(text), "mongodb+srv://");
}

/* A password with a bare "@", "/" or "?" would spill into the parts that messages show. */
static bool split_uri(const char *uri, const char *what, UriParts *parts, Error *err) {
    const char *start = strstr(uri, "://") + 3, *end = start + strcspn(start, "/?");
    const char *at_sign = memchr(start, '@', (size_t)(end - start));
    const char *path = end + (*end == '/');
    *parts = (UriParts){.server = text_between(uri, end),
                        .hosts = text_between(at_sign ? at_sign + 1 : start, end),
                        .path = {path, strcspn(path, "?")},
                        .options = path + strcspn(path, "?")};
    const char *stray = strchr(parts->hosts.bytes, '@');
    bool is_option_value = stray && at_sign && stray > parts->options &&
                           memchr(parts->options, '=', (size_t)(stray - parts->options));
    if (stray && !is_option_value) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "%s has a character that must be escaped", what);
        return error_hint(err, "in a password or name, write @ as %%40, / as %%2F and ? as %%3F");
    }
    return parts->hosts.length || error_set(err, ERROR_SCRIPT, NO_SPAN, "%s names no host", what);
}

static bool read_names(Text path, Arena *arena, MongoLocation *location, Error *err) {
    const char *name = url_unescape(path, arena), *dot = strchr(name, '.');
    if (!dot || dot == name || !dot[1]) {
        error_set(err, ERROR_SCRIPT, NO_SPAN, "the location names no database and collection");
        return error_hint(err, "write it as mongodb://host/database.collection");
    }
    location->name = name;
    location->database = arena_string(arena, text_between(name, dot));
    location->collection = dot + 1;
    if (strpbrk(location->database, "/\\ \"$") || !utf8_is_valid(text_of(name)))
        return error_set(err, ERROR_SCRIPT, NO_SPAN,
                         "the location has a database or collection name that MongoDB refuses");
    return true;
}

bool mongo_location_parse(const char *text, const Environment *env, Arena *arena,
                          MongoLocation *location, Error *err) {
    *location = (MongoLocation){0};
    if (!is_mongo_uri(text))
        return error_set(err, ERROR_SCRIPT, NO_SPAN,
                         "a MongoDB location starts with mongodb:// or mongodb+srv://");
    UriParts parts;
    if (!split_uri(text, "the location", &parts, err) ||
        !read_names(parts.path, arena, location, err))
        return false;
    parts.path.length = strcspn(parts.path.bytes, ".?");

    const char *target = env->mongo_target;
    if (target && !*target)
        return error_set(err, ERROR_USAGE, NO_SPAN, "--mongo is empty");
    if (target && (file_system_of(target) || text_is(location_scheme(target), "file")))
        return (location->folder = location_normalize(target, arena, err)) != NULL;
    if (target && !is_mongo_uri(target))
        return error_set(
            err, ERROR_USAGE, NO_SPAN,
            "--mongo takes a mongodb:// or mongodb+srv:// URI, or a backup's location");
    if (target && !split_uri(target, "the URI of --mongo", &parts, err))
        return false;
    location->uri = arena_printf(arena, "%.*s/%.*s%s", TEXT_ARGS(parts.server),
                                 TEXT_ARGS(parts.path), parts.options);
    location->hosts = arena_string(arena, parts.hosts);
    location->names_no_database = !parts.path.length && !strcasestr(parts.options, "authSource=");
    return true;
}
