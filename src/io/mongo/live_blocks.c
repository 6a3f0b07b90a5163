#include "io/mongo/live_blocks.h"

#include "base/waiting.h"
#include "io/mongo/pushdown.h"
#include "io/mongo/query_cost.h"
#include "io/mongo/record_range.h"
#include "io/transport/location.h"

#include <pthread.h>
#include <stdlib.h>

/* After Ctrl-C, a batch that is about to arrive is waited for, which saves a login to clean up. */
enum { PATIENCE_MS = 30, ATTEMPTS_MAX = 4, RETRY_PAUSE_MICROSECONDS = 100000 };

typedef enum LaneState { LANE_FREE, LANE_BUSY, LANE_DONE } LaneState;

/* One connection's share of the reading. All but its state belongs to the thread that took it. */
typedef struct Lane {
    LaneState state;
    Cursor cursor; /* Has no connection until the lane is first taken. */
    RecordRange range;
} Lane;

typedef struct LiveBlocks {
    BlockSource source;
    MongoLocation location;
    Query query;
    CollectionInfo info;
    const char *member;
    size_t lane_count; /* With more than one, the lanes read record ranges. */
    Arena arena;

    pthread_mutex_t lock; /* For what follows. */
    pthread_cond_t lane_returned;
    Lane lanes[LIVE_CONNECTIONS_MAX];
    RecordRange unclaimed;
    uint64_t block_count;
    Error failure; /* The first. Every reader gets it. */
} LiveBlocks;

/* NULL once every lane is done, or one has failed. */
static Lane *take_lane(LiveBlocks *self) {
    while (!self->failure.kind) {
        bool is_any_busy = false;
        for (Lane *lane = self->lanes; lane < self->lanes + self->lane_count; lane++) {
            if (lane->state == LANE_FREE) {
                lane->state = LANE_BUSY;
                return lane;
            }
            is_any_busy |= lane->state == LANE_BUSY;
        }
        if (!is_any_busy)
            break;
        pthread_cond_wait(&self->lane_returned, &self->lock);
    }
    return NULL;
}

static bool claim_range(LiveBlocks *self, Lane *lane) {
    pthread_mutex_lock(&self->lock);
    lane->range = record_range_cut(&self->unclaimed, self->lane_count);
    pthread_mutex_unlock(&self->lock);
    return !record_range_is_empty(&lane->range);
}

static bool connect_lane(LiveBlocks *self, Lane *lane, Context *context) {
    Patience patience = {context->cancelled, PATIENCE_MS};
    if (!lane->cursor.connection)
        lane->cursor = cursor_new(
            connection_open_to_read(&self->location, self->member, patience, &context->err),
            &self->query);
    return lane->cursor.connection != NULL;
}

static ReadResult try_to_read(LiveBlocks *self, Lane *lane, Block *block, Context *context) {
    if (self->lane_count == 1)
        return connect_lane(self, lane, context) ? cursor_next(&lane->cursor, block, context)
                                                 : READ_FAILED;
    ReadResult result = READ_END;
    while (result == READ_END && (!record_range_is_empty(&lane->range) || claim_range(self, lane)))
        result =
            connect_lane(self, lane, context)
                ? record_range_next(&lane->range, &lane->cursor, &self->info, block, &context->err)
                : READ_FAILED;
    return result;
}

/* A range can go on from any record, but a cursor can only start again. */
static bool prepare_retry(Lane *lane, int attempt, Context *context) {
    const Connection *connection = lane->cursor.connection;
    if (attempt == ATTEMPTS_MAX || !connection || lane->cursor.has_started ||
        !connection_may_recover(connection))
        return false;
    cursor_close(&lane->cursor);
    return pause_until(monotonic_microseconds() + (int64_t)(attempt - 1) * RETRY_PAUSE_MICROSECONDS,
                       context->cancelled);
}

/* Of several failures the first is reported, as it names the cause. */
static ReadResult read_lane(LiveBlocks *self, Lane *lane, Block *block, Context *context) {
    if (*context->cancelled) {
        context_give_up(context);
        return READ_FAILED;
    }
    ReadResult result = try_to_read(self, lane, block, context);
    if (result != READ_FAILED)
        return result;
    Error first = context->err;
    for (int attempt = 1; result == READ_FAILED && prepare_retry(lane, attempt, context); attempt++)
        result = try_to_read(self, lane, block, context);
    context->err = result == READ_FAILED ? first : (Error){0};
    return result;
}

