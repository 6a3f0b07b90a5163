/* lookups.h: names that only a server or a file can tell, for completion.
 * Each is asked for on a thread of its own, and waited for only briefly. An answer that comes late
 * serves the next time. Nothing is asked until Tab is pressed, and a failure is an empty answer. */
#pragma once

#include "io/loader.h"

/* Set `env` and zero the rest. */
typedef struct Lookups {
    const Environment *env;
    int64_t deadline;
    uint64_t age; /* Adding to this has every question asked again. */
    Map questions;
    Arena arena;
} Lookups;

/* The calls that follow wait for a tenth of a second, all together. */
void lookups_begin(Lookups *lookups);

/* The names are the keys of a Map, which lasts until the next call. */

/* `server` is a location up to its path, and `options` is empty or starts with "?". With no
 * `database`, which may be NULL, the databases are listed. */
const Map *lookups_collections(Lookups *lookups, Text server, const char *database, Text options);

/* The keys in the first documents that a loader of whole documents gives. Those of an inner
 * document follow its own key and KEY_SEPARATOR. */
#define KEY_SEPARATOR "\x1f"
const Map *lookups_keys(Lookups *lookups, const Loader *loader);

void lookups_free(Lookups *lookups);
