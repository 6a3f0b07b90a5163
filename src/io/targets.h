/* targets.h: the locations that some STOREs write, for asking which of them a LOAD could read.
 * Nothing need exist. A zeroed Targets is empty. */
#pragma once

#include "data/environment.h"

typedef struct Target {
    const void *writer;     /* Of this very file or folder, or NULL. */
    const void *any_writer; /* Of this or anything below it. */
    Map members;            /* Of Target, by name. */
} Target;

typedef struct Targets {
    Target files;
    Target dumps;    /* With --mongo FOLDER, a collection is a file too. */
    Map collections; /* Of writers. */
} Targets;

void targets_add(Targets *targets, const char *stored, const void *writer, const Environment *env,
                 Arena *arena);

/* The writer of something that a LOAD of `loaded` could read, or NULL. */
const void *targets_find(const Targets *targets, const char *loaded, const Environment *env);

/* The same question of one STORE. */
bool locations_overlap(const char *loaded, const char *stored, const Environment *env);
