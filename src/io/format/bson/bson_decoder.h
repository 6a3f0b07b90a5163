/* bson_decoder.h: turns blocks of BSON documents into batches, for dump files and live cursors.
 * A block that json_framing has cut is an export, whose records are converted to BSON first. */
#pragma once

#include "data/bson.h"
#include "io/transport/file_blocks.h"

/* How a loader makes a row of a document. */
typedef struct BsonMapping {
    const Schema *schema; /* Fields found by name. If NULL, the one column is the whole document. */
    const char *id_alias; /* The field that stands for "_id", or NULL. */
    Span span;            /* For warnings. */
    bool is_native;       /* The LOAD has no USING: untyped arrays are bags, and dates datetimes. */
    Map settings;         /* A table's own, which win over those from SET. */
} BsonMapping;

/* As the connector's loaders take it. With no `schema`, a row is the whole document. */
bool bson_mapping_declared(const StorageSpec *spec, const char *schema, const char *id_alias,
                           Arena *arena, BsonMapping *mapping, Error *err);

/* As a LOAD with no USING has it: AS, if there is one, names the fields. */
bool bson_mapping_native(const StorageSpec *spec, BsonMapping *mapping, Error *err);

/* A Loader with the columns that the mapping gives, and no functions yet. */
Loader bson_mapping_loader(const BsonMapping *mapping, const StorageSpec *spec, Arena *arena);

/* What mpig.mongo.arrays and the default zone now make of the mapping's untyped values. */
bool bson_mapping_dialect(const BsonMapping *mapping, const Environment *env, BsonDialect *dialect,
                          Error *err);

/* The top-level key that the mapping's field `index` is read from or written to. */
Text bson_mapping_key(const BsonMapping *mapping, size_t index);

/* Adds to `keys` each top-level key that a row with this usage needs. False if all are needed. */
bool bson_mapping_used_keys(const BsonMapping *mapping, const Usage *usage, Map *keys,
                            Arena *arena);

/* The offset of a block that is not a stretch of a file. Its documents are named by "_id" alone. */
#define BSON_NO_OFFSET UINT64_MAX

typedef enum BsonLayout {
    BSON_BACK_TO_BACK, /* As in a file. */
    BSON_IN_ARRAY,     /* As the elements of the array in a server's reply. */
} BsonLayout;

/* NULL if a setting is bad. */
Decoder *bson_decoder_new(const BsonMapping *mapping, const Usage *usage, BsonLayout layout,
                          Context *context);

/* Where in its file a row starts, for a batch that such a decoder made. */
uint64_t bson_origin_offset(const RowOrigin *origin, size_t row);

/* For a file of documents back to back. */
extern const Framing bson_file_framing;
