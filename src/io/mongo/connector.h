/* connector.h: the mongo-hadoop connector's loader and storer, on a server or on a dump folder. */
#pragma once

#include "io/storer.h"

/* MongoLoader([schema [, idAlias]]) */
const Loader *mongo_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                               Error *err);

/* MongoInsertStorage([idAlias [, unused]]) */
const Storer *mongo_insert_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                      Error *err);
