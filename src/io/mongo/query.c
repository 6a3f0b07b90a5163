#include "io/mongo/query.h"

#include "io/format/bson_text.h"

#include <inttypes.h>

/* Ignoring one of these would give other rows than the script asks for. */
static const char *const unsupported_settings[] = {
    "mongo.input.fields",
    "mongo.input.split.split_key_min",
    "mongo.input.split.split_key_max",
};

/* In a projection, a dot would mean nesting and a dollar an operator. */
static bool can_be_projected(Text key) {
    return key.length && key.bytes[0] != '$' && strcspn(key.bytes, ".") == key.length;
}

/* Always with "_id", which warnings name a document by. */
static Text projection_of(const BsonMapping *mapping, const Usage *usage, Arena *arena) {
    Map keys = {0};
    map_put(&keys, text_of("_id"), mapping, arena);
    bool is_possible = bson_mapping_used_keys(mapping, usage, &keys, arena);
    for (size_t i = 0; i < keys.count; i++)
        is_possible &= can_be_projected(keys.entries[i].key);
    if (!is_possible)
        return (Text){0};
    bson_t projection = BSON_INITIALIZER;
    for (size_t i = 0; i < keys.count; i++)
        BSON_APPEND_INT32(&projection, keys.entries[i].key.bytes, 1);
    Text bytes = {arena_copy(arena, bson_get_data(&projection), projection.len), projection.len};
    bson_destroy(&projection);
    return bytes;
}

static bool read_document(Query *query, const Environment *env, const char *key, Arena *arena,
                          Text *document, Error *err) {
    const char *json = environment_setting(env, key);
    if (json && *json && !bson_parse_legacy_json(json, key, arena, document, err))
        return false;
    if (document->length > BSON_EMPTY_SIZE)
        query->setting = key;
    else
        *document = (Text){0};
    return true;
}

static bool read_count(Query *query, const Environment *env, const char *key, int64_t *count,
                       Error *err) {
    const char *text = environment_setting(env, key);
    if (!text || strcmp(text, "0") == 0)
        return true;
    query->setting = key;
    return environment_count(env, key, count, err);
}

static bool read_missing_rule(Query *query, const Environment *env, Error *err) {
    const char *rule = environment_setting(env, "mpig.mongo.missing");
    query->allows_missing = rule && strcmp(rule, "empty") == 0;
    return !rule || query->allows_missing || strcmp(rule, "error") == 0 ||
           error_set(err, ERROR_SCRIPT, NO_SPAN,
                     "mpig.mongo.missing must be \"empty\" or \"error\", not \"%s\"", rule);
}

bool query_plan(const BsonMapping *mapping, const ScanRequest *request, const Environment *env,
                Arena *arena, Query *query, Error *err) {
    for (size_t i = 0; i < COUNT_OF(unsupported_settings); i++)
        if (environment_setting(env, unsupported_settings[i]))
            return error_set(err, ERROR_SCRIPT, NO_SPAN, "the setting %s is not supported",
                             unsupported_settings[i]);
    *query = (Query){.projection = projection_of(mapping, request->usage, arena),
                     .limit = -1,
                     .may_split = true};
    if (!read_count(query, env, "mongo.input.limit", &query->limit, err) ||
        !read_count(query, env, "mongo.input.skip", &query->skip, err) ||
        !read_document(query, env, "mongo.input.sort", arena, &query->sort, err) ||
        !read_document(query, env, "mongo.input.query", arena, &query->filter, err) ||
        !environment_flag(env, "mongo.input.split.create_input_splits", &query->may_split, err) ||
        !read_missing_rule(query, env, err))
        return false;
    if (request->limit >= 0 && (query->limit < 0 || request->limit < query->limit))
        query->limit = request->limit;
    query->may_split &= !query->setting && query->limit < 0;
    return true;
}

static void append_document(bson_t *command, const char *key, Text bytes) {
    bson_t document;
    if (bytes.length && bson_init_static(&document, (const uint8_t *)bytes.bytes, bytes.length))
        BSON_APPEND_DOCUMENT(command, key, &document);
}

bson_t *query_command(const Query *query, const Connection *connection) {
    bson_t *command = BCON_NEW("find", BCON_UTF8(connection->location->collection));
    append_document(command, "filter", query->filter);
    append_document(command, "projection", query->projection);
    append_document(command, "sort", query->sort);
    if (query->skip)
        BSON_APPEND_INT64(command, "skip", query->skip);
    if (query->limit > 0)
        BSON_APPEND_INT64(command, "limit", query->limit);

    /* Under "available", a document that has moved between shards would be read twice. */
    const char *level =
        mongoc_read_concern_get_level(mongoc_client_get_read_concern(connection->client));
    if (level && strcmp(level, MONGOC_READ_CONCERN_LEVEL_AVAILABLE) != 0)
        BCON_APPEND(command, "readConcern", "{", "level", BCON_UTF8(level), "}");
    return command;
}

static void format_document(Buffer *out, Text bytes) {
    bson_t document;
    char *json = NULL;
    if (bytes.length && bson_init_static(&document, (const uint8_t *)bytes.bytes, bytes.length))
        json = bson_as_relaxed_extended_json(&document, NULL);
    bool may_wrap_types = json && strstr(json, "{ \"$");
    buffer_printf(out, may_wrap_types ? "EJSON.deserialize(%s)" : "%s", json ? json : "{}");
    bson_free(json);
}

static void format_call(Buffer *out, const char *method, const char *name) {
    char *escaped = bson_utf8_escape_for_json(name, -1);
    buffer_printf(out, ".%s(\"%s\")", method, escaped);
    bson_free(escaped);
}

void query_format(Buffer *out, const Query *query, const MongoLocation *location) {
    buffer_add(out, "db");
    format_call(out, "getSiblingDB", location->database);
    format_call(out, "getCollection", location->collection);
    buffer_add(out, ".find(");
    format_document(out, query->filter);
    if (query->projection.length) {
        buffer_add(out, ", ");
        format_document(out, query->projection);
    }
    if (query->sort.length) {
        buffer_add(out, ").sort(");
        format_document(out, query->sort);
    }
    if (query->skip)
        buffer_printf(out, ").skip(%" PRId64, query->skip);
    if (query->limit > 0)
        buffer_printf(out, ").limit(%" PRId64, query->limit);
    buffer_add(out, ")");
}
