/* avro_schemas.h: from Avro's schemas to Pig's and back, as each of the two AvroStorages does it.
 */
#pragma once

#include "io/format/avro/avro_storage.h"

/* A record gives its fields. Any other type gives one field. */
const Schema *avro_to_pig_schema(const AvroType *type, bool is_piggybank, Arena *arena);

/* The schema to store a relation with, when the script gives none. */
const AvroType *avro_from_pig_schema(const Schema *schema, const AvroOptions *options, Arena *arena,
                                     Error *err);
