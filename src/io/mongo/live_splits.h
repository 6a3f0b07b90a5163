/* live_splits.h: divides a collection on a server into splits of about mongo.input.split_size.
 * The cheapest way that keeps the pushed query is taken: ranges of record ids for a plain scan,
 * ranges of dates where the query uses an index on them, and otherwise ranges of _id. Those are
 * compared by $expr, which orders values of all types, where a query's $gte sees only its own.
 * A query that uses another index, or that limits or sorts, is one split. So is a view, a time
 * series, a capped collection, and any on a server older than 5.0. */
#pragma once

#include "base/wire.h"
#include "io/mongo/fetchers.h"
#include "io/splits.h"

/* For a read that has been planned as for one machine. */
bool live_splits_list(LiveRead *read, Connection *connection, const BsonMapping *mapping,
                      const ScanRequest *request, Context *context);

typedef struct LiveSplit {
    const char *member; /* That it must be read from, or NULL. */
    bool exists;
    Text uuid; /* Empty if it is not known. */
    RecordRange records;
    Text part; /* A query that its documents match, or empty. */
} LiveSplit;

LiveSplit live_split_take(Text bytes, Arena *arena);

/* Fails unless this is the collection that was divided. */
bool live_split_check(const LiveSplit *split, const LiveRead *read, Error *err);
