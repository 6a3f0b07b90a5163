/* location.h: where a collection is, from "mongodb://[user:password@]hosts/db.collection?options".
 * --mongo stands in for everything but the two names: it is another URI, or a backup.
 * Secrets: only `uri` and a remote `folder` hold a password. Every other member may be shown. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "data/environment.h"

typedef struct MongoLocation {
    const char *database, *collection;
    const char *name; /* "database.collection" */

    const char *folder; /* Or file. It stands in for the server. If set, the rest is not. */

    const char *uri; /* For the driver, so without the collection. */
    const char *hosts;
    bool names_no_database; /* The URI leaves open which database knows its user. */
} MongoLocation;

bool mongo_location_parse(const char *text, const Environment *env, Arena *arena,
                          MongoLocation *location, Error *err);
