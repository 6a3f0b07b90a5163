/* remap.h: --remap FROM=TO, which moves locations without a change to the script. */
#pragma once

#include "data/environment.h"

/* Adds the option's value to the environment. */
bool remap_add(Environment *env, const char *assignment, Arena *arena, Error *err);

/* Replaces the longest FROM that `location` starts with, unless that would cut a name in two. */
const char *remap_one(const char *location, const Environment *env, Arena *arena);

/* The same for each item of a LOAD's comma list. */
const char *remap_list(const char *location, const Environment *env, Arena *arena);

/* The same for a file that can only be local, such as EXPLAIN's output. NULL if it is not. */
const char *remap_local(const char *location, const Environment *env, Arena *arena, Error *err);
