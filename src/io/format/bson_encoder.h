/* bson_encoder.h: turns rows into BSON documents that a server will store.
 * A value that was read from BSON and never converted is written as the type that it had. */
#pragma once

#include "io/loader.h"

enum { BSON_DOCUMENT_MAX = 16 << 20 };

typedef struct BsonEncoder BsonEncoder;

/* With no schema, or only the untouched column of a load that had none, each row must be one map,
 * which becomes the document. The field called `id_alias`, which may be NULL, becomes "_id". */
const BsonEncoder *bson_encoder_new(const Schema *schema, const char *id_alias, Arena *arena,
                                    Error *err);

/* Appends a document for each row, and gives an ObjectId to each that has no "_id". Any thread may
 * call this at any time. */
bool bson_encode(const BsonEncoder *encoder, const Batch *batch, Buffer *out, Context *context);

/* The one column of a load with no schema. */
const Schema *bson_document_schema(Arena *arena);
