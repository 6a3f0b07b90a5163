#include "io/mongo/live_splits.h"

#include "io/format/bson/bson_writer.h"
#include "io/mongo/pushdown.h"
#include "io/mongo/query_cost.h"

enum {
    SPLITS_MAX = 10000,
    SAMPLES_PER_SPLIT = 20,
    GUESSED_DOCUMENT_SIZE = 1000, /* For a user who may not ask. */
};

typedef struct Division {
    LiveRead *read;
    Connection *connection;
    Splits *splits;
    int64_t size; /* Of the collection, and then of a split. */
    size_t count; /* Of the splits that are wanted. */
} Division;

/* Secondaries lag unequally, and record ids mean nothing on another member. Any other split finds
 * the primary by itself, and so can be tried again after an election. */
static bool stays_on_member(const Connection *connection, const RecordRange *records) {
    const mongoc_read_prefs_t *preference = mongoc_client_get_read_prefs(connection->client);
    return connection->is_replica &&
           (!record_range_is_empty(records) ||
            mongoc_read_prefs_get_mode(preference) != MONGOC_READ_PRIMARY);
}

static void add_split(const Division *division, RecordRange records, Text part) {
    const CollectionInfo *info = &division->read->info;
    const Connection *connection = division->connection;
    Buffer out = {0};
    wire_add_string(&out, stays_on_member(connection, &records) ? connection->member : NULL);
    wire_add_long(&out, info->kind != COLLECTION_MISSING);
    wire_add_text(&out, (Text){(const char *)info->uuid, info->has_uuid ? BSON_UUID_SIZE : 0});
    wire_add_long(&out, records.after);
    wire_add_long(&out, records.last);
    wire_add_long(&out, records.is_open_ended);
    wire_add_text(&out, part);
    splits_add(division->splits, buffer_text(&out), division->size);
    buffer_free(&out);
}

LiveSplit live_split_take(Text bytes, Arena *arena) {
    Wire wire = wire_of((Text){arena_string(arena, bytes), bytes.length});
    LiveSplit split = {wire_take_string(&wire, arena)};
    split.exists = wire_take_long(&wire);
    split.uuid = wire_take_text(&wire);
    split.records.after = wire_take_long(&wire);
    split.records.last = wire_take_long(&wire);
    split.records.is_open_ended = wire_take_long(&wire);
    split.part = wire_take_text(&wire);
    return split;
}

bool live_split_check(const LiveSplit *split, const LiveRead *read, Error *err) {
    const CollectionInfo *info = &read->info;
    if (info->kind != COLLECTION_MISSING &&
        (!split->uuid.length ||
         text_equal(split->uuid, (Text){(const char *)info->uuid, BSON_UUID_SIZE})))
        return true;
    error_set(err, ERROR_IO, NO_SPAN, "\"%s\" is not the collection that the driver found",
              read->location.name);
    return error_hint(err, "it has been dropped or replaced, or the server's name means another "
                           "one on a worker, as \"localhost\" may");
}

/* The count is an estimate, which is all that is needed. */
static void measure(Division *division) {
    Connection *connection = division->connection;
    Buffer reply = {0};
    int64_t documents = 0, document_size = catalog_document_size(connection);
    if (connection_ask(connection, BCON_NEW("count", BCON_UTF8(connection->location->collection)),
                       &reply, &(Error){0}))
        reply_integer(buffer_text(&reply), "n", &documents);
    buffer_free(&reply);
    division->size = documents * (document_size ? document_size : GUESSED_DOCUMENT_SIZE);
    int64_t megabytes = division->size / division->read->query.split_megabytes;
    division->count = size_min((size_t)(megabytes >> 20) + 1, SPLITS_MAX);
    division->size /= (int64_t)division->count;
}

static void add_record_ranges(const Division *division) {
    RecordRange rest = division->read->ranges;
    rest.part_size = (rest.last - rest.after - 1) / (int64_t)division->count + 1;
    while (!record_range_is_empty(&rest))
        add_split(division, record_range_cut(&rest, 1), text_of(""));
}

