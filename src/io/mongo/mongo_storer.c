#include "io/mongo/connector.h"

#include "io/format/bson_encoder.h"
#include "io/mongo/dump.h"
#include "io/mongo/insert.h"
#include "io/storage_class.h"
#include "io/transport/location.h"

#include <stdlib.h>

typedef struct InsertStorer {
    Storer storer;
    MongoLocation location;
    const BsonEncoder *encoder;
} InsertStorer;

typedef struct InsertOutput {
    Output output;
    const InsertStorer *storer;
    CollectionKind kind; /* Of a collection on a server, when the output was opened. */
    Spool spool;
} InsertOutput;

static bool output_encode(const Output *output, const Batch *batch, Buffer *out, Context *context) {
    return bson_encode(((const InsertOutput *)output)->storer->encoder, batch, out, context);
}

static bool output_write(Output *output, Text bytes, Context *context) {
    return spool_add(&((InsertOutput *)output)->spool, bytes, &context->err);
}

static bool output_commit(Output *output, Context *context) {
    const InsertOutput *self = (InsertOutput *)output;
    const MongoLocation *location = &self->storer->location;
    return location->folder ? dump_append(location, &self->spool, context)
                            : insert_commit(location, self->kind, &self->spool, context);
}

static void output_close(Output *output) {
    spool_close(&((InsertOutput *)output)->spool);
    free(output);
}

/* Connecting now finds a wrong password before the work is done. It costs nothing, because the
 * load and the commit both reuse the connection. */
static Output *open_output(const Storer *storer, Context *context) {
    InsertOutput *self = NEW(InsertOutput);
    self->output = (Output){output_encode, output_write, output_commit, output_close};
    self->storer = (const InsertStorer *)storer;
    const MongoLocation *location = &self->storer->location;
    if (spool_open(&self->spool, context->env->temporary_folder, &context->err) &&
        (location->folder ? dump_check_writable(location, &context->err)
                          : insert_prepare(location, &self->kind, &context->err)))
        return &self->output;
    output_close(&self->output);
    return NULL;
}

const Storer *mongo_insert_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                      Error *err) {
    if (spec->option_count > 2) {
        error_set(
            err, ERROR_SCRIPT, spec->function_span,
            "MongoInsertStorage takes at most two arguments, the first being the name for _id");
        return NULL;
    }
    InsertStorer *self = ARENA_NEW(arena, InsertStorer);
    self->storer = (Storer){.spec = *spec, .appends = true, .open = open_output};
    if (!mongo_location_parse(spec->location, env, arena, &self->location, err)) {
        error_locate(err, spec->location_span);
        return NULL;
    }
    const char *id_alias = spec->option_count ? spec->options[0] : NULL;
    self->encoder = bson_encoder_new(spec->schema, &(BsonForm){id_alias}, arena, err);
    if (!self->encoder) {
        error_locate(err, spec->span);
        return NULL;
    }
    return &self->storer;
}

const StorageClass mongo_storer_classes[] = {
    {MONGO_CONNECTOR, "MongoInsertStorage", .new_storer = mongo_insert_storer_new,
     .purpose = "mongo", .is_default_for = location_is_mongo},
    {0},
};
