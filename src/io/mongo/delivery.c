#include "io/mongo/delivery.h"

#include "base/thread.h"
#include "io/mongo/primary.h"

#include <inttypes.h>

/* One piece on its way to the server. */
typedef struct Shipment {
    const Delivery *delivery;
    mongoc_collection_t *collection;
    Text records;
    size_t count;
    bson_t *options, *reply;
    bson_error_t error;
} Shipment;

/* A server would put the current time in its place. */
static bool has_zero_timestamp(Text document) {
    BsonElement element;
    for (BsonWalk walk = bson_walk(document); bson_next(&walk, &element);)
        if (element.type == BSON_TYPE_TIMESTAMP && !load_u64(element.value.bytes))
            return true;
    return false;
}

static bool send_inserts(Shipment *self) {
    bson_t *documents = bson_aligned_alloc(_Alignof(bson_t), self->count * sizeof(bson_t));
    const bson_t **pointers = NEW_ARRAY(const bson_t *, self->count);
    bool keeps_zeros = false;
    for (size_t i = 0; i < self->count; i++) {
        Text record = take_record(&self->records);
        keeps_zeros = keeps_zeros || has_zero_timestamp(record);
        command_view(&documents[i], record);
        pointers[i] = &documents[i];
    }
    if (keeps_zeros)
        BSON_APPEND_BOOL(self->options, "bypassEmptyTsReplacement", true);
    BSON_APPEND_BOOL(self->options, "validate", false); /* It would refuse an empty key. */
    bson_destroy(self->reply);
    bool ok = mongoc_collection_insert_many(self->collection, pointers, self->count, self->options,
                                            self->reply, &self->error);
    free((void *)pointers);
    bson_free(documents);
    return ok;
}

static bool send_updates(Shipment *self) {
    const WritePlan *plan = self->delivery->plan;
    __typeof__(&mongoc_bulk_operation_update_one_with_opts) add =
        plan->replaces_documents ? mongoc_bulk_operation_replace_one_with_opts
        : plan->updates_many     ? mongoc_bulk_operation_update_many_with_opts
                                 : mongoc_bulk_operation_update_one_with_opts;
    bson_t *options = BCON_NEW("upsert", BCON_BOOL(plan->upserts), "validate", BCON_BOOL(false));
    mongoc_bulk_operation_t *bulk =
        mongoc_collection_create_bulk_operation_with_opts(self->collection, self->options);
    bool ok = true;
    while (ok && self->records.length) {
        Text record = take_record(&self->records);
        bson_t query, change;
        command_view(&query, reply_element(record, "q").value);
        command_view(&change, reply_element(record, "u").value);
        ok = add(bulk, &query, &change, options, &self->error);
    }
    if (ok) {
        bson_destroy(self->reply);
        ok = mongoc_bulk_operation_execute(bulk, self->reply, &self->error) != 0;
    }
    mongoc_bulk_operation_destroy(bulk);
    bson_destroy(options);
    return ok;
}

/* Counts the records of a batch that failed. Returns whether the fate of each is known. */
static bool count_failure(Delivery *self, const Shipment *shipment) {
    Text reply = command_bytes(shipment->reply);
    BsonElement errors = reply_element(reply, "writeErrors"), error;
    bool is_known = errors.type && !reply_element(reply, "writeConcernErrors.0").type;
    int64_t refused = 0, index = 0, code = 0;
    for (BsonWalk walk = is_known ? bson_walk(errors.value) : (BsonWalk){0};
         is_known && bson_next(&walk, &error); refused++)
        is_known = reply_integer(error.value, "index", &index) &&
                   reply_integer(error.value, "code", &code) &&
                   !refusal_leaves_doubt((uint32_t)code);
    if (is_known && refused) {
        self->refused += (uint64_t)refused;
        self->written += self->ordering == STOP_AT_REFUSAL ? (uint64_t)index
                                                           : shipment->count - (uint64_t)refused;
        return true;
    }
    if (shipment->error.domain != MONGOC_ERROR_SERVER || shipment->error.code != MONGO_UNAUTHORIZED)
        self->uncertain += shipment->count;
    return false;
}

