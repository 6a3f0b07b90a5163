/* json_storage.h: JsonLoader and JsonStorage, for files with one JSON object on each line. */
#pragma once

#include "io/storer.h"

const Loader *json_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err);
const Storer *json_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err);
