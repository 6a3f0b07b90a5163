#include "io/mongo/insert.h"

#include <inttypes.h>

/* A transaction has a minute to run, and must fit in the server's cache. */
enum { TRANSACTION_BYTES_MAX = 32 << 20 };

typedef struct Insertion {
    Connection *connection;
    const Spool *spool;
    Context *context;
    uint64_t written;   /* The leading documents that the server has confirmed. */
    uint64_t uncertain; /* After a failure: those that were sent, and may have been written too. */
    Error err;
    Arena arena;
} Insertion;

bool insert_prepare(const MongoLocation *location, CollectionKind *kind, Error *err) {
    Connection *connection = connection_open(location, TO_WRITE, NULL, err);
    if (!connection)
        return false;
    CollectionInfo info;
    bool ok = catalog_describe(connection, &info, err);
    *kind = info.kind;
    if (ok && info.kind == COLLECTION_VIEW)
        ok = error_set(err, ERROR_IO, NO_SPAN, "cannot write to \"%s\": it is a view",
                       location->name);
    if (!mongoc_write_concern_is_acknowledged(mongoc_client_get_write_concern(connection->client)))
        ok = error_set(err, ERROR_SCRIPT, NO_SPAN,
                       "cannot write to \"%s\" with w=0: a failed write would go unnoticed",
                       location->name);
    connection_close(connection);
    return ok;
}

/* Initialises `reply`. */
static bool insert_piece(Insertion *self, mongoc_collection_t *collection, Text documents,
                         bson_t *reply, bson_error_t *error) {
    bson_t *unchecked = BCON_NEW("validate", BCON_BOOL(false)); /* It would refuse an empty key. */
    mongoc_bulk_operation_t *bulk =
        mongoc_collection_create_bulk_operation_with_opts(collection, NULL);
    mongoc_bulk_operation_set_client_session(bulk, self->connection->session);
    uint64_t count = 0;
    bool ok = true;
    for (size_t size; ok && documents.length; documents = text_from(documents, size), count++) {
        bson_t document;
        size = load_u32(documents.bytes);
        ok = bson_init_static(&document, (const uint8_t *)documents.bytes, size) &&
             mongoc_bulk_operation_insert_with_opts(bulk, &document, unchecked, error);
    }
    if (ok)
        ok = mongoc_bulk_operation_execute(bulk, reply, error) != 0;
    else
        bson_init(reply);
    mongoc_bulk_operation_destroy(bulk);
    bson_destroy(unchecked);

    Text answer = {(const char *)bson_get_data(reply), reply->len};
    int64_t inserted = 0;
    reply_integer(answer, "nInserted", &inserted);
    bool is_settled = ok || reply_element(answer, "writeErrors.0").type ||
                      (error->domain == MONGOC_ERROR_SERVER && error->code == MONGO_UNAUTHORIZED);
    self->written += (uint64_t)inserted;
    self->uncertain = is_settled ? 0 : count - (uint64_t)inserted;
    return ok;
}

/* `reply` ends as the last one, whose labels tell the driver whether to retry a transaction. */
static bool insert_all(Insertion *self, const char *name, bson_t *reply, bson_error_t *error) {
    Connection *connection = self->connection;
    mongoc_collection_t *collection =
        mongoc_client_get_collection(connection->client, connection->location->database, name);
    Buffer piece = {0};
    bool ok = true;
    self->written = self->uncertain = connection->refusal = 0;
    for (size_t i = 0; ok && i < self->spool->piece_count; i++) {
        ok = *self->context->cancelled
                 ? error_set(&self->err, ERROR_CANCELLED, NO_SPAN, "interrupted")
                 : spool_read_piece(self->spool, i, &piece, &self->err);
        if (!ok)
            break;
        bson_destroy(reply);
        ok = insert_piece(self, collection, buffer_text(&piece), reply, error) ||
             connection_fail(connection, error, &self->err);
    }
    buffer_free(&piece);
    mongoc_collection_destroy(collection);
    return ok;
}

static bool insert_plainly(Insertion *self, const char *name) {
    bson_t reply = BSON_INITIALIZER;
    bool ok = insert_all(self, name, &reply, &(bson_error_t){0});
    bson_destroy(&reply);
    return ok;
}

static bool append_in_order(Insertion *self) {
    if (insert_plainly(self, self->connection->location->collection))
        return true;
    error_hint(&self->err, "%" PRIu64 " of %" PRIu64 " documents were written%s", self->written,
               self->spool->document_count, self->written ? ": the first ones, which stay" : "");
    if (self->uncertain)
        error_hint(&self->err, "up to %" PRIu64 " more were sent, and may have been written too",
                   self->uncertain);
    return false;
}