static void note_failure(Delivery *self, const Error *err, uint32_t refusal, bool stops) {
    if (stops)
        self->is_stopped = true;
    if (atomic_exchange(&self->has_failed, true))
        return;
    self->err = *err;
    self->refusal = refusal;
}

static void send_piece(Delivery *self, Connection *connection, Text records, bson_t *reply) {
    Shipment shipment = {.delivery = self, .records = records, .reply = reply};
    while (take_record(&records).length)
        shipment.count++;
    shipment.collection = mongoc_client_get_collection(
        connection->client, self->plan->location.database, self->collection);
    shipment.options = BCON_NEW("ordered", BCON_BOOL(self->ordering == STOP_AT_REFUSAL));
    if (self->awaits_journal)
        request_journal(shipment.options);
    if (mongoc_client_session_append(connection->session, shipment.options, &shipment.error) &&
        (self->plan->updates ? send_updates(&shipment) : send_inserts(&shipment))) {
        self->written += shipment.count;
    } else {
        Error err;
        bool is_known = count_failure(self, &shipment);
        connection_fail(connection, &shipment.error, &err);
        note_failure(self, &err, connection->refusal,
                     !is_known || self->ordering != GO_ON_PAST_REFUSALS);
    }
    bson_destroy(shipment.options);
    mongoc_collection_destroy(shipment.collection);
}

bool delivery_send(Delivery *self, Connection *connection, bson_t *reply) {
    Buffer piece = {0};
    while (!self->is_stopped) {
        Error err = {0};
        ReadResult result = spool_read_piece(self->spool, self->next_piece++, &piece, &err);
        if (result == READ_END || self->is_stopped)
            break;
        if (*self->cancelled)
            error_interrupted(&err);
        else if (result == READ_OK)
            send_piece(self, connection, buffer_text(&piece), reply);
        if (err.kind)
            note_failure(self, &err, 0, true);
    }
    buffer_free(&piece);
    return !self->has_failed;
}

static bool connect_and_send(Delivery *self, Error *err) {
    Connection *connection = connection_open(&self->plan->location, TO_WRITE, NULL, err);
    if (!connection)
        return false;
    bson_t reply = BSON_INITIALIZER;
    delivery_send(self, connection, &reply);
    bson_destroy(&reply);
    connection_close(connection);
    return true;
}

/* A thread that cannot start or connect leaves its share to the others, and to delivery_finish. */
static void *thread_main(void *delivery) {
    connect_and_send(delivery, &(Error){0});
    return NULL;
}

void delivery_start(Delivery *self, size_t connection_count) {
    while (self->thread_count < size_min(connection_count, DELIVERY_THREADS_MAX) &&
           thread_start(&self->threads[self->thread_count], 0, thread_main, self))
        self->thread_count++;
}

static void join_threads(Delivery *self) {
    while (self->thread_count)
        pthread_join(self->threads[--self->thread_count], NULL);
}

bool delivery_finish(Delivery *self) {
    join_threads(self);
    Error err;
    if (!self->is_stopped && self->next_piece < self->spool->piece_count &&
        !connect_and_send(self, &err))
        note_failure(self, &err, 0, true);
    return !self->has_failed;
}

void delivery_abandon(Delivery *self) {
    self->is_stopped = true;
    join_threads(self);
}

bool delivery_report(const Delivery *self, Error *err) {
    const char *done = self->plan->updates ? "applied" : "written";
    uint64_t written = self->written, refused = self->refused, uncertain = self->uncertain;
    bool is_prefix =
        self->ordering == STOP_AT_REFUSAL || (self->ordering == STOP_AFTER_BATCH && !refused);
    *err = self->err;
    error_hint(err, "%" PRIu64 " of %" PRIu64 " %s were %s%s", written, self->spool->record_count,
               self->plan->updates ? "updates" : "documents", done,
               written && is_prefix ? ": the first ones, which stay" : "");
    if (refused && self->ordering != STOP_AT_REFUSAL)
        error_hint(err, "the server refused %" PRIu64 " of the first %" PRIu64, refused,
                   written + refused + uncertain);
    if (refused && self->plan->updates_many)
        error_hint(err, "an update that failed may have changed some of its documents");
    if (uncertain)
        error_hint(err, "up to %" PRIu64 " more were sent, and may have been %s too", uncertain,
                   done);
    return false;
}
