#include "io/registry.h"

#include "base/suggest.h"
#include "io/storage_class.h"
#include "io/transport/location.h"
#include "io/transport/remap.h"

extern const StorageClass pig_storage_classes[], json_classes[], csv_classes[], record_classes[],
    binary_classes[], bson_classes[], mongo_loader_classes[], mongo_storer_classes[],
    warehouse_classes[];

/* The first class of all is the default for files. */
static const StorageClass *const families[] = {
    pig_storage_classes,  json_classes,         csv_classes,
    record_classes,       binary_classes,       bson_classes,
    mongo_loader_classes, mongo_storer_classes, warehouse_classes,
};

typedef struct ClassCursor {
    size_t family, row;
} ClassCursor;

static const StorageClass *next_class(ClassCursor *at) {
    for (; at->family < COUNT_OF(families); at->family++, at->row = 0)
        if (families[at->family][at->row].name)
            return &families[at->family][at->row++];
    return NULL;
}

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
    ClassCursor at = {0};
    for (const StorageClass *class; (class = next_class(&at));)
        if (class->is_default_for && class->is_default_for(location) && can_serve(class, direction))
            return class;
    return families[0];
}

bool registry_implies_loader(const char *location) {
    return default_class(location, LOADING) != families[0];
}

static void hint_ways_out(const char *name, Direction direction, Error *err) {
    Suggestion near = {.wanted = text_of(short_name(name))};
    const char *alike = NULL;
    ClassCursor at = {0};
    for (const StorageClass *class; (class = next_class(&at));) {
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
    ClassCursor at = {0};
    for (const StorageClass *class; (class = next_class(&at));) {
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

static const StorageSpec *moved_to(const char *location, const StorageSpec *spec, Arena *arena) {
    StorageSpec *moved = arena_copy(arena, spec, sizeof *spec);
    moved->location = location;
    return moved;
}

const Loader *registry_new_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                  Error *err) {
    return registry_remake_loader(moved_to(remap_list(spec->location, env, arena), spec, arena),
                                  env, arena, err);
}

const Loader *registry_remake_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err) {
    const StorageClass *class = find_class(spec, LOADING, err);
    const Loader *loader = class ? class->new_loader(spec, env, arena, err) : NULL;
    if (!loader)
        error_locate(err, spec->span);
    return loader;
}

const Storer *registry_new_storer(const StorageSpec *spec, const Environment *env, Arena *arena,
                                  Error *err) {
    spec = moved_to(remap_one(spec->location, env, arena), spec, arena);
    const StorageClass *class = find_class(spec, STORING, err);
    const Storer *storer = class ? class->new_storer(spec, env, arena, err) : NULL;
    if (!storer)
        error_locate(err, spec->span);
    return storer;
}

bool registry_has_storer(const StorageSpec *spec, Error *err) {
    return find_class(spec, STORING, err) != NULL;
}

const char **registry_names(bool is_loading, Arena *arena) {
    const char **names = NULL;
    size_t count = 0;
    ClassCursor at = {0};
    for (const StorageClass *class; (class = next_class(&at));)
        if (can_serve(class, is_loading ? LOADING : STORING))
            ARENA_APPEND(arena, names, count, class->name);
    ARENA_APPEND(arena, names, count, NULL);
    return names;
}