static ReadResult live_read(BlockSource *source, Block *block, Context *context) {
    LiveBlocks *self = (LiveBlocks *)source;
    ReadResult result = READ_END;
    pthread_mutex_lock(&self->lock);
    for (Lane *lane; result == READ_END && (lane = take_lane(self));) {
        pthread_mutex_unlock(&self->lock);
        result = read_lane(self, lane, block, context);
        pthread_mutex_lock(&self->lock);
        lane->state = result == READ_OK ? LANE_FREE : LANE_DONE;
        if (result == READ_OK) {
            block->index = self->block_count++;
            pthread_cond_signal(&self->lane_returned);
            continue;
        }
        if (result == READ_FAILED && !self->failure.kind)
            self->failure = context->err;
        pthread_cond_broadcast(&self->lane_returned);
    }
    if (result != READ_OK && self->failure.kind) {
        context->err = self->failure;
        result = READ_FAILED;
    }
    pthread_mutex_unlock(&self->lock);
    return result;
}

static void live_close(BlockSource *source) {
    LiveBlocks *self = (LiveBlocks *)source;
    for (size_t i = 0; i < LIVE_CONNECTIONS_MAX; i++)
        cursor_close(&self->lanes[i].cursor);
    pthread_mutex_destroy(&self->lock);
    pthread_cond_destroy(&self->lane_returned);
    arena_free(&self->arena);
    free(self);
}

/* With a filter there is one cursor, so that the server is free to use its indexes. Without an
 * index it would search at full speed, whatever the cap. */
static bool is_worth_pushing(LiveBlocks *self, Connection *connection) {
    const Query *query = &self->query;
    if (query->documents_per_second && self->info.kind != COLLECTION_TIME_SERIES)
        return query_cost_of_find(connection, query).is_used;
    return record_range_is_empty(&self->unclaimed) ||
           !query_cost_matches_most(connection, &self->info, self->unclaimed, query->pushed);
}

/* A connection that was kept from an earlier statement may have gone stale. */
static bool describe(LiveBlocks *self, Context *context) {
    Lane *lane = self->lanes;
    for (int attempt = 1; connect_lane(self, lane, context); attempt++) {
        if (catalog_describe(lane->cursor.connection, &self->info, &context->err))
            return true;
        if (!prepare_retry(lane, attempt, context))
            break;
        context->err = (Error){0};
    }
    return false;
}

/* Leaves no lanes if there is nothing to read. */
static bool plan_lanes(LiveBlocks *self, const BsonMapping *mapping, ExprList filters,
                       Context *context) {
    Error *err = &context->err;
    Query *query = &self->query;
    if (!describe(self, context))
        return false;
    Cursor *cursor = &self->lanes[0].cursor;
    Connection *connection = cursor->connection;
    if (self->info.kind == COLLECTION_MISSING)
        return query->allows_missing || catalog_report_missing(connection, err);
    if (query->may_split && !record_range_probe(cursor, &self->info, &self->unclaimed, err))
        return false;
    if (!query->setting_in_the_way)
        query->pushed = query_keep(
            pushdown_query(mapping, filters, connection, &self->info, context), &self->arena);
    if (query->pushed.length && !is_worth_pushing(self, connection))
        query->pushed = (Text){0};
    self->member = arena_string(&self->arena, text_of(connection->member));
    if (!query->pushed.length && !record_range_is_empty(&self->unclaimed))
        self->lane_count = size_min(context->env->thread_count, LIVE_CONNECTIONS_MAX);
    else if (query->limit != 0)
        self->lane_count = 1;
    return !*context->cancelled || context_give_up(context);
}

/* As in the connector, the host goes with the credentials, so they are never sent to another. */
bool live_location(const StorageSpec *spec, const Environment *env, Arena *arena,
                   MongoLocation *location, Error *err) {
    Environment own = *env;
    const char *login = env->mongo_target ? NULL : environment_setting(env, "mongo.auth.uri");
    if (login && !location_is_mongo(login))
        return error_set(err, ERROR_SCRIPT, NO_SPAN,
                         "mongo.auth.uri must start with mongodb:// or mongodb+srv://");
    if (login)
        own.mongo_target = login;
    return mongo_location_parse(spec->location, &own, arena, location, err) ||
           error_hint(err, "for a LOAD, mongo.auth.uri takes the place of --mongo");
}

BlockSource *live_blocks_open(const StorageSpec *spec, const BsonMapping *mapping,
                              const ScanRequest *request, Context *context) {
    LiveBlocks *self = NEW(LiveBlocks);
    self->source = (BlockSource){.read = live_read, .close = live_close};
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->lane_returned, NULL);
    if (live_location(spec, context->env, &self->arena, &self->location, &context->err) &&
        query_plan(mapping, request, context->env, &self->arena, &self->query, &context->err) &&
        plan_lanes(self, mapping, request->filters, context))
        return &self->source;
    live_close(&self->source);
    return NULL;
}
