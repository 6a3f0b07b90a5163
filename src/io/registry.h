/* registry.h: finds the loader or storer that a statement names, or that its location implies. */
#pragma once

#include "io/storer.h"

/* These apply --remap to the location. */
const Loader *registry_new_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                  Error *err);
const Storer *registry_new_storer(const StorageSpec *spec, const Environment *env, Arena *arena,
                                  Error *err);

/* From the spec of another loader, whose location has been remapped. */
const Loader *registry_remake_loader(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err);

/* Whether the location alone picks a loader, as a collection or a dump does. */
bool registry_implies_loader(const char *location);

/* Only looks the name up. */
bool registry_has_storer(const StorageSpec *spec, Error *err);

/* What may follow USING in a LOAD, or else in a STORE. Ends with NULL. */
const char **registry_names(bool is_loading, Arena *arena);
