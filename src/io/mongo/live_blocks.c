#include "io/mongo/live_blocks.h"

#include "io/mongo/fetchers.h"
#include "io/mongo/live_splits.h"
#include "io/mongo/pushdown.h"
#include "io/mongo/query_cost.h"
#include "io/transport/location.h"

/* A connection that was kept from an earlier statement may have gone stale, so it tries twice. */
static Connection *connect_and_describe(LiveRead *read, Context *context) {
    Error failure = {0};
    bool may_recover = true;
    for (int attempt = 0; attempt < 2 && may_recover; attempt++) {
        Connection *connection = connection_open_to_read(&read->location, read->member,
                                                         (Patience){context->cancelled}, &failure);
        if (connection && catalog_describe(connection, &read->info, &failure))
            return connection;
        may_recover = connection && connection_may_recover(connection);
        connection_close(connection);
    }
    context->err = failure;
    return NULL;
}

/* A filter is sent through cursors, so that the server is free to use its indexes. Without an
 * index it would search at full speed, whatever the cap. */
static bool is_worth_pushing(const LiveRead *read, Connection *connection) {
    const Query *query = &read->query;
    if (query->documents_per_second && read->info.kind != COLLECTION_TIME_SERIES)
        return query_cost_of_find(connection, query).is_used;
    return record_range_is_empty(&read->ranges) ||
           !query_cost_matches_most(connection, &read->info, read->ranges, query->pushed);
}

static bool plan_read(LiveRead *read, Connection *connection, const BsonMapping *mapping,
                      ExprList filters, Context *context) {
    Error *err = &context->err;
    Query *query = &read->query;
    if (read->info.kind == COLLECTION_MISSING)
        return query->allows_missing || catalog_report_missing(connection, err);
    Cursor probe = cursor_new(connection, query);
    if (query->may_split && !record_range_probe(&probe, &read->info, &read->ranges, err))
        return false;
    if (!query->setting_in_the_way)
        query->pushed = command_keep(
            pushdown_query(mapping, filters, connection, &read->info, context), &read->arena);
    if (query->pushed.length && !is_worth_pushing(read, connection))
        query->pushed = (Text){0};
    read->member = arena_string(&read->arena, text_of(connection->member));
    if (!record_range_is_empty(&read->ranges)) {
        size_t most = size_min(context->env->thread_count, FETCHERS_MAX);
        read->is_in_ranges = !query->pushed.length;
        read->fetcher_count = read->is_in_ranges
                                  ? most
                                  : pushdown_parts(mapping, filters, connection, &read->info,
                                                   context, most, read->parts, &read->arena);
    }
    if (!read->fetcher_count && query->limit != 0)
        read->fetcher_count = 1;
    return !*context->cancelled || context_give_up(context);
}

/* The lister has already decided against a query where it gave ranges of records. */
static bool plan_split(LiveRead *read, Connection *connection, const LiveSplit *split,
                       const BsonMapping *mapping, ExprList filters, Context *context) {
    if (!split->exists)
        return true;
    read->is_in_ranges = !record_range_is_empty(&split->records);
    if (!live_split_check(split, read, &context->err) ||
        !plan_read(read, connection, mapping, read->is_in_ranges ? (ExprList){0} : filters,
                   context))
        return false;
    read->ranges = split->records;
    read->query.part = split->part;
    return true;
}

static bool plan_request(LiveRead *read, Connection *connection, const LiveSplit *split,
                         const BsonMapping *mapping, const ScanRequest *request, Context *context) {
    if (request->split.length)
        return plan_split(read, connection, split, mapping, request->filters, context);
    return plan_read(read, connection, mapping, request->filters, context) &&
           (!request->splits || live_splits_list(read, connection, mapping, request, context));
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
    LiveRead *read = NEW(LiveRead);
    read->cleans_up_later = context->env->cleans_up_later;
    LiveSplit split = {0};
    if (request->split.length)
        split = live_split_take(request->split, &read->arena);
    read->member = split.member;
    Connection *connection = NULL;
    if (live_location(spec, context->env, &read->arena, &read->location, &context->err) &&
        query_plan(mapping, request, context->env, &read->arena, &read->query, &context->err) &&
        (connection = connect_and_describe(read, context)) &&
        plan_request(read, connection, &split, mapping, request, context))
        return fetchers_start(read, connection, &context->err);
    connection_close(connection);
    live_read_free(read);
    return NULL;
}
