/* live_blocks.h: a collection on a server as a BlockSource, whose blocks are BSON_IN_ARRAY.
 * A large plain collection is read in ranges, over several connections to one member. Anything
 * else, and any read with a filter, goes through one cursor, in order. */
#pragma once

#include "io/mongo/query.h"

/* The LOAD's location, on the server of mongo.auth.uri if that is set. */
bool live_location(const StorageSpec *spec, const Environment *env, Arena *arena,
                   MongoLocation *location, Error *err);

/* Connects, and checks that the collection exists. */
BlockSource *live_blocks_open(const StorageSpec *spec, const BsonMapping *mapping,
                              const ScanRequest *request, Context *context);

/* Says for EXPLAIN what the server would be asked, and what is left to mpig. Contacts no server. */
void live_explain(const StorageSpec *spec, const BsonMapping *mapping, const ScanRequest *request,
                  const Environment *env, Buffer *out);
