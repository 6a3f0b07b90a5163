#include "io/mongo/cursor.h"

/* A batch should be large enough to hide its round trip, and small enough that every thread can
 * hold one. The first is short, as nothing is known yet of the documents' size. */
enum { FIRST_BATCH_DOCUMENTS = 1000, BATCH_DOCUMENTS_MAX = 16000, BATCH_BYTES = 2 << 20 };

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

ReadResult cursor_next(Cursor *cursor, Block *block, Error *err) {
    if (cursor->has_started && !cursor->id)
        return READ_END;
    bson_t *command = cursor->has_started
                          ? BCON_NEW("getMore", BCON_INT64(cursor->id), "collection",
                                     BCON_UTF8(cursor->connection->location->collection))
                          : query_command(cursor->query, cursor->connection);
    cursor->has_started = true;
    if (cursor_fetch(cursor, command, cursor->batch_size, block, err))
        return READ_OK;
    if (cursor->id)
        error_hint(err, "the cursor was lost before the end of the collection");
    return READ_FAILED;
}

void cursor_close(Cursor *cursor) {
    Connection *connection = cursor->connection;
    if (cursor->id && !connection->is_broken) {
        Buffer reply = {0};
        bson_t *command = BCON_NEW("killCursors", BCON_UTF8(connection->location->collection),
                                   "cursors", "[", BCON_INT64(cursor->id), "]");
        connection_ask(connection, command, &reply, &(Error){0});
        buffer_free(&reply);
    }
    connection_close(connection);
    *cursor = (Cursor){0};
}
