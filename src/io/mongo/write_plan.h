/* write_plan.h: what a STORE does to a collection with the records in its spool.
 * A record is a document to insert, or else an update: {q: its query, u: its change}. */
#pragma once

#include "base/buffer.h"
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

/* These are for a rehearsal. The first completes "the rows would be ...". The second appends a line
 * with the call that a record amounts to. */
void write_plan_describe(Buffer *out, const WritePlan *plan);
void write_plan_add_call(Buffer *out, const WritePlan *plan, Text record);
