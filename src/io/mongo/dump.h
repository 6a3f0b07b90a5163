/* dump.h: a backup in place of a server.
 * In a folder, a collection is FOLDER/database/collection.bson, with its name escaped as mongodump
 * escapes it and its metadata.json beside it. Only that can be written. Also read are a compressed
 * file, mongoexport's JSON, a folder with no databases in it, an archive, one file alone, and
 * any of these at a remote location. */
#pragma once

#include "io/mongo/query.h"

/* The collection's file, whether or not it exists. For a remote backup, which this does not
 * contact, it is the backup's URL as it may be shown. */
const char *dump_path(const MongoLocation *location, Arena *arena);

/* The name of a file of documents, less its extensions. Empty for any other file. */
Text dump_file_stem(const char *path);

/* Its blocks are BSON_BACK_TO_BACK. */
BlockSource *dump_blocks_open(const MongoLocation *location, const Query *query,
                              const ScanRequest *request, Context *context);

/* Refuses a location that a STORE could not write to. Changes nothing. */
bool dump_check_writable(const MongoLocation *location, Error *err);
