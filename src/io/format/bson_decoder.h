/* bson_decoder.h: turns blocks of BSON documents into batches, for dump files and live cursors.
 * Only the fields that the plan uses are converted, and a document is walked no further than the
 * last of them. Every length that is followed is checked. Of repeated keys the first counts. */
#pragma once

#include "io/transport/file_blocks.h"

/* How a loader makes a row of a document. */
typedef struct BsonMapping {
    const Schema *schema; /* Fields found by name. If NULL, the one column is the whole document. */
    const char *id_alias; /* The field that stands for "_id", or NULL. */
    Span span;            /* For warnings. */
} BsonMapping;

/* The top-level key that the mapping's field `index` is read from or written to. */
Text bson_mapping_key(const BsonMapping *mapping, size_t index);

/* Adds to `keys` each top-level key that a row with this usage needs. False if all are needed. */
bool bson_mapping_used_keys(const BsonMapping *mapping, const Usage *usage, Map *keys,
                            Arena *arena);

typedef enum BsonLayout {
    BSON_BACK_TO_BACK, /* As in a file. */
    BSON_IN_ARRAY,     /* As the elements of the array in a server's reply. */
} BsonLayout;

Decoder *bson_decoder_new(const BsonMapping *mapping, const Usage *usage, BsonLayout layout,
                          Context *context);

/* For a file of documents back to back. */
extern const Framing bson_file_framing;
