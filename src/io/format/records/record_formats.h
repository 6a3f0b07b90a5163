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
