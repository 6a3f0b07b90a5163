/* avro_writing.h: encodes Pig's values as Avro's types.
 * A value is written only if it means the same afterwards: a number must be in range, and untyped
 * text must read as the type. */
#pragma once

#include "data/cast.h"
#include "io/format/avro/avro_type.h"

typedef struct AvroWriter {
    Buffer *out;
    Cast cast;

    /* After a failure: the innermost field, and the value and type that did not suit each other. */
    const char *misfit_name;
    Value misfit;
    const AvroType *misfit_type;
} AvroWriter;

/* A tuple of one field stands for that field, unless a record of one field is wanted. */
bool avro_write_row(AvroWriter *writer, const AvroType *type, Value tuple);
