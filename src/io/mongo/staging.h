/* staging.h: a collection that is filled out of sight, and then takes the target's name at once.
 * One that will replace a target is given its options, indexes and shard key. */
#pragma once

#include "io/mongo/lease.h"
#include "io/mongo/write_plan.h"

#include <stdatomic.h>

/* The caller sets the first two members, and zeroes the rest. */
typedef struct Staging {
    const WritePlan *plan;
    Primary *primary;

    Lease *lease;     /* NULL until it is begun, and once it is closed. */
    const char *name; /* NULL while there is nothing to drop. */
    CollectionInfo created;
    Buffer options;  /* The target's, as they were copied. */
    bool may_expire; /* The server may delete some of its documents for their age. */
} Staging;

/* Each of these leaves the server's code for its failure in the Primary. */
bool staging_create(Staging *staging, Error *err);

/* Shards it as the target is, while it is still empty. */
bool staging_shard(Staging *staging, Error *err);

/* Whether the target's options are still those that it was created with. */
bool staging_is_current(Staging *staging);

/* Adds the indexes and renames it. A failure has a hint that says what is left of the target. */
bool staging_publish(Staging *staging, uint64_t record_count, const atomic_bool *cancelled,
                     Error *err);

/* Drops it unless it was published. If that fails, `err` gets a hint. It may be created anew. */
bool staging_close(Staging *staging, Error *err);
