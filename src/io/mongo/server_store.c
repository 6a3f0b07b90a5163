#include "io/mongo/server_store.h"

#include "io/mongo/dump_update.h"
#include "io/mongo/staging.h"
#include "io/mongo/transaction.h"

struct ServerStore {
    WritePlan plan;
    Spool *spool;
    const atomic_bool *cancelled;
    size_t thread_count;
    const char *temporary_folder;
    bool is_unordered, insists_on_order; /* By mongo.output.bulk.ordered, if that is set. */
    Arena arena;

    Primary primary;
    CollectionInfo target; /* As it was last seen. */
    bool is_sharded;       /* These two are found out only for a target that is to be replaced. */
    int64_t target_size;

    bool has_advanced;
    Staging staging;
    Delivery delivery;
};

static bool refuse(const ServerStore *self, const char *reason, Error *err) {
    return error_set(err, ERROR_IO, NO_SPAN, "cannot %s \"%s\": %s",
                     self->plan.replaces_contents ? "replace" : "write to",
                     self->plan.location.name, reason);
}

static bool measure_target(ServerStore *self, Error *err) {
    Primary *primary = &self->primary;
    bson_t *command = BCON_NEW("collStats", BCON_UTF8(self->plan.location.collection));
    if (!primary_ask(primary, NULL, command, err))
        return false;
    BsonElement size = primary_answer(primary, "size");
    Value bytes = bson_element_value(&size, &self->arena);
    self->is_sharded = reply_is_true(buffer_text(&primary->reply), "sharded");
    self->target_size = bytes.type == TYPE_DOUBLE ? (int64_t)bytes.real : bytes.integer;
    return true;
}

static bool inspect_target(ServerStore *self, Error *err) {
    if (!primary_describe(&self->primary, self->plan.location.collection, &self->target, err))
        return false;
    CollectionKind kind = self->target.kind;
    self->is_sharded = false;
    if (kind == COLLECTION_VIEW)
        return refuse(self, "it is a view", err);
    if (!self->plan.replaces_contents || kind == COLLECTION_MISSING)
        return true;
    if (kind == COLLECTION_TIME_SERIES)
        return refuse(self, "it is a time series", err);
    if (!self->target.has_uuid)
        return refuse(self, "this user may not list its options, which would be lost", err);
    return !self->primary.is_router || measure_target(self, err);
}

/* A connection fails at once when there is no primary, which suits a mistyped host. Once a replica
 * set has answered, it is better to wait for its election. */
static bool check_connection(ServerStore *self, Error *err) {
    MongoLocation *location = &self->plan.location;
    Connection *connection = connection_open(location, TO_WRITE, NULL, err);
    if (!connection)
        return false;
    bool is_acknowledged =
        mongoc_write_concern_is_acknowledged(mongoc_client_get_write_concern(connection->client));
    if (connection->is_replica && !strcasestr(location->uri, MONGOC_URI_SERVERSELECTIONTRYONCE))
        location->uri = arena_printf(
            &self->arena, "%s%s" MONGOC_URI_SERVERSELECTIONTRYONCE "=false", location->uri,
            !strchr(location->uri, '?')                          ? "?"
            : strchr("?&", text_end(text_of(location->uri))[-1]) ? ""
                                                                 : "&");
    connection_close(connection);
    return is_acknowledged ||
           error_set(err, ERROR_SCRIPT, NO_SPAN,
                     "cannot write to \"%s\" with w=0: a failed write would go unnoticed",
                     location->name);
}

ServerStore *server_store_open(const WritePlan *plan, Spool *spool, Context *context) {
    static const char ordered_key[] = "mongo.output.bulk.ordered";
    ServerStore *self = NEW(ServerStore);
    *self = (ServerStore){*plan, spool, context->cancelled, context->env->thread_count,
                          context->env->temporary_folder};
    self->primary.location = &self->plan.location;
    self->staging = (Staging){&self->plan, &self->primary};
    bool is_ordered = true;
    Error failure;
    if (environment_flag(context->env, ordered_key, &is_ordered, &failure) &&
        check_connection(self, &failure) && inspect_target(self, &failure)) {
        self->is_unordered = !is_ordered;
        self->insists_on_order = is_ordered && environment_setting(context->env, ordered_key);
        return self;
    }
    context->err = failure;
    server_store_close(self);
    return NULL;
}

