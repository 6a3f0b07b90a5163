/* query.h: what a LOAD asks of a server, from the plan's request and the connector's settings. */
#pragma once

#include "io/format/bson_decoder.h"
#include "io/mongo/connection.h"

typedef struct Query {
    Text filter, projection, sort; /* BSON documents. Each is empty if there is none. */
    int64_t skip;
    int64_t limit;       /* Negative if there is none. */
    const char *setting; /* One of the settings that choose or order documents, if any was set. */
    bool may_split;      /* It wants every document, in any order. */
    bool allows_missing; /* A collection that does not exist is read as empty. */
} Query;

bool query_plan(const BsonMapping *mapping, const ScanRequest *request, const Environment *env,
                Arena *arena, Query *query, Error *err);

/* A find command, for the caller to add to. */
bson_t *query_command(const Query *query, const Connection *connection);

/* As an expression for mongosh. */
void query_format(Buffer *out, const Query *query, const MongoLocation *location);