static void add_bound(bson_t *bounds, const char *operator, BsonElement id) {
    Buffer literal = {0};
    bson_begin_document(&literal);
    bson_add_element(&literal, &(BsonElement){id.type, text_of("$literal"), id.value});
    bson_end_document(&literal, 0);
    bson_t view;
    command_view(&view, buffer_text(&literal));
    BCON_APPEND(bounds, "", "{", operator, "[", "$_id", BCON_DOCUMENT(&view), "]", "}");
    buffer_free(&literal);
}

/* A bound with no type leaves that end open. */
static void add_id_range(const Division *division, BsonElement from, BsonElement to) {
    bson_t *bounds = bson_new(), *both = bson_new();
    if (from.type)
        add_bound(bounds, "$gte", from);
    if (to.type)
        add_bound(bounds, "$lt", to);
    command_add_list(both, "$and", bounds);
    add_split(division, (RecordRange){0},
              command_keep(BCON_NEW("$expr", BCON_DOCUMENT(both)), &division->read->arena));
    bson_destroy(bounds);
    bson_destroy(both);
}

/* The server sorts the sample, under the collation that the ranges will be read with, and gives
 * the least _id of each bucket. Adds nothing if it refuses. */
static void add_id_ranges(const Division *division) {
    Connection *connection = division->connection;
    int32_t count = (int32_t)division->count;
    bson_t *command = BCON_NEW("aggregate", BCON_UTF8(connection->location->collection), "cursor",
                               "{", "batchSize", BCON_INT32(count), "}");
    BCON_APPEND(command, "pipeline", "[", "{", "$sample", "{", "size",
                BCON_INT32(count * SAMPLES_PER_SPLIT), "}", "}", "{", "$bucketAuto", "{", "groupBy",
                "$_id", "buckets", BCON_INT32(count), "}", "}", "]", "allowDiskUse",
                BCON_BOOL(true));
    Buffer reply = {0};
    BsonElement from = {0}, bucket;
    connection_ask(connection, command, &reply, &(Error){0});
    BsonElement batch = reply_element(buffer_text(&reply), "cursor.firstBatch");
    if (batch.type == BSON_TYPE_ARRAY) {
        BsonWalk walk = bson_walk(batch.value);
        for (bson_next(&walk, &bucket); bson_next(&walk, &bucket);) {
            BsonElement to = reply_element(bucket.value, "_id.min");
            add_id_range(division, from, to);
            from = to;
        }
    }
    if (from.type)
        add_id_range(division, from, (BsonElement){0});
    buffer_free(&reply);
}

static void divide(Division *division, const BsonMapping *mapping, ExprList filters,
                   const Context *context) {
    LiveRead *read = division->read;
    Connection *connection = division->connection;
    const Query *query = &read->query;
    int64_t version[3];
    if (read->is_in_ranges) {
        add_record_ranges(division);
    } else if ((query->filter.length || query->pushed.length) &&
               query_cost_of_find(connection, query).is_used) {
        Text *parts = ARENA_ARRAY(&read->arena, Text, division->count);
        size_t count = pushdown_parts(mapping, filters, connection, &read->info, context,
                                      division->count, parts, &read->arena);
        for (size_t i = 0; i < count; i++)
            add_split(division, (RecordRange){0}, parts[i]);
    } else if (catalog_version(connection, version, &(Error){0}) && version[0] >= 5) {
        add_id_ranges(division);
    }
}

bool live_splits_list(LiveRead *read, Connection *connection, const BsonMapping *mapping,
                      const ScanRequest *request, Context *context) {
    Division division = {read, connection, request->splits, .size = -1};
    CollectionKind kind = read->info.kind;
    if (read->query.may_divide && (kind == COLLECTION_PLAIN || kind == COLLECTION_CLUSTERED))
        measure(&division);
    if (division.count > 1)
        divide(&division, mapping, request->filters, context);
    if (connection->is_broken && !*context->cancelled)
        return error_set(&context->err, ERROR_IO, NO_SPAN,
                         "cannot read \"%s\": the server stopped answering", read->location.name);
    if (*context->cancelled)
        return context_give_up(context);
    if (!request->splits->count) {
        division.size *= (int64_t)size_max(division.count, 1);
        add_split(&division, (RecordRange){0}, text_of(""));
    }
    read->fetcher_count = 0;
    return true;
}
