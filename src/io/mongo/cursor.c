#include "io/mongo/cursor.h"

#include "base/waiting.h"

/* A batch should be large enough to hide its round trip, and small enough that every thread can
 * hold one. The first is short, as nothing is known yet of the documents' size. */
enum { FIRST_BATCH_DOCUMENTS = 1000, BATCH_DOCUMENTS_MAX = 16000, BATCH_BYTES = 2 << 20 };

/* A capped read comes in many small steps, which hold up the server's other work the least. */
enum { CAPPED_BATCHES_PER_SECOND = 100 };

Cursor cursor_new(Connection *connection, const Query *query) {
    int64_t first = query->first_batch ? query->first_batch : FIRST_BATCH_DOCUMENTS;
    return (Cursor){connection, query, .batch_size = int64_min(first, FIRST_BATCH_DOCUMENTS)};
}

/* The server may send fewer documents than were asked for, so the first few are measured.
 * Under a LIMIT, batches grow slowly: the server may search long to fill a large one. */
static void adapt_batch_size(Cursor *cursor, Text batch) {
    BsonWalk walk = bson_walk(batch);
    size_t count = 0;
    for (BsonElement document; count < 32 && bson_next(&walk, &document);)
        count++;
    if (count) {
        size_t fitting = BATCH_BYTES * count / (size_t)(walk.at - batch.bytes);
        int64_t most = cursor->query->first_batch ? 2 * cursor->batch_size : INT64_MAX;
        cursor->batch_size = int64_min((int64_t)size_min(fitting + 1, BATCH_DOCUMENTS_MAX), most);
    }
}

bool cursor_fetch(Cursor *cursor, bson_t *command, int64_t count, Block *block, Error *err) {
    const char *name = cursor->connection->location->name;
    const char *path = cursor->id ? "cursor.nextBatch" : "cursor.firstBatch";
    BSON_APPEND_INT64(command, "batchSize", count);
    block->bytes = (Text){0};
    if (!connection_ask(cursor->connection, command, &block->storage, err))
        return false;
    Text reply = buffer_text(&block->storage);
    BsonElement batch = reply_element(reply, path);
    if (batch.type != BSON_TYPE_ARRAY || !reply_integer(reply, "cursor.id", &cursor->id))
        return error_set(err, ERROR_IO, NO_SPAN,
                         "cannot read \"%s\": the server's reply holds no batch", name);
    adapt_batch_size(cursor, batch.value);
    BsonWalk elements = bson_walk(batch.value);
    block->bytes = text_between(elements.at, elements.end);
    block->name = name;
    block->offset = BSON_NO_OFFSET;
    return true;
}

static bool fetch_next(Cursor *cursor, int64_t count, Block *block, Error *err) {
    Connection *connection = cursor->connection;
    bson_t *command = cursor->has_started
                          ? BCON_NEW("getMore", BCON_INT64(cursor->id), "collection",
                                     BCON_UTF8(connection->location->collection))
                          : query_command(cursor->query, connection);
    if (cursor_fetch(cursor, command, count, block, err))
        return cursor->has_started = true;
    cursor->is_in_doubt = connection->is_broken;
    if (cursor->id)
        error_hint(err, "the cursor was lost before the end of the collection");
    return false;
}

/* Time that was not used is not saved up, so there are no bursts. */
static bool fetch_at_pace(Cursor *cursor, int64_t rate, Block *block, Context *context) {
    int64_t now = monotonic_microseconds(),
            start = now > cursor->next_fetch ? now : cursor->next_fetch;
    int64_t count = int64_min(cursor->batch_size, (rate - 1) / CAPPED_BATCHES_PER_SECOND + 1);
    cursor->next_fetch = start + count * 1000000 / rate;
    return pause_until(start, context->cancelled) ? fetch_next(cursor, count, block, &context->err)
                                                  : context_give_up(context);
}

ReadResult cursor_next(Cursor *cursor, Block *block, Context *context) {
    if (cursor->has_started && !cursor->id)
        return READ_END;
    int64_t rate = cursor->query->documents_per_second;
    bool ok = rate ? fetch_at_pace(cursor, rate, block, context)
                   : fetch_next(cursor, cursor->batch_size, block, &context->err);
    return ok ? READ_OK : READ_FAILED;
}

static void tell(Connection *connection, bson_t *command) {
    Buffer reply = {0};
    connection_ask(connection, command, &reply, &(Error){0});
    buffer_free(&reply);
}

void cursor_kill_session(const MongoLocation *location, const char *member,
                         const uint8_t session_id[BSON_UUID_SIZE], Patience patience) {
    Connection *connection = connection_open_to_read(location, member, patience, &(Error){0});
    if (connection)
        tell(connection,
             BCON_NEW("killSessions", "[", "{", "id",
                      BCON_BIN(BSON_SUBTYPE_UUID, session_id, BSON_UUID_SIZE), "}", "]"));
    connection_close(connection);
}

void cursor_kill(const Cursor *cursor) {
    Connection *connection = cursor->connection;
    if (cursor->is_in_doubt)
        cursor_kill_session(connection->location, connection->member, connection->session_id,
                            connection->patience);
    else if (cursor->id)
        tell(connection, BCON_NEW("killCursors", BCON_UTF8(connection->location->collection),
                                  "cursors", "[", BCON_INT64(cursor->id), "]"));
}
