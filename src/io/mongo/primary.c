#include "io/mongo/primary.h"

enum { ATTEMPTS_MAX = 3 };

typedef struct Request {
    bool (*send)(Connection *connection, const struct Request *request, Error *err);
    MongoLocation location;
    const bson_t *command;
    void *result;
} Request;

bool refusal_leaves_doubt(uint32_t refusal) {
    enum { TIME_LIMIT = 50, WRITE_CONCERN = 64, SHARD_SILENT = 83, KILLED = 11601 };
    return !refusal || refusal_is_passing(refusal) || refusal == TIME_LIMIT ||
           refusal == WRITE_CONCERN || refusal == SHARD_SILENT || refusal == KILLED;
}

void request_journal(bson_t *command) {
    BCON_APPEND(command, "writeConcern", "{", "j", BCON_BOOL(true), "}");
}

static bool submit(Primary *self, const Request *request, Error *err) {
    Error failure = {0};
    self->refusal = 0;
    for (int attempt = 0; attempt < ATTEMPTS_MAX && refusal_leaves_doubt(self->refusal);
         attempt++) {
        Connection *connection = connection_open(&request->location, TO_WRITE, NULL, &failure);
        if (!connection)
            break;
        bool ok = request->send(connection, request, &failure);
        self->refusal = ok ? 0 : connection->refusal;
        self->is_router = connection->is_router;
        self->is_replica = connection->is_replica;
        self->needs_journal =
            !self->is_router && !self->is_replica &&
            mongoc_write_concern_is_default(mongoc_client_get_write_concern(connection->client));
        connection->is_broken |= !ok && refusal_leaves_doubt(self->refusal);
        connection_close(connection);
        if (ok)
            return true;
    }
    *err = failure;
    return false;
}

static bool send_question(Connection *connection, const Request *request, Error *err) {
    return connection_ask(connection, bson_copy(request->command), request->result, err);
}

static bool send_change(Connection *connection, const Request *request, Error *err) {
    return connection_change(connection, request->location.database, bson_copy(request->command),
                             err);
}

static bool send_listing(Connection *connection, const Request *request, Error *err) {
    return catalog_describe(connection, request->result, err);
}

static bool submit_command(Primary *self, Request *request, const char *database, bson_t *command,
                           Error *err) {
    request->location = *self->location;
    request->location.database = database ? database : self->location->database;
    request->command = command;
    bool ok = submit(self, request, err);
    bson_destroy(command);
    return ok;
}

bool primary_ask(Primary *self, const char *database, bson_t *command, Error *err) {
    return submit_command(self, &(Request){send_question, .result = &self->reply}, database,
                          command, err);
}

bool primary_change(Primary *self, const char *database, bson_t *command, Error *err) {
    return submit_command(self, &(Request){send_change}, database, command, err);
}

bool primary_describe(Primary *self, const char *collection, CollectionInfo *info, Error *err) {
    Request request = {send_listing, *self->location, .result = info};
    request.location.collection = collection;
    return submit(self, &request, err);
}

bool primary_drop(Primary *self, const char *collection, Error *err) {
    return primary_change(self, NULL, BCON_NEW("drop", BCON_UTF8(collection)), err) ||
           self->refusal == MONGO_NAMESPACE_NOT_FOUND;
}

bool primary_add_indexes(Primary *self, const char *collection, const Text *indexes, size_t count,
                         Error *err) {
    if (!count)
        return true;
    bson_t list = BSON_INITIALIZER, *command = BCON_NEW("createIndexes", BCON_UTF8(collection));
    for (size_t i = 0; i < count; i++)
        command_add(&list, "", indexes[i]);
    command_add_list(command, "indexes", &list);
    bson_destroy(&list);
    Error failure = {0};
    if (primary_change(self, NULL, command, &failure))
        return true;

    /* Only its text tells this refusal from that of an index with other options. */
    if (!strstr(failure.message, "already exists with a different name:")) {
        *err = failure;
        return false;
    }
    for (size_t i = 0; count > 1 && i < count; i++)
        if (!primary_add_indexes(self, collection, &indexes[i], 1, err))
            return false;
    self->refusal = 0;
    return true;
}
