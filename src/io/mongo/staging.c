#include "io/mongo/staging.h"

#include "io/format/bson/bson_writer.h"

#include <inttypes.h>

static bool read_options(Staging *self, Buffer *options, Error *err) {
    options->length = 0;
    if (!self->plan->replaces_contents)
        return true;
    bson_t *command = BCON_NEW("listCollections", BCON_INT32(1), "filter", "{", "name",
                               BCON_UTF8(self->plan->location.collection), "}");
    if (!primary_ask(self->primary, NULL, command, err))
        return false;
    buffer_add_text(options, primary_answer(self->primary, "cursor.firstBatch.0.options").value);
    return true;
}

bool staging_is_current(Staging *self) {
    Buffer now = {0};
    bool is_current = read_options(self, &now, &(Error){0}) &&
                      text_equal(buffer_text(&now), buffer_text(&self->options));
    buffer_free(&now);
    return is_current;
}

static bool sets_expiry(Text options) {
    return reply_element(options, "expireAfterSeconds").type;
}

/* An index that is listed with no collation has the simple one, whatever the collection's is. */
static Text recreatable_index(Text listed, Arena *arena) {
    Buffer index = {0};
    size_t start = bson_begin_document(&index);
    BsonElement element;
    for (BsonWalk walk = bson_walk(listed); bson_next(&walk, &element);)
        if (!text_is(element.key, "ns"))
            bson_add_element(&index, &element);
    if (!reply_element(listed, "collation").type) {
        size_t collation = bson_begin_nested(&index, BSON_TYPE_DOCUMENT, text_of("collation"));
        bson_write_element(&(BsonWriter){&index}, text_of("locale"),
                           value_chararray(text_of("simple")), &bson_shapeless);
        bson_end_document(&index, collation);
    }
    bson_end_document(&index, start);
    size_t length = index.length;
    return (Text){buffer_finish(&index, arena), length};
}

static bool create_indexes(Staging *self, const Text *indexes, size_t count, Error *err) {
    for (size_t i = 0; i < count; i++)
        self->may_expire |= sets_expiry(indexes[i]);
    return primary_add_indexes(self->primary, self->name, indexes, count, err);
}

/* A collection has at most 64 indexes, so they come in one batch. */
static bool copy_indexes(Staging *self, Error *err) {
    Primary *primary = self->primary;
    bson_t *command = BCON_NEW("listIndexes", BCON_UTF8(self->plan->location.collection));
    if (!primary_ask(primary, NULL, command, err))
        return primary->refusal == MONGO_NAMESPACE_NOT_FOUND;
    Arena arena = {0};
    Text *indexes = NULL;
    size_t count = 0;
    BsonElement index;
    for (BsonWalk walk = bson_walk(primary_answer(primary, "cursor.firstBatch").value);
         bson_next(&walk, &index);)
        if (!reply_element(index.value, "clustered").type &&
            !text_is(bson_string(reply_element(index.value, "name").value), "_id_"))
            ARENA_APPEND(&arena, indexes, count, recreatable_index(index.value, &arena));
    bool ok = create_indexes(self, indexes, count, err);
    arena_free(&arena);
    return ok;
}

static bool add_indexes(Staging *self, Error *err) {
    const WritePlan *plan = self->plan;
    return (!plan->replaces_contents || copy_indexes(self, err)) &&
           create_indexes(self, plan->indexes, plan->index_count, err);
}

/* The first drop only finds out whether this user could clear up afterwards. Indexes are quicker to
 * build at the end, but updates need them to find their documents. */
bool staging_create(Staging *self, Error *err) {
    Primary *primary = self->primary;
    if (!(self->lease = lease_take(primary, err)) ||
        !primary_drop(primary, lease_name(self->lease), err) ||
        !read_options(self, &self->options, err))
        return false;
    self->name = lease_name(self->lease);
    self->may_expire = sets_expiry(buffer_text(&self->options));
    bson_t *command = BCON_NEW("create", BCON_UTF8(self->name)), options;
    if (command_view(&options, buffer_text(&self->options)))
        bson_concat(command, &options);
    return (primary_change(primary, NULL, command, err) ||
            primary->refusal == MONGO_NAMESPACE_EXISTS) &&
           primary_describe(primary, self->name, &self->created, err) &&
           (!self->plan->updates || add_indexes(self, err));
}

static bool find_in_config(Staging *self, const char *collection, const char *key, Error *err) {
    bson_t *command = BCON_NEW("find", BCON_UTF8(collection), "filter", "{", key,
                               BCON_UTF8(self->plan->location.name), "}", "limit", BCON_INT32(1));
    return primary_ask(self->primary, "config", command, err);
}

