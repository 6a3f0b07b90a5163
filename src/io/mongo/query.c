#include "io/mongo/query.h"

#include "io/format/bson/bson_text.h"
#include "io/mongo/projection.h"
#include "io/mongo/selection.h"
#include "io/splits.h"

#include <inttypes.h>

/* For a cluster, where each split costs a process and a login. */
enum { DEFAULT_SPLIT_MEGABYTES = 64 };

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

static bool read_bounds(Query *query, const Environment *env, Arena *arena, Error *err) {
    if (!read_document(query, env, "mongo.input.split.split_key_min", arena, &query->min, err) ||
        !read_document(query, env, "mongo.input.split.split_key_max", arena, &query->max, err))
        return false;
    static const char key[] = "mongo.input.split.split_key_pattern";
    const char *pattern = environment_setting(env, key);
    return (!query->min.length && !query->max.length) ||
           bson_parse_legacy_json(pattern ? pattern : "{_id: 1}", key, arena, &query->index, err);
}

static bool read_settings(Query *query, const Environment *env, Arena *arena, Error *err) {
    if (!read_count(query, env, "mongo.input.limit", &query->limit, err) ||
        !read_count(query, env, "mongo.input.skip", &query->skip, err) ||
        !read_document(query, env, "mongo.input.fields", arena, &query->projection, err))
        return false;
    query->setting_in_the_way = query->setting;
    return read_document(query, env, "mongo.input.sort", arena, &query->sort, err) &&
           read_document(query, env, "mongo.input.query", arena, &query->filter, err) &&
           read_bounds(query, env, arena, err) && read_missing_rule(query, env, err) &&
           environment_flag(env, "mongo.input.split.create_input_splits", &query->may_divide,
                            err) &&
           environment_flag(env, "mongo.input.notimeout", &query->never_times_out, err) &&
           environment_count(env, "mongo.input.split_size", &query->split_megabytes, err) &&
           environment_count(env, "mpig.mongo.max_docs_per_second", &query->documents_per_second,
                             err);
}

bool query_plan(const BsonMapping *mapping, const ScanRequest *request, const Environment *env,
                Arena *arena, Query *query, Error *err) {
    *query = (Query){.limit = -1, .first_batch = request->filtered_limit, .may_divide = true};
    Environment own = *env;
    own.settings = map_copy(&env->settings, arena);
    for (size_t i = 0; i < mapping->settings.count; i++)
        map_put(&own.settings, mapping->settings.entries[i].key, mapping->settings.entries[i].value,
                arena);
    if (!read_settings(query, &own, arena, err))
        return false;
    if (!query->projection.length)
        query->projection = command_keep(projection_new(mapping, request->usage), arena);
    if (request->limit >= 0 && (query->limit < 0 || request->limit < query->limit))
        query->limit = request->limit;
    query->may_divide &= !query->setting_in_the_way && !query->sort.length &&
                         !query->index.length && query->limit < 0 && !query->first_batch &&
                         !query->documents_per_second;
    bool wants_ranges = request->splits ? !request->splits->has_later_filters
                                        : env->thread_count > 1 && !request->split.length;
    query->may_split = query->may_divide && !query->setting && wants_ranges;
    if (request->splits && !query->split_megabytes)
        query->split_megabytes = DEFAULT_SPLIT_MEGABYTES;
    return true;
}

static Text whole_filter(const Query *query, Arena *arena) {
    const Text filters[] = {query->filter, query->pushed, query->part};
    bson_t *list = bson_new(), view;
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (command_view(&view, filters[i]))
            BSON_APPEND_DOCUMENT(list, "", &view);
    if (!bson_empty(list))
        return command_keep(query_junction("$and", list), arena);
    bson_destroy(list);
    return (Text){0};
}

bson_t *query_find(const Query *query, const MongoLocation *location) {
    bson_t *command = BCON_NEW("find", BCON_UTF8(location->collection));
    Arena arena = {0};
    command_add(command, "filter", whole_filter(query, &arena));
    arena_free(&arena);
    command_add(command, "projection", query->projection);
    command_add(command, "sort", query->sort);
    command_add(command, "hint", query->index);
    command_add(command, "min", query->min);
    command_add(command, "max", query->max);
    if (query->never_times_out)
        BSON_APPEND_BOOL(command, "noCursorTimeout", true);
    if (query->skip)
        BSON_APPEND_INT64(command, "skip", query->skip);
    if (query->limit > 0)
        BSON_APPEND_INT64(command, "limit", query->limit);
    return command;
}

/* Under "available", a document that has moved between shards would be read twice. */
bson_t *query_command(const Query *query, const Connection *connection) {
    bson_t *command = query_find(query, connection->location);
    if (query->uuid)
        BSON_APPEND_BINARY(command, "collectionUUID", BSON_SUBTYPE_UUID, query->uuid,
                           BSON_UUID_SIZE);
    const char *level =
        mongoc_read_concern_get_level(mongoc_client_get_read_concern(connection->client));
    if (level && strcmp(level, MONGOC_READ_CONCERN_LEVEL_AVAILABLE) != 0)
        BCON_APPEND(command, "readConcern", "{", "level", BCON_UTF8(level), "}");
    return command;
}

static void format_document(Buffer *out, Text bytes) {
    bson_t document;
    char *json = NULL;
    if (command_view(&document, bytes))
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

static void format_option(Buffer *out, const char *lead, Text document) {
    if (document.length) {
        buffer_add(out, lead);
        format_document(out, document);
    }
}

void query_format(Buffer *out, const Query *query, const MongoLocation *location) {
    buffer_add(out, "db");
    format_call(out, "getSiblingDB", location->database);
    format_call(out, "getCollection", location->collection);
    buffer_add(out, ".find(");
    Arena arena = {0};
    format_document(out, whole_filter(query, &arena));
    arena_free(&arena);
    format_option(out, ", ", query->projection);
    format_option(out, ").sort(", query->sort);
    format_option(out, ").hint(", query->index);
    format_option(out, ").min(", query->min);
    format_option(out, ").max(", query->max);
    if (query->skip)
        buffer_printf(out, ").skip(%" PRId64, query->skip);
    if (query->limit > 0)
        buffer_printf(out, ").limit(%" PRId64, query->limit);
    buffer_add(out, ")");
}
