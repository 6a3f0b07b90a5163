/* projection.h: the fields that a server is asked for, from what the plan uses of a row. */
#pragma once

#include "io/format/bson/bson_decoder.h"

/* Whether a query or projection can name this key as one step of a path. */
bool key_is_addressable(Text key, bool is_nested);

/* Always with "_id", which warnings name a document by. NULL if whole documents are needed. */
bson_t *projection_new(const BsonMapping *mapping, const Usage *usage);
