/* json_storage.h: the storers that write one JSON object on each line. */
#pragma once

#include "io/format/json_extended.h"
#include "io/storer.h"

/* JsonStorage() */
const Storer *json_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err);

/* ExtendedJson(['relaxed' | 'canonical']), whose rows are documents. */
const Storer *extended_json_storer_new(const StorageSpec *spec, const Environment *env,
                                       Arena *arena, Error *err);
bool extended_json_style(const StorageSpec *spec, JsonStyle *style, Error *err);
