/* pig_storage.h: PigStorage, the default format, and TextLoader, which gives whole lines. */
#pragma once

#include "io/storer.h"

const Loader *pig_storage_new_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err);
const Storer *pig_storage_new_storer(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err);

/* Reads a delimiter as Pig does: itself, or \t, \xHEX or \uDECIMAL with the backslash kept. */
bool pig_storage_parse_delimiter(const char *written, Span span, Arena *arena, Text *delimiter,
                                 Error *err);

/* Appends `count` lines from row `first` on, and counts those that would not load as they are. */
bool pig_storage_add_rows(Buffer *out, const StorageSpec *spec, Text delimiter, const Batch *batch,
                          size_t first, size_t count, Context *context);
