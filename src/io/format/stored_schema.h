/* stored_schema.h: the .pig_schema file, in which a STORE leaves its schema for a later LOAD. */
#pragma once

#include "io/transport/file_storer.h"

/* Looks in or beside the first path of a LOAD's location. Gives NULL if there is none. */
bool stored_schema_find(const StorageSpec *spec, Arena *arena, const Schema **schema, Error *err);

/* Makes the storer write .pig_schema, and the fields' names in .pig_header. */
void stored_schema_attach(FileStorer *storer, const Schema *schema, Text delimiter, Arena *arena);