bool staging_shard(Staging *self, Error *err) {
    Primary *primary = self->primary;
    const MongoLocation *location = &self->plan->location;
    if (!add_indexes(self, err) || !find_in_config(self, "tags", "ns", err))
        return false;
    if (primary_answer(primary, "cursor.firstBatch.0").type)
        return error_set(err, ERROR_IO, NO_SPAN, "cannot replace \"%s\": its zones would be lost",
                         location->name);
    if (!find_in_config(self, "collections", "_id", err))
        return false;
    Text key = primary_answer(primary, "cursor.firstBatch.0.key").value;
    bool is_unique = reply_is_true(buffer_text(&primary->reply), "cursor.firstBatch.0.unique");
    bson_t pattern;
    if (!command_view(&pattern, key))
        return true; /* It is not sharded any more. */
    char *name = bson_strdup_printf("%s.%s", location->database, self->name);
    bson_t *command =
        BCON_NEW("shardCollection", BCON_UTF8(name), "key", BCON_DOCUMENT(&pattern), "unique",
                 BCON_BOOL(is_unique), "collation", "{", "locale", "simple", "}");
    bson_free(name);
    return primary_change(primary, "admin", command, err);
}

/* Whether the collection of that name is the one that was created, and not just its namesake. */
static bool find_created(Staging *self, const char *name, bool *is_there, Error *err) {
    CollectionInfo info;
    if (!primary_describe(self->primary, name, &info, err))
        return false;
    *is_there = info.kind != COLLECTION_MISSING &&
                memcmp(info.uuid, self->created.uuid, sizeof info.uuid) == 0;
    return true;
}

/* Had it been dropped, the next batch would have made a new one that lacks the earlier batches. */
static bool check_whole(Staging *self, Error *err) {
    bool is_there;
    return find_created(self, self->name, &is_there, err) &&
           (is_there || error_set(err, ERROR_IO, NO_SPAN,
                                  "cannot write to \"%s\": \"%s\" was dropped while it was filled",
                                  self->plan->location.name, self->name));
}

/* A crash or an election can take back batches that were acknowledged. The quick count is only an
 * estimate after such an event, and on a cluster. */
static bool check_count(Staging *self, uint64_t record_count, Error *err) {
    if (self->plan->updates || self->may_expire || self->created.kind == COLLECTION_CAPPED)
        return true;
    bson_t *estimate = BCON_NEW("count", BCON_UTF8(self->name));
    int64_t count = 0;
    if (!primary_ask(self->primary, NULL, estimate, err))
        return false;
    if (reply_integer(buffer_text(&self->primary->reply), "n", &count) &&
        (uint64_t)count == record_count)
        return true;
    bson_t *exact = BCON_NEW("aggregate", BCON_UTF8(self->name), "pipeline", "[", "{", "$count",
                             "n", "}", "]", "cursor", "{", "}");
    if (!primary_ask(self->primary, NULL, exact, err))
        return false;
    if (!reply_integer(buffer_text(&self->primary->reply), "cursor.firstBatch.0.n", &count))
        count = 0;
    return (uint64_t)count == record_count ||
           error_set(err, ERROR_IO, NO_SPAN,
                     "cannot write to \"%s\": the server kept %" PRId64 " of the %" PRIu64
                     " documents that it took",
                     self->plan->location.name, count, record_count);
}

static bool rename_to_target(Staging *self, Error *err) {
    Primary *primary = self->primary;
    const MongoLocation *location = &self->plan->location;
    char *name = bson_strdup_printf("%s.%s", location->database, self->name);
    bson_t *command = BCON_NEW("renameCollection", BCON_UTF8(name), "to", BCON_UTF8(location->name),
                               "dropTarget", BCON_BOOL(self->plan->replaces_contents));
    bson_free(name);
    if (primary->needs_journal)
        request_journal(command);
    if (primary_change(primary, "admin", command, err))
        return true;

    /* A refusal may be that of a second attempt, after a first whose answer was lost. */
    uint32_t refusal = primary->refusal;
    bool is_renamed = false;
    bool is_known = refusal == MONGO_UNAUTHORIZED ||
                    (!refusal_leaves_doubt(refusal) && self->created.has_uuid &&
                     find_created(self, location->collection, &is_renamed, &(Error){0}));
    primary->refusal = is_known ? refusal : 0;
    return is_renamed ||
           error_hint(err, is_known ? "nothing was written"
                                    : "the last step was not confirmed: the collection is either "
                                      "whole or as it was before");
}

bool staging_publish(Staging *self, uint64_t record_count, const atomic_bool *cancelled,
                     Error *err) {
    if (!check_count(self, record_count, err) || !(self->plan->updates || add_indexes(self, err)) ||
        !check_whole(self, err) || (*cancelled && !error_interrupted(err)))
        return error_hint(err, "nothing was written");
    if (!rename_to_target(self, err))
        return false;
    self->name = NULL;
    return true;
}

bool staging_close(Staging *self, Error *err) {
    bool is_gone = !self->name || primary_drop(self->primary, self->name, &(Error){0});
    if (!is_gone)
        error_hint(err, "\"%s.%s\" could not be dropped; a later STORE to that database will do so",
                   self->plan->location.database, self->name);
    if (self->lease)
        lease_release(self->lease, is_gone ? self->primary : NULL);
    buffer_free(&self->options);
    *self = (Staging){self->plan, self->primary};
    return is_gone;
}
