#include "io/mongo/catalog.h"

#include "base/suggest.h"

static bool list_collection(Connection *connection, bool name_only, Buffer *reply, Error *err) {
    bson_t *command = BCON_NEW("listCollections", BCON_INT32(1), "filter", "{", "name",
                               BCON_UTF8(connection->location->collection), "}", "nameOnly",
                               BCON_BOOL(name_only), "authorizedCollections", BCON_BOOL(name_only));
    return connection_ask(connection, command, reply, err);
}

static CollectionKind kind_of(Text entry) {
    Text type_name = reply_text(entry, "type");
    if (text_is(type_name, "view"))
        return COLLECTION_VIEW;
    if (text_is(type_name, "timeseries"))
        return COLLECTION_TIME_SERIES;
    if (reply_is_true(entry, "options.capped"))
        return COLLECTION_CAPPED;
    return reply_element(entry, "options.clusteredIndex").type ? COLLECTION_CLUSTERED
                                                               : COLLECTION_PLAIN;
}

static void read_options(Text entry, CollectionInfo *info) {
    BsonElement options = reply_element(entry, "options");
    info->may_have_collation = !options.type || reply_element(entry, "options.collation").type;
    Text time_field = reply_text(entry, "options.timeseries.timeField");
    if (time_field.length < sizeof info->time_field)
        memcpy(info->time_field, time_field.bytes, time_field.length);
}

bool catalog_describe(Connection *connection, CollectionInfo *info, Error *err) {
    *info = (CollectionInfo){.kind = COLLECTION_MISSING};
    Buffer reply = {0};
    Error failure = {0};
    bool ok = list_collection(connection, false, &reply, &failure) ||
              (connection->refusal == MONGO_UNAUTHORIZED &&
               list_collection(connection, true, &reply, &failure));
    BsonElement entry = reply_element(buffer_text(&reply), "cursor.firstBatch.0");
    if (!ok) {
        *err = failure;
    } else if (entry.type == BSON_TYPE_DOCUMENT) {
        info->kind = kind_of(entry.value);
        read_options(entry.value, info);
        info->has_uuid = reply_uuid(entry.value, "info.uuid", info->uuid);
    }
    buffer_free(&reply);
    return ok;
}

char **catalog_collections(Connection *connection) {
    mongoc_database_t *database =
        mongoc_client_get_database(connection->client, connection->location->database);
    bson_t *options =
        BCON_NEW("nameOnly", BCON_BOOL(true), "authorizedCollections", BCON_BOOL(true));
    char **collections = mongoc_database_get_collection_names_with_opts(database, options, NULL);
    bson_destroy(options);
    mongoc_database_destroy(database);
    return collections;
}

char **catalog_databases(Connection *connection) {
    return mongoc_client_get_database_names_with_opts(connection->client, NULL, NULL);
}

/* Frees `names`, which may be NULL. */
static void offer_names(Suggestion *suggestion, char **names) {
    for (char **name = names; name && *name; name++)
        suggestion_offer(suggestion, *name);
    bson_strfreev(names);
}

bool catalog_report_missing(Connection *connection, Error *err) {
    const MongoLocation *location = connection->location;
    error_set(err, ERROR_IO, NO_SPAN, "the collection \"%s\" does not exist on %s", location->name,
              location->hosts);
    char **collections = catalog_collections(connection);
    bool has_database = collections && *collections;
    Suggestion suggestion = {text_of(has_database ? location->collection : location->database)};
    offer_names(&suggestion, collections);
    if (!has_database) {
        error_hint(err, "the database \"%s\" has no collection that this user may read",
                   location->database);
        offer_names(&suggestion, catalog_databases(connection));
    }
    return suggestion_hint(&suggestion, err);
}

bool catalog_version(Connection *connection, int64_t version[3], Error *err) {
    static const char *const paths[] = {"versionArray.0", "versionArray.1", "versionArray.2"};
    Buffer reply = {0};
    bool ok = connection_ask(connection, BCON_NEW("buildInfo", BCON_INT32(1)), &reply, err);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (!reply_integer(buffer_text(&reply), paths[i], &version[i]))
            version[i] = 0;
    buffer_free(&reply);
    return ok;
}

int64_t catalog_document_size(Connection *connection) {
    bson_t *command =
        BCON_NEW("aggregate", BCON_UTF8(connection->location->collection), "cursor", "{", "}");
    BCON_APPEND(command, "pipeline", "[", "{", "$collStats", "{", "storageStats", "{", "}", "}",
                "}", "]");
    Buffer reply = {0};
    int64_t size = 0;
    if (connection_ask(connection, command, &reply, &(Error){0}))
        reply_integer(buffer_text(&reply), "cursor.firstBatch.0.storageStats.avgObjSize", &size);
    buffer_free(&reply);
    return size;
}

static size_t mark_first_keys(Text pattern, const char *const *paths, size_t count, bool *is_key) {
    size_t length = 0;
    BsonElement key;
    for (BsonWalk walk = bson_walk(pattern); bson_next(&walk, &key); length++) {
        size_t i = 0;
        while (i < count && !(paths[i] && text_is(key.key, paths[i])))
            i++;
        if (i == count)
            break;
        if (is_key)
            is_key[i] = true;
    }
    return length;
}

size_t catalog_best_index(Connection *connection, const char *const *paths, size_t count,
                          bool *is_key) {
    Buffer reply = {0};
    connection_ask(connection, BCON_NEW("listIndexes", BCON_UTF8(connection->location->collection)),
                   &reply, &(Error){0});
    BsonElement indexes = reply_element(buffer_text(&reply), "cursor.firstBatch"), index;
    size_t most = 0;
    for (BsonWalk walk = indexes.type == BSON_TYPE_ARRAY ? bson_walk(indexes.value) : (BsonWalk){0};
         bson_next(&walk, &index);) {
        BsonElement pattern = reply_element(index.value, "key");
        if (pattern.type != BSON_TYPE_DOCUMENT || reply_is_true(index.value, "hidden") ||
            reply_element(index.value, "partialFilterExpression").type ||
            mark_first_keys(pattern.value, paths, count, NULL) <= most)
            continue;
        memset(is_key, 0, count * sizeof *is_key);
        most = mark_first_keys(pattern.value, paths, count, is_key);
    }
    buffer_free(&reply);
    return most;
}
