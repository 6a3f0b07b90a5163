/* json_storage.h: the formats that have one JSON object on each line. */
#pragma once

#include "io/format/json/json_extended.h"
#include "io/storer.h"

/* JsonStorage() */
const Storer *json_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                              Error *err);

/* For a table, whose keys and arrays are as json_binding.h tells. Both take `spec->schema`. */
const Loader *json_table_loader_new(const StorageSpec *spec, Arena *arena);
const Storer *json_table_storer_new(const StorageSpec *spec, Arena *arena);

/* ExtendedJson(['relaxed' | 'canonical']), whose rows are documents. */
const Storer *extended_json_storer_new(const StorageSpec *spec, const Environment *env,
                                       Arena *arena, Error *err);
bool extended_json_style(const StorageSpec *spec, JsonStyle *style, Error *err);
