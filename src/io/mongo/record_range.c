#include "io/mongo/record_range.h"

enum {
    SPLIT_RECORDS_MIN = 50000, /* Fewer are read in the time that a second login takes. */
    PART_RECORDS_MIN = 4000,
};

/* Earlier releases have no $_startAt, or one that can start at the wrong record. */
static bool has_sound_start_at(const int64_t version[3]) {
    static const int64_t first_fixed[][3] = {{7, 0, 26}, {8, 0, 14}, {8, 2, 1}};
    for (size_t i = 0; i < COUNT_OF(first_fixed); i++)
        if (version[0] == first_fixed[i][0] && version[1] == first_fixed[i][1])
            return version[2] >= first_fixed[i][2];
    return version[0] > 8 || (version[0] == 8 && version[1] > 2);
}

/* `*reached` is the id of the batch's last record, or INT64_MAX if the scan ran off the end. */
static bool fetch_after(Cursor *cursor, const CollectionInfo *info, int64_t after, int64_t count,
                        Block *block, int64_t *reached, Error *err) {
    bson_t *command = query_command(cursor->query, cursor->connection);
    BCON_APPEND(command, "hint", "{", "$natural", BCON_INT32(1), "}");
    if (after) /* Ids start at 1, and newer servers refuse 0. */
        BCON_APPEND(command, "$_startAt", "{", "$recordId", BCON_INT64(after), "}");
    BSON_APPEND_BOOL(command, "$_requestResumeToken", true);
    BSON_APPEND_BOOL(command, "singleBatch", true);
    BSON_APPEND_BINARY(command, "collectionUUID", BSON_SUBTYPE_UUID, info->uuid, BSON_UUID_SIZE);
    if (!cursor_fetch(cursor, command, count, block, err))
        return false;

    static const char token[] = "cursor.postBatchResumeToken.$recordId";
    Text reply = buffer_text(&block->storage);
    *reached = INT64_MAX;
    if (!block->bytes.length || (count > 1 && reply_element(reply, token).type == BSON_TYPE_NULL) ||
        (reply_integer(reply, token, reached) && *reached > after))
        return true;
    return error_set(err, ERROR_IO, NO_SPAN,
                     "cannot read \"%s\": the server did not say where its batch ended",
                     block->name);
}

static bool find_last_id(Connection *connection, Buffer *reply, int64_t *id, Error *err) {
    bson_t *command = BCON_NEW("find", BCON_UTF8(connection->location->collection));
    BCON_APPEND(command, "hint", "{", "$natural", BCON_INT32(-1), "}");
    BCON_APPEND(command, "projection", "{", "_id", BCON_INT32(1), "}");
    BSON_APPEND_BOOL(command, "showRecordId", true);
    BSON_APPEND_INT32(command, "limit", 1);
    BSON_APPEND_BOOL(command, "singleBatch", true);
    return connection_ask(connection, command, reply, err) &&
           reply_integer(buffer_text(reply), "cursor.firstBatch.0.$recordId", id);
}

/* The second id is fetched only to try out the command that will read the parts. */
bool record_range_probe(Cursor *cursor, const CollectionInfo *info, RecordRange *whole,
                        Error *err) {
    Connection *connection = cursor->connection;
    *whole = (RecordRange){0};
    if (info->kind != COLLECTION_PLAIN || !info->has_uuid || connection->is_router)
        return true;
    Block block = {0};
    Error refusal = {0};
    int64_t megabytes = int64_min(cursor->query->split_megabytes, INT32_MAX);
    int64_t document_size = megabytes ? catalog_document_size(connection) : 0;
    int64_t part_size = document_size ? (megabytes << 20) / document_size + 1 : 0;
    int64_t fewest = part_size ? part_size : SPLIT_RECORDS_MIN;
    int64_t first, second, last, version[3];
    if (find_last_id(connection, &block.storage, &last, &refusal) && last >= fewest &&
        catalog_version(connection, version, &refusal) && has_sound_start_at(version) &&
        fetch_after(cursor, info, 0, 1, &block, &first, &refusal) && last - first >= fewest &&
        fetch_after(cursor, info, first, 1, &block, &second, &refusal))
        *whole = (RecordRange){
            .after = first - 1, .last = last, .is_open_ended = true, .part_size = part_size};
    buffer_free(&block.storage);
    if (connection->is_broken)
        *err = refusal;
    return !connection->is_broken;
}

RecordRange record_range_cut(RecordRange *rest, size_t reader_count) {
    RecordRange part = *rest;
    int64_t left = rest->last - rest->after, share = left / (2 * (int64_t)reader_count);
    int64_t size = rest->part_size            ? rest->part_size
                   : share > PART_RECORDS_MIN ? share
                                              : PART_RECORDS_MIN;
    if (left > (rest->part_size ? size : 2 * size)) {
        part.last = part.after + size;
        part.is_open_ended = false;
    }
    part.batch_max = INT64_MAX;
    rest->after = part.last;
    return part;
}

/* The server takes no upper bound. A batch of no more documents than the range has ids left stays
 * inside it, unless some were deleted. Then the batch is dropped, and asked for at half the size.
 */
ReadResult record_range_next(RecordRange *range, Cursor *cursor, const CollectionInfo *info,
                             Block *block, Error *err) {
    while (!record_range_is_empty(range)) {
        int64_t count = int64_min(cursor->batch_size, range->batch_max), reached;
        if (!range->is_open_ended)
            count = int64_min(count, range->last - range->after);
        if (!fetch_after(cursor, info, range->after, count, block, &reached, err))
            return READ_FAILED;
        if (reached <= range->last || range->is_open_ended) {
            range->after = reached;
            return READ_OK;
        }
        range->batch_max = count / 2;
        if (count == 1 || !block->bytes.length)
            range->after = range->last;
    }
    return READ_END;
}