/* A router sends an ordered batch on in runs that go to one shard, and waits for each run. */
static Delivery new_delivery(ServerStore *self, const char *collection) {
    bool may_split = self->primary.is_router && !self->plan.updates && !self->insists_on_order &&
                     self->target.kind != COLLECTION_CAPPED;
    return (Delivery){&self->plan, self->spool, collection, self->cancelled,
                      may_split ? STOP_AFTER_BATCH : STOP_AT_REFUSAL};
}

/* Two updates may touch one document, whatever their queries look like. */
static size_t connections_for(const ServerStore *self, bool is_sorted) {
    bool needs_order = self->plan.updates || self->target.kind == COLLECTION_CAPPED ||
                       self->insists_on_order || (is_sorted && !self->is_unordered);
    return needs_order ? 1 : self->thread_count;
}

static bool begin_staging(ServerStore *self, bool is_sorted, Error *err) {
    if (!staging_create(&self->staging, err) ||
        (self->is_sharded && !staging_shard(&self->staging, err)))
        return false;
    self->delivery = new_delivery(self, self->staging.name);
    self->delivery.awaits_journal = self->primary.needs_journal && self->plan.updates;
    if (!self->spool->is_complete || self->spool->piece_count > 1)
        delivery_start(&self->delivery, connections_for(self, is_sorted));
    return true;
}

static bool end_staging(ServerStore *self, Error *err) {
    delivery_abandon(&self->delivery);
    return staging_close(&self->staging, err);
}

static bool is_staged(const ServerStore *self) {
    return self->plan.replaces_contents || self->target.kind == COLLECTION_MISSING;
}

/* Updates wait, since an earlier STORE of the script may yet make their collection. */
void server_store_advance(ServerStore *self, bool is_sorted) {
    if (self->has_advanced || !self->spool->piece_count)
        return;
    self->has_advanced = true;
    if (is_staged(self) && !self->plan.updates && !self->is_sharded &&
        !begin_staging(self, is_sorted, &(Error){0}))
        end_staging(self, &(Error){0});
}

static bool fits_transaction(const ServerStore *self) {
    CollectionKind kind = self->target.kind;
    return (self->primary.is_replica || self->primary.is_router) &&
           (kind == COLLECTION_PLAIN || kind == COLLECTION_CLUSTERED) &&
           self->spool->size + (uint64_t)self->target_size <= TRANSACTION_BYTES_MAX &&
           self->spool->record_count <= TRANSACTION_RECORDS_MAX;
}

static bool prepare_in_place(ServerStore *self, Error *err) {
    const WritePlan *plan = &self->plan;
    const char *collection = plan->location.collection;
    Primary *primary = &self->primary;
    bool must_create = self->target.kind == COLLECTION_MISSING && !self->spool->size;
    bool ok = (!must_create ||
               primary_change(primary, NULL, BCON_NEW("create", BCON_UTF8(collection)), err) ||
               primary->refusal == MONGO_NAMESPACE_EXISTS) &&
              primary_add_indexes(primary, collection, plan->indexes, plan->index_count, err);
    self->delivery = new_delivery(self, collection);
    return ok || error_hint(err, "nothing was written");
}

static bool write_in_place(ServerStore *self, Error *err) {
    if (!prepare_in_place(self, err))
        return false;
    if (self->spool->size && !self->is_unordered && fits_transaction(self)) {
        TransactionResult result = transaction_run(&self->delivery, err);
        if (result != TRANSACTION_UNSUITED)
            return result == TRANSACTION_COMMITTED;
    }
    self->delivery.awaits_journal = self->primary.needs_journal;
    if (self->is_unordered)
        self->delivery.ordering = GO_ON_PAST_REFUSALS;
    if (self->is_unordered && self->spool->piece_count > 1)
        delivery_start(&self->delivery, connections_for(self, false));
    return delivery_finish(&self->delivery) || delivery_report(&self->delivery, err);
}

typedef enum StagedResult {
    STAGED_PUBLISHED,
    STAGED_FAILED,
    STAGED_CUT_OFF,  /* A batch was lost on its way, but the server answers again. */
    STAGED_UNSUITED, /* The target was made meanwhile, or this user may write to nothing else. */
} StagedResult;

