/* cursor.h: reads a query's result from a server, a batch at a time.
 * The driver's cursor gives one document at a time, which lives only until the next. Sending `find`
 * and `getMore` directly gives each batch as one buffer, which another thread can own. */
#pragma once

#include "io/mongo/query.h"

typedef struct Cursor {
    Connection *connection;
    const Query *query;
    int64_t id;         /* The server's; 0 while it holds nothing open. */
    int64_t batch_size; /* How many documents to ask for next. */
    int64_t next_fetch; /* The earliest time for that under a cap, by monotonic_microseconds. */
    bool has_started;   /* A batch has been given out. */
    bool is_in_doubt;   /* A command went unanswered, so the server may still be at work on it. */
} Cursor;

static inline int64_t int64_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Nothing is sent yet. */
Cursor cursor_new(Connection *connection, const Query *query);

/* Fills the block with the contents of the next batch's array. */
ReadResult cursor_next(Cursor *cursor, Block *block, Context *context);

/* Sends a find or getMore for `count` documents, and frees it. The block gets the whole reply as
 * its storage, and the batch as its bytes. */
bool cursor_fetch(Cursor *cursor, bson_t *command, int64_t count, Block *block, Error *err);

/* Kills what is still open on the server. */
void cursor_kill(const Cursor *cursor);

/* The same from a new connection. It also stops a search that is still running. */
void cursor_kill_session(const MongoLocation *location, const char *member,
                         const uint8_t session_id[BSON_UUID_SIZE], Patience patience);
