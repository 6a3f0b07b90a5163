/* write_plan.h: what a STORE does to a collection with the records in its spool.
 * A record is a document to insert, or else an update: {q: its query, u: its change}. */
#pragma once

#include "io/mongo/location.h"

typedef struct WritePlan {
    MongoLocation location;
    bool replaces_contents;
    bool may_repeat_ids; /* Some "_id" may come from the data. */
    const Text *indexes; /* Each as createIndexes takes it. */
    size_t index_count;

    bool updates;
    bool upserts, updates_many, replaces_documents;
    bool needs_server; /* The updates are not of the kind that dump_update.h can work out. */
} WritePlan;
