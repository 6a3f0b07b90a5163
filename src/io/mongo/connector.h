/* connector.h: the mongo-hadoop connector's loader and storer, on a server or on a dump folder. */
#pragma once

#include "io/format/bson/bson_decoder.h"
#include "io/storer.h"

/* MongoLoader([schema [, idAlias]]) */
const Loader *mongo_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                               Error *err);

/* The same, for a caller that has worked out the keys itself. */
const Loader *mongo_loader_of_mapping(const StorageSpec *spec, const BsonMapping *mapping,
                                      const Environment *env, Arena *arena, Error *err);

/* MongoInsertStorage([idAlias [, unused]]) */
const Storer *mongo_insert_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                      Error *err);
