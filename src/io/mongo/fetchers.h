/* fetchers.h: the threads that fetch a collection's batches, one for each connection.
 * The server's scan is the slowest step, so it is kept busy: a fetcher leaves a batch for any
 * worker to decode, and asks for the next at once. Workers never wait inside the driver, so Ctrl-C
 * or a LIMIT can end a read while the server still searches. */
#pragma once

#include "io/mongo/record_range.h"

enum { FETCHERS_MAX = 4 };

/* On the heap. It borrows nothing, as a fetcher may outlive the script. */
typedef struct LiveRead {
    MongoLocation location;
    Query query;
    CollectionInfo info;
    const char *member;
    RecordRange ranges;       /* Shared out if `is_in_ranges`. Otherwise each reads a cursor... */
    Text parts[FETCHERS_MAX]; /* ...with its part, if it has one, in place of the pushed query. */
    bool is_in_ranges;
    size_t fetcher_count; /* 0 if there is nothing to read. */
    bool cleans_up_later;
    Arena arena;
} LiveRead;

void live_read_free(LiveRead *read);

/* Takes over both. The connection is to the read's member. */
BlockSource *fetchers_start(LiveRead *read, Connection *connection, Error *err);
