/* query.h: what a LOAD asks of a server, from the plan's request and the connector's settings. */
#pragma once

#include "io/format/bson/bson_decoder.h"
#include "io/mongo/connection.h"

typedef struct Query {
    /* BSON documents. Each is empty if there is none. */
    Text filter; /* The script's own, in the server's language. */
    Text pushed; /* Made from the script's FILTERs, and so it may be left out. */
    Text part;   /* Which documents belong to the split that is read. */
    Text projection, sort;
    Text index, min, max; /* Bounds on the keys of an index. */

    const uint8_t *uuid; /* Or NULL. Makes a read in parts fail if the collection is replaced. */

    int64_t skip;
    int64_t limit;                /* Negative if there is none. */
    int64_t first_batch;          /* 0 if it may be any size. */
    int64_t documents_per_second; /* 0 if there is no cap. */
    int64_t split_megabytes;      /* 0 if it was not set. */
    const char *setting;          /* One of the settings that only a server can follow, or NULL. */
    const char *setting_in_the_way; /* One that must act before any FILTER does, or NULL. */
    bool may_divide;                /* Separate queries for parts of it add up to the same. */
    bool may_split;      /* It may be read in parts, unless what is pushed prevents it. */
    bool allows_missing; /* A collection that does not exist is read as empty. */
    bool never_times_out;
} Query;

/* Leaves `pushed` empty. */
bool query_plan(const BsonMapping *mapping, const ScanRequest *request, const Environment *env,
                Arena *arena, Query *query, Error *err);

/* A find command, for the caller to add to. */
bson_t *query_find(const Query *query, const MongoLocation *location);

/* The same, with the connection's read concern. */
bson_t *query_command(const Query *query, const Connection *connection);

/* As an expression for mongosh. */
void query_format(Buffer *out, const Query *query, const MongoLocation *location);