static StagedResult stage_once(ServerStore *self, bool is_sorted, Error *err) {
    bool ok = self->staging.lease || begin_staging(self, is_sorted, err), is_cut_off = false;
    if (!ok && self->is_sharded && self->primary.refusal == MONGO_UNAUTHORIZED)
        error_hint(err, "to replace a large sharded collection takes the clusterManager role");
    if (ok && !(ok = delivery_finish(&self->delivery))) {
        *err = self->delivery.err;
        self->primary.refusal = self->delivery.refusal;
        is_cut_off = !*self->cancelled && refusal_leaves_doubt(self->delivery.refusal);
    }
    ok = ok ? staging_publish(&self->staging, self->spool->record_count, self->cancelled, err)
            : error_hint(err, "nothing was written");
    bool is_unsuited = self->primary.refusal == MONGO_NAMESPACE_EXISTS ||
                       self->primary.refusal == MONGO_UNAUTHORIZED;
    is_cut_off &= end_staging(self, err);
    return ok            ? STAGED_PUBLISHED
           : is_cut_off  ? STAGED_CUT_OFF
           : is_unsuited ? STAGED_UNSUITED
                         : STAGED_FAILED;
}

/* Nobody has seen anything of a first attempt, so it is safe to start again. */
static StagedResult stage(ServerStore *self, bool is_sorted, Error *err) {
    StagedResult result = stage_once(self, is_sorted, err);
    return result == STAGED_CUT_OFF ? stage_once(self, is_sorted, err) : result;
}

/* In a new collection, what upserts leave is known here. A server inserts that many times faster,
 * and needs no index for it. */
static StagedResult stage_updates(ServerStore *self, bool is_sorted, Error *err) {
    enum { FEW_UPDATES = 1000 };
    Spool *updates = self->spool, inserts;
    if (self->plan.needs_server || updates->record_count <= FEW_UPDATES)
        return stage(self, is_sorted, err);
    if (spool_open(&inserts, self->temporary_folder, updates->piece_records_max, &(Error){0}) &&
        dump_updates_as_inserts(&self->plan, updates, &inserts, self->cancelled)) {
        self->spool = &inserts;
        self->plan.updates = false;
    }
    StagedResult result = stage(self, is_sorted, err);
    self->spool = updates;
    self->plan.updates = true;
    spool_close(&inserts);
    return result;
}

static bool commit(ServerStore *self, bool is_sorted, Error *err) {
    if (!inspect_target(self, err)) {
        error_hint(err, "nothing was written");
        end_staging(self, err);
        return false;
    }
    lease_clear_dead(&self->primary);
    if (self->staging.lease &&
        (!is_staged(self) || self->is_sharded || !staging_is_current(&self->staging)))
        end_staging(self, &(Error){0});
    if (!is_staged(self))
        return write_in_place(self, err);

    /* This keeps the chunks where they are, and needs no right to shard. */
    if (self->is_sharded && fits_transaction(self)) {
        TransactionResult result = prepare_in_place(self, err)
                                       ? transaction_run(&self->delivery, err)
                                       : TRANSACTION_FAILED;
        if (result != TRANSACTION_UNSUITED)
            return result == TRANSACTION_COMMITTED;
    }
    StagedResult result = (self->plan.updates ? stage_updates : stage)(self, is_sorted, err);
    if (result != STAGED_UNSUITED)
        return result == STAGED_PUBLISHED;
    return inspect_target(self, err) &&
           (!self->plan.replaces_contents || self->target.kind == COLLECTION_MISSING) &&
           write_in_place(self, err);
}

/* A step that failed on the way to success must not show in `err`. */
bool server_store_commit(ServerStore *self, bool is_sorted, Error *err) {
    Error failure = {0};
    if (commit(self, is_sorted, &failure))
        return true;
    *err = failure;
    return false;
}

void server_store_close(ServerStore *self) {
    self->delivery.is_stopped = true;
    spool_complete(self->spool); /* Wakes the threads that wait for more. */
    end_staging(self, &(Error){0});
    buffer_free(&self->primary.reply);
    arena_free(&self->arena);
    free(self);
}
