#include "io/mongo/transaction.h"

/* The driver would go on for two minutes, also with one that keeps running out of time. */
enum { ATTEMPTS_MAX = 3, RETRY_SECONDS_MAX = 45 };

typedef struct Transaction {
    const Delivery *model;
    Delivery attempt;
    int attempt_count;
    int64_t started; /* In microseconds. */
    Connection *connection;
} Transaction;

/* It keeps meeting other writers, takes too long, is too large, or is not allowed there. */
static bool is_unsuited(uint32_t refusal) {
    enum { WRITE_CONFLICT = 112, ABORTED = 251, UNSUPPORTED = 263, EXPIRED = 290, TOO_LARGE = 388 };
    return refusal == WRITE_CONFLICT || refusal == ABORTED || refusal == UNSUPPORTED ||
           refusal == EXPIRED || refusal == TOO_LARGE;
}

static bool delete_all(Transaction *self, bson_t *reply) {
    Connection *connection = self->connection;
    mongoc_collection_t *collection = mongoc_client_get_collection(
        connection->client, connection->location->database, self->attempt.collection);
    bson_t everything = BSON_INITIALIZER, options = BSON_INITIALIZER;
    bson_error_t error;
    bool ok = mongoc_client_session_append(connection->session, &options, &error) &&
              mongoc_collection_delete_many(collection, &everything, &options, reply, &error);
    bson_destroy(&options);
    mongoc_collection_destroy(collection);
    if (!ok) {
        connection_fail(connection, &error, &self->attempt.err);
        self->attempt.refusal = connection->refusal;
    }
    return ok;
}

/* The labels in `*reply` tell the driver whether to try again. */
static bool attempt(mongoc_client_session_t *session, void *argument, bson_t **reply,
                    bson_error_t *error) {
    Transaction *self = argument;
    bson_t answer = BSON_INITIALIZER;
    self->attempt = *self->model;
    bool ok = (!self->model->plan->replaces_contents || delete_all(self, &answer)) &&
              delivery_send(&self->attempt, self->connection, &answer);
    bool may_retry = ++self->attempt_count < ATTEMPTS_MAX &&
                     (bson_get_monotonic_time() - self->started) / 1000000 < RETRY_SECONDS_MAX;
    *reply = may_retry ? bson_copy(&answer) : bson_new();
    bson_destroy(&answer);
    return ok;
}

TransactionResult transaction_run(const Delivery *delivery, Error *err) {
    Transaction self = {delivery, .started = bson_get_monotonic_time()};
    if (!(self.connection = connection_open(&delivery->plan->location, TO_WRITE, NULL, err))) {
        error_hint(err, "nothing was written");
        return TRANSACTION_FAILED;
    }
    mongoc_transaction_opt_t *options = mongoc_transaction_opts_new();
    mongoc_read_prefs_t *primary = mongoc_read_prefs_new(MONGOC_READ_PRIMARY);
    mongoc_read_concern_t *local = mongoc_read_concern_new(); /* The URI's may not be allowed. */
    mongoc_read_concern_set_level(local, MONGOC_READ_CONCERN_LEVEL_LOCAL);
    mongoc_transaction_opts_set_read_prefs(options, primary);
    mongoc_transaction_opts_set_read_concern(options, local);
    bson_error_t error = {0};
    bool ok = mongoc_client_session_with_transaction(self.connection->session, attempt, options,
                                                     &self, NULL, &error);
    mongoc_read_concern_destroy(local);
    mongoc_read_prefs_destroy(primary);
    mongoc_transaction_opts_destroy(options);
    if (!ok && self.attempt.err.kind) {
        *err = self.attempt.err;
        error_hint(err, "nothing was written");
    } else if (!ok) {
        connection_fail(self.connection, &error, err);
        error_hint(err, "the commit was not confirmed: either everything was written, or nothing");
    }
    connection_close(self.connection);
    return ok                                  ? TRANSACTION_COMMITTED
           : is_unsuited(self.attempt.refusal) ? TRANSACTION_UNSUITED
                                               : TRANSACTION_FAILED;
}
