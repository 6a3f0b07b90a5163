/* bson_storage.h: files of BSON documents, for a caller that has worked out the keys itself. */
#pragma once

#include "io/format/bson/bson_decoder.h"
#include "io/transport/file_storer.h"

const Loader *bson_file_loader_new(const StorageSpec *spec, const BsonMapping *mapping,
                                   Arena *arena);

/* With no `spec->function`, each field is an element of the document, and nothing is spliced. */
const Storer *bson_file_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                   Error *err);
