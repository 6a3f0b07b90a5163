/* bson_convert.h: reads a BSON element as the type that a loader's schema declares.
 * These are the mongo-hadoop connector's conversions, which are stricter than Pig's casts: a date
 * or a boolean is not a number, and a number that is out of range is null rather than wrapped. */
#pragma once

#include "data/bson.h"
#include "data/cast.h"
#include "data/date_pattern.h"

typedef struct BsonConverter {
    Cast cast; /* Its `lost_value` is set when an element does not fit. */
    BsonDialect dialect;
    const DatePattern *java_date;
} BsonConverter;

/* The converter itself lives in `arena`. The values that it makes live in `cast.arena`. */
BsonConverter *bson_converter_new(Cast cast, BsonDialect dialect, Arena *arena);

/* Whether bson_dialect_value already gives what bson_convert would. */
bool bson_is_read_as_is(uint8_t bson_type, Type declared);

/* A nested element must have passed bson_is_sound. One that fits a declared inner schema is for the
 * picker to take apart. */
Value bson_convert(const BsonElement *element, const Field *declared, BsonConverter *converter);

/* A table marks its fields, by having one of these very addresses as their `tuple_name`. */
extern const char bson_element_mark[]; /* A bag whose tuples only wrap an array's elements. */
extern const char
    bson_object_id_mark[]; /* The connector's (oid, bsontype), which is an ObjectId. */
extern const char
    bson_column_mark[];             /* A bytearray is binary, and a datetime in the default zone. */
enum { BSON_OBJECT_ID_NUMBER = 8 }; /* Its `bsontype`. */

/* The key that a field stands for. Pig's names cannot start with "_", so "u__x" means "_x". */
Text bson_key_of_name(const char *name);
