/* primary.h: commands that do no harm when they are repeated, sent to whichever server is primary.
 * One that meets a lost connection or an election is tried again on a new connection. */
#pragma once

#include "io/mongo/catalog.h"

enum { MONGO_NAMESPACE_NOT_FOUND = 26 };

/* One thread's. Its owner frees the reply. */
typedef struct Primary {
    const MongoLocation *location;
    Buffer reply;     /* To the last question. */
    uint32_t refusal; /* After a failure: as in Connection. */
    bool is_router, is_replica;
    bool needs_journal; /* A lone server, which by default answers before a write is on its disk. */
} Primary;

/* Whether a write that failed with this code may have been applied all the same. */
bool refusal_leaves_doubt(uint32_t refusal);

/* Adds a write concern to a command, or to the options of one. */
void request_journal(bson_t *command);

/* These run a command and free it. A NULL database is the location's. A change is made under the
 * URI's write concern. */
bool primary_ask(Primary *primary, const char *database, bson_t *command, Error *err);
bool primary_change(Primary *primary, const char *database, bson_t *command, Error *err);

/* Of a collection in the location's database. */
bool primary_describe(Primary *primary, const char *collection, CollectionInfo *info, Error *err);

/* Succeeds if there is no such collection. */
bool primary_drop(Primary *primary, const char *collection, Error *err);

/* Each index is as createIndexes takes it. One that is there already is left alone. */
bool primary_add_indexes(Primary *primary, const char *collection, const Text *indexes,
                         size_t count, Error *err);

static inline BsonElement primary_answer(const Primary *primary, const char *path) {
    return reply_element(buffer_text(&primary->reply), path);
}
