/* dump.h: a mongodump folder in place of a server.
 * A collection is FOLDER/database/collection.bson, with its name escaped as mongodump escapes it,
 * or that with ".gz" after it. Its metadata.json lies beside it. */
#pragma once

#include "io/mongo/query.h"
#include "io/mongo/spool.h"

/* The collection's file, whether or not it exists. */
const char *dump_path(const MongoLocation *location, Arena *arena);

/* Its blocks are BSON_BACK_TO_BACK. */
BlockSource *dump_blocks_open(const MongoLocation *location, const Query *query, Error *err);

/* Refuses a location that dump_append could not write to. Changes nothing. */
bool dump_check_writable(const MongoLocation *location, Error *err);

/* Replaces the file by one that also holds the spool's documents, and waits until it is on disk. */
bool dump_append(const MongoLocation *location, const Spool *spool, Context *context);
