/* record_formats.h: Piggybank's formats for logs, patterns, fixed columns, XML and many folders. */
#pragma once

#include "io/storer.h"

const Loader *common_log_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                    Error *err);
const Loader *combined_log_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                      Error *err);
const Loader *regex_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                               Error *err);
const Loader *xml_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                             Error *err);
const Loader *fixed_width_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err);
const Storer *fixed_width_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err);
const Storer *multi_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                               Error *err);

/* As options_check_count, for a class whose first `least` options are required. */
bool options_check_range(const StorageSpec *spec, size_t least, size_t most, const char *usage,
                         Error *err);

/* How messages speak of each field: by its name in quotes, or as $N. */
const char **field_subjects(const Schema *schema, Arena *arena);