static bool run_transaction(mongoc_client_session_t *session, void *argument, bson_t **reply,
                            bson_error_t *error) {
    Insertion *self = argument;
    bson_t last_reply = BSON_INITIALIZER;
    self->err.kind = ERROR_NONE;
    bool ok = insert_all(self, self->connection->location->collection, &last_reply, error);
    *reply = bson_copy(&last_reply);
    bson_destroy(&last_reply);
    return ok;
}

static bool append_in_transaction(Insertion *self) {
    mongoc_transaction_opt_t *options = mongoc_transaction_opts_new();
    mongoc_read_prefs_t *primary = mongoc_read_prefs_new(MONGOC_READ_PRIMARY);
    mongoc_transaction_opts_set_read_prefs(options, primary);
    bson_error_t error = {0};
    bool ok = mongoc_client_session_with_transaction(self->connection->session, run_transaction,
                                                     options, self, NULL, &error);
    mongoc_read_prefs_destroy(primary);
    mongoc_transaction_opts_destroy(options);
    if (ok)
        return true;
    if (self->err.kind)
        return error_hint(&self->err, "nothing was written");
    connection_fail(self->connection, &error, &self->err);
    return error_hint(&self->err,
                      "the commit was not confirmed: either all %" PRIu64
                      " documents were written, or none",
                      self->spool->document_count);
}

static bool append(Insertion *self, CollectionKind kind) {
    bool has_transactions = self->connection->is_replica || self->connection->is_router;
    bool is_atomic = has_transactions && self->spool->size <= TRANSACTION_BYTES_MAX &&
                     (kind == COLLECTION_PLAIN || kind == COLLECTION_CLUSTERED);
    return is_atomic ? append_in_transaction(self) : append_in_order(self);
}

/* Over a new connection, since the failure may have been the old one's. */
static void drop_staging(Insertion *self, const char *staging) {
    const MongoLocation *location = self->connection->location;
    enum { NAMESPACE_NOT_FOUND = 26 };
    Error ignored = {0};
    Connection *connection = connection_open(location, TO_WRITE, NULL, &ignored);
    if (!connection || (!connection_change(connection, location->database,
                                           BCON_NEW("drop", BCON_UTF8(staging)), &ignored) &&
                        connection->refusal != NAMESPACE_NOT_FOUND))
        error_hint(&self->err, "the collection \"%s.%s\" may be left over, and can be dropped",
                   location->database, staging);
    connection_close(connection);
}

static bool rename_staging(Insertion *self, const char *staging) {
    const MongoLocation *location = self->connection->location;
    const char *from = arena_printf(&self->arena, "%s.%s", location->database, staging);
    bson_t *command =
        BCON_NEW("renameCollection", BCON_UTF8(from), "to", BCON_UTF8(location->name));
    return connection_change(self->connection, "admin", command, &self->err);
}

static bool create(Insertion *self) {
    Connection *connection = self->connection;
    bson_oid_t id;
    char hex[2 * BSON_OID_SIZE + 1];
    bson_oid_init(&id, NULL);
    bson_oid_to_string(&id, hex);
    const char *staging = arena_printf(&self->arena, "mpig.staging.%s", hex);

    bool is_staged = insert_plainly(self, staging);
    if (is_staged && rename_staging(self, staging))
        return true;
    if (is_staged && !connection->refusal)
        error_hint(&self->err,
                   "the last step was not confirmed: the collection is whole or absent");
    else
        error_hint(&self->err, "nothing was written");
    if (is_staged || connection->refusal != MONGO_UNAUTHORIZED)
        drop_staging(self, staging);

    /* The collection was made meanwhile, or it is the only one that this user may write to. */
    bool is_taken = connection->refusal == MONGO_NAMESPACE_EXISTS;
    if (!is_taken && connection->refusal != MONGO_UNAUTHORIZED)
        return false;
    CollectionInfo info;
    return catalog_describe(connection, &info, &self->err) && append(self, info.kind);
}

static bool create_empty(Insertion *self) {
    const MongoLocation *location = self->connection->location;
    return connection_change(self->connection, location->database,
                             BCON_NEW("create", BCON_UTF8(location->collection)), &self->err) ||
           self->connection->refusal == MONGO_NAMESPACE_EXISTS;
}

bool insert_commit(const MongoLocation *location, CollectionKind kind, const Spool *spool,
                   Context *context) {
    if (kind != COLLECTION_MISSING && !spool->size)
        return true;
    Insertion self = {.connection = connection_open(location, TO_WRITE, NULL, &context->err),
                      .spool = spool,
                      .context = context};
    if (!self.connection)
        return false;
    bool ok = kind != COLLECTION_MISSING ? append(&self, kind)
              : spool->size              ? create(&self)
                                         : create_empty(&self);
    if (!ok)
        context->err = self.err;
    connection_close(self.connection);
    arena_free(&self.arena);
    return ok;
}
