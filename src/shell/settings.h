/* settings.h: the keys of SET, -D and -P. Any key is kept, since scripts are full of Hadoop's, but
 * one that starts with "mpig." must be known. */
#pragma once

#include "data/environment.h"

/* Ends with NULL. */
extern const char *const settings_own_keys[];

bool settings_set(Environment *env, const char *key, const char *value, Arena *arena, Error *err);

/* "key=value", and a Java properties file of such lines. */
bool settings_assign(Environment *env, Text assignment, Arena *arena, Error *err);
bool settings_read_file(Environment *env, const char *path, Arena *arena, Error *err);

/* Brings the zone up to date with the settings, and draws a new seed. */
bool settings_prepare(Environment *env, Error *err);
