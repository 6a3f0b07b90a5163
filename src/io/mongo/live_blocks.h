/* live_blocks.h: a collection on a server as a BlockSource, whose blocks are BSON_IN_ARRAY.
 * The server's scan is the slowest step, so it is kept busy: a thread takes a free connection,
 * fetches a batch, and gives the connection back before it decodes. A large plain collection is
 * read over several connections to one member, and anything else through one cursor, in order. */
#pragma once

#include "io/mongo/query.h"

enum { LIVE_CONNECTIONS_MAX = 4 };

/* The LOAD's location, on the server of mongo.auth.uri if that is set. */
bool live_location(const StorageSpec *spec, const Environment *env, Arena *arena,
                   MongoLocation *location, Error *err);

/* Connects, and checks that the collection exists. */
BlockSource *live_blocks_open(const StorageSpec *spec, const BsonMapping *mapping,
                              const ScanRequest *request, Context *context);

/* Says for EXPLAIN what the server would be asked, and what is left to mpig. Contacts no server. */
void live_explain(const StorageSpec *spec, const BsonMapping *mapping, const ScanRequest *request,
                  const Environment *env, Buffer *out);
