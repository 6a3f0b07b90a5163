#include "io/registry.h"

#include "base/suggest.h"
#include "io/format/json_storage.h"
#include "io/format/pig_storage.h"
#include "io/mongo/connector.h"
#include "io/transport/location.h"

#define MONGO_SCHEME "mongodb"

typedef struct StorageClass {
    const char *package, *name;
    LoaderConstructor new_loader;
    StorerConstructor new_storer;
    const char *purpose; /* A word that the names of classes which do its job tend to hold. */
    const char *scheme;  /* It is the default for locations whose scheme starts with this. */
} StorageClass;

/* The first is the default for files. */
static const StorageClass classes[] = {
    {"org.apache.pig.builtin", "PigStorage", pig_storage_new_loader, pig_storage_new_storer, "sv"},
    {"org.apache.pig.builtin", "TextLoader", .new_loader = text_loader_new, .purpose = "log"},
    {"org.apache.pig.builtin", "JsonLoader", .new_loader = json_loader_new, .purpose = "json"},
    {"org.apache.pig.builtin", "JsonStorage", .new_storer = json_storer_new, .purpose = "json"},
    {"com.mongodb.hadoop.pig", "MongoLoader", .new_loader = mongo_loader_new, .purpose = "mongo",
     .scheme = MONGO_SCHEME},
    {"com.mongodb.hadoop.pig", "MongoInsertStorage", .new_storer = mongo_insert_storer_new,
     .purpose = "mongo", .scheme = MONGO_SCHEME},
};

typedef enum Direction { LOADING, STORING } Direction;

static bool can_serve(const StorageClass *class, Direction direction) {
    return direction == LOADING ? class->new_loader != NULL : class->new_storer != NULL;
}

static const char *short_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static bool is_named(const StorageClass *class, const char *name) {
    const char *last = short_name(name);
    return strcmp(last, class->name) == 0 &&
           (last == name || text_is(text_between(name, last - 1), class->package));
}

static const StorageClass *default_class(const char *location, Direction direction) {
    for (const StorageClass *class = classes; class < classes + COUNT_OF(classes); class ++)
        if (class->scheme && text_starts_with(location_scheme(location), class->scheme) &&
            can_serve(class, direction))
            return class;
    return &classes[0];
}

static void hint_ways_out(const char *name, Direction direction, Error *err) {
    Suggestion near = {.wanted = text_of(short_name(name))};
    const char *alike = NULL;
    for (const StorageClass *class = classes; class < classes + COUNT_OF(classes); class ++) {
        if (!can_serve(class, direction))
            continue;
        suggestion_offer(&near, class->name);
        if (!alike && class->purpose && strcasestr(short_name(name), class->purpose))
            alike = class->name;
    }
    suggestion_hint(&near, err);
    if (alike && !near.best[0])
        error_hint(err, "%s may do the same job", alike);
    error_hint(err, "mpig runs no Java classes; for another format, %s through a program",
               direction == LOADING ? "load lines with TextLoader and STREAM them"
                                    : "STREAM the rows");
}

static const StorageClass *find_class(const StorageSpec *spec, Direction direction, Error *err) {
    if (!spec->function)
        return default_class(spec->location, direction);
    bool is_known = false;
    for (const StorageClass *class = classes; class < classes + COUNT_OF(classes); class ++) {
        if (is_named(class, spec->function) && can_serve(class, direction))
            return class;
        is_known |= is_named(class, spec->function);
    }
    if (is_known)
        error_set(err, ERROR_SCRIPT, spec->function_span, "\"%s\" can only %s", spec->function,
                  direction == LOADING ? "store" : "load");
    else
        error_set(err, ERROR_SCRIPT, spec->function_span, "%s \"%s\" does not exist",
                  direction == LOADING ? "loader" : "storer", spec->function);
    hint_ways_out(spec->function, direction, err);
    return NULL;
}

const Loader *registry_new_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                  Error *err) {
    const StorageClass *class = find_class(spec, LOADING, err);
    const Loader *loader = class ? class->new_loader(spec, env, arena, err) : NULL;
    if (!loader)
        error_locate(err, spec->span);
    return loader;
}

const Storer *registry_new_storer(const StorageSpec *spec, const Environment *env, Arena *arena,
                                  Error *err) {
    const StorageClass *class = find_class(spec, STORING, err);
    const Storer *storer = class ? class->new_storer(spec, env, arena, err) : NULL;
    if (!storer)
        error_locate(err, spec->span);
    return storer;
}

bool registry_has_storer(const StorageSpec *spec, Error *err) {
    return find_class(spec, STORING, err) != NULL;
}

/* The "db.collection" of a MongoDB location. Two hosts' names may mean one server. */
static Text namespace_of(const char *location) {
    const char *end = strchrnul(location, '?');
    const char *slash = memrchr(location, '/', (size_t)(end - location));
    return text_between(slash ? slash + 1 : location, end);
}

bool registry_locations_overlap(const char *loaded, const char *stored, const Environment *env) {
    bool loads_mongo = text_starts_with(location_scheme(loaded), MONGO_SCHEME);
    bool stores_mongo = text_starts_with(location_scheme(stored), MONGO_SCHEME);
    if (loads_mongo && stores_mongo)
        return text_equal(namespace_of(loaded), namespace_of(stored));
    /* With --mongo FOLDER, a collection is a file too. */
    if (env->mongo_target && (loads_mongo || stores_mongo))
        return location_overlaps(loads_mongo ? env->mongo_target : loaded,
                                 stores_mongo ? env->mongo_target : stored);
    return location_overlaps(loaded, stored);
}
