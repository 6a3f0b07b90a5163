/* query_cost.h: asks a server how it would run a query, without running it.
 * Each answer is all false if the server will not say. */
#pragma once

#include "io/mongo/catalog.h"
#include "io/mongo/query.h"

typedef struct IndexUse {
    bool is_used;         /* On every shard. */
    bool holds_no_arrays; /* The index proves that no document has an array on the field's path. */
} IndexUse;

IndexUse query_cost_of_find(Connection *connection, const Query *query);
IndexUse query_cost_of_field(Connection *connection, const CollectionInfo *info, const char *path);

/* Whether so much of a random sample matches that a plain scan of everything is the cheaper. */
bool query_cost_matches_most(Connection *connection, Text filter);
