/* bson_text.h: the JSON dialect of the old Java driver, which the connector's scripts meet in the
 * text of a nested value, in update templates and in settings such as mongo.input.query. */
#pragma once

#include "base/error.h"
#include "data/bson.h"

/* As in `{ "a" : 1 , "b" : [ 2.0 , "x"]}`. A nested element must have passed bson_is_sound. */
void bson_add_legacy_json(Buffer *out, const BsonElement *element, Arena *arena);

/* Reads one object as a BSON document. Keys may be bare and strings may be in single quotes.
 * {$oid: ...}, {$date: ...} and the other wrappers of extended JSON become their types.
 * `name` is what messages call the text. */
bool bson_parse_legacy_json(const char *json, const char *name, Arena *arena, Text *document,
                            Error *err);

/* The same for an object that more text may follow. Moves `*json` to that text. */
bool bson_parse_legacy_prefix(const char **json, const char *name, Arena *arena, Text *document,
                              Error *err);
