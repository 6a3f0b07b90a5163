/* json_extended.h: MongoDB's Extended JSON, to and from BSON.
 * libbson's own converters are several times slower, and refuse dates with an offset. */
#pragma once

#include "data/bson.h"
#include "data/json.h"
#include "io/format/bson/bson_picks.h"

/* Appends the object that `text` starts with as a document, and gives its end. It may be canonical,
 * relaxed or legacy. Unless `wanted` is NULL, what it does not pick is left out, but for its ids.
 * On failure it gives NULL, and sets `*problem` to a literal that says why. */
const char *json_to_bson(Text text, const Picks *wanted, Buffer *out, const char **problem);

/* If the object is a wrapper such as {"$oid": "..."}, gives the value that it stands for. */
bool json_unwrap(Json object, Zone zone, Arena *arena, Value *value);

typedef enum JsonStyle {
    JSON_EXACT,     /* Relaxed, but an int64 that would be read back as an int32 is wrapped. */
    JSON_RELAXED,   /* As mongoexport writes by default. */
    JSON_CANONICAL, /* Every number and date is wrapped. */
} JsonStyle;

/* `document` must have passed bson_is_sound. False if U+FFFD was written for bytes that are not
 * UTF-8, or for the damaged inside of a piece of code with a scope. */
bool json_from_bson(Buffer *out, Text document, JsonStyle style);
