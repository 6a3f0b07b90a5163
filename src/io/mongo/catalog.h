/* catalog.h: what a server says about a collection and about itself. */
#pragma once

#include "io/mongo/connection.h"

typedef enum CollectionKind {
    COLLECTION_MISSING,
    COLLECTION_PLAIN,
    COLLECTION_CLUSTERED,
    COLLECTION_CAPPED,
    COLLECTION_TIME_SERIES,
    COLLECTION_VIEW,
} CollectionKind;

typedef struct CollectionInfo {
    CollectionKind kind;
    bool has_uuid; /* If not, the user may list only names, and a plain kind is a guess. */
    uint8_t uuid[BSON_UUID_SIZE];
    bool may_have_collation;
    char time_field[128]; /* Of a time series. Empty if it is not known. */
} CollectionInfo;

bool catalog_describe(Connection *connection, CollectionInfo *info, Error *err);

/* Those that the user may see, for bson_strfreev; or NULL if the server will not say. */
char **catalog_collections(Connection *connection);
char **catalog_databases(Connection *connection);

/* Says that the connection's collection does not exist, and suggests a near name. Returns false. */
bool catalog_report_missing(Connection *connection, Error *err);

/* The server's major, minor and patch numbers. */
bool catalog_version(Connection *connection, int64_t version[3], Error *err);

/* The average size in bytes of the collection's documents, or 0 if the server will not say. */
int64_t catalog_document_size(Connection *connection);

/* Of the indexes, the one whose first keys are all in `paths`, for the most keys. Gives that
 * number, and marks those keys in `is_key`. */
size_t catalog_best_index(Connection *connection, const char *const *paths, size_t count,
                          bool *is_key);
