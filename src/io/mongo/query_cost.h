/* query_cost.h: finds out what a query would cost a server, without running it.
 * Each answer is all false if the server will not say. */
#pragma once

#include "io/mongo/record_range.h"

typedef struct IndexUse {
    bool is_used;         /* On every shard. */
    bool holds_no_arrays; /* The index proves that no document has an array on the field's path. */
} IndexUse;

IndexUse query_cost_of_find(Connection *connection, const Query *query);
IndexUse query_cost_of_field(Connection *connection, const CollectionInfo *info, const char *path);

/* Whether so much of a sample of `whole` matches that a plain scan of everything is the cheaper. */
bool query_cost_matches_most(Connection *connection, const CollectionInfo *info, RecordRange whole,
                             Text filter);
