/* json_storage.h: the storers that write one JSON object on each line. */
#pragma once

#include "io/storer.h"

/* JsonStorage() */
const Storer *json_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err);
