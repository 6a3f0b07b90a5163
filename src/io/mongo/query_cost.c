#include "io/mongo/query_cost.h"

enum { SAMPLE_SIZE = 100, MOST_OF_SAMPLE = 70 };

typedef struct Evidence {
    bool has_plan, scans_collection, scans_index, may_hide_arrays;
} Evidence;

static bool is_true(Text stage, const char *key) {
    BsonElement flag = reply_element(stage, key);
    return flag.type == BSON_TYPE_BOOL && flag.value.bytes[0];
}

/* A partial or wildcard index does not see every value of a field. */
static void weigh_stage(Text stage, Evidence *evidence) {
    Text name = reply_text(stage, "stage");
    evidence->has_plan |= name.length > 0;
    evidence->scans_collection |= text_is(name, "COLLSCAN");
    evidence->scans_index |= text_is(name, "IXSCAN");
    evidence->may_hide_arrays |= is_true(stage, "isMultiKey") || is_true(stage, "isPartial") ||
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

bool query_cost_matches_most(Connection *connection, Text filter) {
    bson_t match = BSON_INITIALIZER;
    query_append(&match, "$match", filter);
    bson_t *command =
        BCON_NEW("aggregate", BCON_UTF8(connection->location->collection), "cursor", "{", "}");
    BCON_APPEND(command, "pipeline", "[", "{", "$sample", "{", "size", BCON_INT32(SAMPLE_SIZE), "}",
                "}", BCON_DOCUMENT(&match), "{", "$count", "matches", "}", "]");
    bson_destroy(&match);
    Buffer reply = {0};
    int64_t matches = 0;
    if (connection_ask(connection, command, &reply, &(Error){0}))
        reply_integer(buffer_text(&reply), "cursor.firstBatch.0.matches", &matches);
    buffer_free(&reply);
    return matches >= MOST_OF_SAMPLE;
}
