#include "io/mongo/query_cost.h"

enum { PLACE_COUNT = 6, DOCUMENTS_PER_PLACE = 10, MISSES_MAX = 15 };

typedef struct Evidence {
    bool has_plan, scans_collection, scans_index, may_hide_arrays;
} Evidence;

/* A partial or wildcard index does not see every value of a field. */
static void weigh_stage(Text stage, Evidence *evidence) {
    Text name = reply_text(stage, "stage");
    evidence->has_plan |= name.length > 0;
    evidence->scans_collection |= text_is(name, "COLLSCAN");
    evidence->scans_index |= text_is(name, "IXSCAN");
    evidence->may_hide_arrays |= reply_is_true(stage, "isMultiKey") ||
                                 reply_is_true(stage, "isPartial") ||
                                 reply_element(stage, "keyPattern.$_path").type;
}

/* Plans lie at different depths for a collection, a view and a cluster. */
static void weigh(Text part, bool is_in_plan, Evidence *evidence) {
    if (is_in_plan)
        weigh_stage(part, evidence);
    BsonElement element;
    for (BsonWalk walk = bson_walk(part); bson_next(&walk, &element);)
        if (bson_is_nested(element.type) && !text_is(element.key, "rejectedPlans"))
            weigh(element.value, is_in_plan || text_is(element.key, "winningPlan"), evidence);
}

/* Frees the command. */
static IndexUse explain(Connection *connection, bson_t *find) {
    bson_t *command = BCON_NEW("explain", BCON_DOCUMENT(find), "verbosity", "queryPlanner");
    bson_destroy(find);
    Buffer reply = {0};
    Evidence evidence = {0};
    if (connection_ask(connection, command, &reply, &(Error){0}) &&
        bson_is_sound(buffer_text(&reply)))
        weigh(buffer_text(&reply), false, &evidence);
    buffer_free(&reply);
    bool is_used = evidence.has_plan && !evidence.scans_collection;
    return (IndexUse){is_used, is_used && evidence.scans_index && !evidence.may_hide_arrays};
}

IndexUse query_cost_of_find(Connection *connection, const Query *query) {
    return explain(connection, query_find(query, connection->location));
}

/* A view's field need not be the one that is indexed. */
IndexUse query_cost_of_field(Connection *connection, const CollectionInfo *info, const char *path) {
    IndexUse use =
        explain(connection, BCON_NEW("find", BCON_UTF8(connection->location->collection), "filter",
                                     "{", path, "{", "$gte", BCON_INT32(0), "}", "}"));
    use.holds_no_arrays &= info->kind != COLLECTION_VIEW && info->kind != COLLECTION_TIME_SERIES;
    return use;
}

/* How many of the batch's documents match. */
static int64_t count_matches(Connection *connection, Text batch, Text filter) {
    bson_t *ids = bson_new(), *both = bson_new();
    BsonElement document;
    for (BsonWalk walk = {batch.bytes, text_end(batch)}; bson_next(&walk, &document);) {
        bson_t view;
        bson_iter_t id;
        if (command_view(&view, document.value) && bson_iter_init_find(&id, &view, "_id"))
            bson_append_iter(ids, document.key.bytes, -1, &id);
    }
    BCON_APPEND(both, "0", "{", "_id", "{", "$in", BCON_ARRAY(ids), "}", "}");
    command_add(both, "1", filter);
    bson_t *command = BCON_NEW("count", BCON_UTF8(connection->location->collection), "query", "{",
                               "$and", BCON_ARRAY(both), "}", "hint", "_id_");
    bson_destroy(ids);
    bson_destroy(both);
    Buffer reply = {0};
    int64_t matches = 0;
    if (connection_ask(connection, command, &reply, &(Error){0}))
        reply_integer(buffer_text(&reply), "n", &matches);
    buffer_free(&reply);
    return matches;
}

/* The server's own $sample reads thousands of pages, however few documents it is asked for. */
bool query_cost_matches_most(Connection *connection, const CollectionInfo *info, RecordRange whole,
                             Text filter) {
    Arena arena = {0};
    Query only_ids = {.projection = command_keep(BCON_NEW("_id", BCON_INT32(1)), &arena)};
    Cursor cursor = {connection, &only_ids};
    Block block = {0};
    int64_t step = (whole.last - whole.after) / PLACE_COUNT, misses = 0;
    whole.after += step / 2;
    for (int place = 0; place < PLACE_COUNT && misses <= MISSES_MAX; place++, whole.after += step) {
        RecordRange rest = whole;
        rest.batch_max = cursor.batch_size = DOCUMENTS_PER_PLACE;
        int64_t matches = 0;
        if (record_range_next(&rest, &cursor, info, &block, &(Error){0}) == READ_OK &&
            block.bytes.length)
            matches = count_matches(connection, block.bytes, filter);
        misses += DOCUMENTS_PER_PLACE - matches;
    }
    buffer_free(&block.storage);
    arena_free(&arena);
    return misses <= MISSES_MAX;
}
