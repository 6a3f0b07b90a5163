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
} MongoLoader;

static BlockSource *open_dump(const Loader *loader, const ScanRequest *request, Context *context) {
    const MongoLoader *self = (const MongoLoader *)loader;
    Arena arena = {0};
    Query query;
    BlockSource *source = NULL;
    if (query_plan(&self->mapping, request, context->env, &arena, &query, &context->err))
        source = dump_blocks_open(&self->location, &query, &context->err);
    arena_free(&arena);
    return source;
}

static BlockSource *open_live(const Loader *loader, const ScanRequest *request, Context *context) {
    const MongoLoader *self = (const MongoLoader *)loader;
    return live_blocks_open(&self->location, &self->mapping, request, context);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    const MongoLoader *self = (const MongoLoader *)loader;
    BsonLayout layout = self->location.folder ? BSON_BACK_TO_BACK : BSON_IN_ARRAY;
    return bson_decoder_new(&self->mapping, request->usage, layout, context);
}

static void explain_dump(const MongoLocation *location, Buffer *out, Arena *arena) {
    buffer_printf(out, "reads the dump file %s, in place of a server\n",
                  dump_path(location, arena));
}

static void explain(const Loader *loader, const ScanRequest *request, const Environment *env,
                    Buffer *out) {
    const MongoLoader *self = (const MongoLoader *)loader;
    Arena arena = {0};
    if (self->location.folder)
        explain_dump(&self->location, out, &arena);
    else
        live_explain(&self->location, &self->mapping, request, env, out);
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

const Loader *mongo_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                               Error *err) {
    MongoLoader *self = ARENA_NEW(arena, MongoLoader);
    if (!mongo_location_parse(spec->location, env, arena, &self->location, err)) {
        error_locate(err, spec->location_span);
        return NULL;
    }
    if (!read_options(spec, arena, &self->mapping, err))
        return NULL;
    bool is_dump = self->location.folder != NULL;
    self->loader = bson_mapping_loader(&self->mapping, spec, arena);
    self->loader.open = is_dump ? open_dump : open_live;
    self->loader.new_decoder = new_decoder;
    self->loader.explain = explain;
    self->loader.size = is_dump ? size_of_dump : NULL;
    return &self->loader;
}

const StorageClass mongo_loader_classes[] = {
    {MONGO_CONNECTOR, "MongoLoader", .new_loader = mongo_loader_new, .purpose = "mongo",
     .is_default_for = location_is_mongo},
    {0},
};
