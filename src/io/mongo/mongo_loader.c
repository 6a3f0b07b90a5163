#include "io/mongo/connector.h"

#include "io/mongo/dump.h"
#include "io/mongo/live_blocks.h"
#include "io/storage_class.h"
#include "io/transport/location.h"

#include <sys/stat.h>

typedef struct MongoLoader {
    Loader loader;
    MongoLocation location;
    BsonMapping mapping;
    const char *first_query; /* mongo.input.query when the LOAD was read, or NULL. */
} MongoLoader;

static BlockSource *open_dump(const Loader *loader, const ScanRequest *request, Context *context) {
    const MongoLoader *self = (const MongoLoader *)loader;
    Arena arena = {0};
    Query query;
    BlockSource *source = NULL;
    if (query_plan(&self->mapping, request, context->env, &arena, &query, &context->err))
        source = dump_blocks_open(&self->location, &query, request, context);
    arena_free(&arena);
    return source;
}

static const char query_key[] = "mongo.input.query";

/* Scripts that SET a query before each LOAD expect it to stay with that LOAD, but it never did. */
static bool warn_of_later_query(const MongoLoader *self, Context *context) {
    const char *query = environment_setting(context->env, query_key);
    Cause cause = {self->loader.spec.span, query_key,
                   "was set again after this LOAD, and only the last value counts; a FILTER stays "
                   "with its LOAD",
                   .is_general = true};
    return !self->first_query || !query || strcmp(query, self->first_query) == 0 ||
           context_warn(context, &cause, value_null(), NULL, 0);
}

static BlockSource *open_live(const Loader *loader, const ScanRequest *request, Context *context) {
    const MongoLoader *self = (const MongoLoader *)loader;
    return warn_of_later_query(self, context)
               ? live_blocks_open(&loader->spec, &self->mapping, request, context)
               : NULL;
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    const MongoLoader *self = (const MongoLoader *)loader;
    BsonLayout layout = self->location.folder ? BSON_BACK_TO_BACK : BSON_IN_ARRAY;
    return bson_decoder_new(&self->mapping, request->usage, layout, context);
}

static void explain(const Loader *loader, const ScanRequest *request, const Environment *env,
                    Buffer *out) {
    const MongoLoader *self = (const MongoLoader *)loader;
    Arena arena = {0};
    if (self->location.folder)
        buffer_printf(out, "reads the dump file %s, in place of a server\n",
                      dump_path(&self->location, &arena));
    else
        live_explain(&loader->spec, &self->mapping, request, env, out);
    arena_free(&arena);
}

static int64_t size_of_dump(const Loader *loader, const Environment *env) {
    Arena arena = {0};
    struct stat status;
    bool exists = stat(dump_path(&((const MongoLoader *)loader)->location, &arena), &status) == 0;
    arena_free(&arena);
    return exists ? status.st_size : -1;
}

static bool read_options(const StorageSpec *spec, Arena *arena, BsonMapping *mapping, Error *err) {
    if (!spec->function)
        return bson_mapping_native(spec, mapping, err);
    if (spec->option_count > 2)
        return error_set(err, ERROR_SCRIPT, spec->function_span,
                         "MongoLoader takes at most two arguments: a schema and the name for _id");
    return bson_mapping_declared(spec, spec->option_count > 0 ? spec->options[0] : NULL,
                                 spec->option_count > 1 ? spec->options[1] : NULL, arena, mapping,
                                 err);
}

const Loader *mongo_loader_of_mapping(const StorageSpec *spec, const BsonMapping *mapping,
                                      const Environment *env, Arena *arena, Error *err) {
    MongoLoader *self = ARENA_NEW(arena, MongoLoader);
    self->mapping = *mapping;
    if (!mongo_location_parse(spec->location, env, arena, &self->location, err)) {
        error_locate(err, spec->location_span);
        return NULL;
    }
    const char *query = environment_setting(env, query_key);
    self->first_query = query ? arena_string(arena, text_of(query)) : NULL;
    bool is_dump = self->location.folder != NULL;
    self->loader = bson_mapping_loader(&self->mapping, spec, arena);
    self->loader.open = is_dump ? open_dump : open_live;
    self->loader.new_decoder = new_decoder;
    self->loader.explain = explain;
    self->loader.size = is_dump ? size_of_dump : NULL;
    return &self->loader;
}

const Loader *mongo_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                               Error *err) {
    BsonMapping mapping;
    return read_options(spec, arena, &mapping, err)
               ? mongo_loader_of_mapping(spec, &mapping, env, arena, err)
               : NULL;
}

const StorageClass mongo_loader_classes[] = {
    {MONGO_CONNECTOR, "MongoLoader", .new_loader = mongo_loader_new, .purpose = "mongo",
     .is_default_for = location_is_mongo},
    {0},
};
