/* insert.h: adds spooled documents to a collection on a server.
 * A new collection is filled under another name and renamed, so it appears whole or not at all. An
 * existing one is appended to in one transaction where the server has them and the documents fit.
 * Otherwise they go in order, and a failure says how many were written. */
#pragma once

#include "data/context.h"
#include "io/mongo/catalog.h"
#include "io/mongo/spool.h"

/* Finds out what is at the location, and refuses one that cannot be written to safely. */
bool insert_prepare(const MongoLocation *location, CollectionKind *kind, Error *err);

/* `kind` is what insert_prepare found, which may since have changed. */
bool insert_commit(const MongoLocation *location, CollectionKind kind, const Spool *spool,
                   Context *context);
