/* bson_encoder.h: turns rows into BSON documents that a server will store. */
#pragma once

#include "io/format/bson/bson_writer.h"
#include "io/loader.h"

/* Which top-level fields give their members to the document, rather than being nested in it. */
typedef enum Splicing {
    SPLICE_NOTHING,
    SPLICE_MAPS, /* Those that are declared as maps. */
    SPLICE_ALL,  /* Every map, and every tuple that has a schema. */
} Splicing;

typedef struct BsonForm {
    const char *id_alias; /* The field, or spliced key, that becomes "_id". May be NULL. */
    Splicing splices;
    bool makes_no_id; /* Otherwise a row whose "_id" is absent or null gets a new ObjectId. */

    /* No "_id" is made or checked. In a row with no schema, the values that are not spliced go
     * under "value", "value_1" and so on. */
    bool is_for_file;
    bool has_no_limits; /* A document may be larger or deeper than a server stores. */

    bool unwraps_elements; /* As in BsonWriter. */
} BsonForm;

typedef struct BsonEncoder BsonEncoder;

/* With no schema, or only the untouched column of a load that had none, a row that is one map
 * becomes the document. */
const BsonEncoder *bson_encoder_new(const Schema *schema, const BsonForm *form, Arena *arena,
                                    Error *err);

/* Appends a document for each row. Any thread may call this at any time. */
bool bson_encode(const BsonEncoder *encoder, const Batch *batch, Buffer *out, Context *context);

/* Whether some row could give a document this key from its own data. */
bool bson_encoder_may_write(const BsonEncoder *encoder, Text key);

/* The one column of a load with no schema. */
const Schema *bson_document_schema(Arena *arena);
bool bson_is_document_schema(const Schema *schema);
