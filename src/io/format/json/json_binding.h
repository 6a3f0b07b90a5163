/* json_binding.h: which field each member of a JSON object fills.
 * A key fills the field of its name. Pig goes by position alone, so scripts also use names that are
 * not the keys. Whether one does is settled once, from a sample, so that a stray object cannot put
 * its values in the wrong fields. A field is filled by position if the sample never has its name,
 * and
 *   (1) has none of the other names either, or
 *   (2) has just as many members as fields in every object, with each known name in its place. */
#pragma once

#include "base/map.h"
#include "base/wire.h"
#include "data/json.h"
#include "data/schema.h"

typedef struct BoundField {
    const Field *field;
    struct JsonBinding *inner; /* For the field's own schema, if it has one. */
    bool is_in_sample, is_positional;
} BoundField;

typedef struct JsonBinding {
    BoundField *fields;
    size_t count;
    Map by_name;
    bool has_known_name, is_out_of_line, has_positional;
    bool is_of_table;
} JsonBinding;

/* A table's keys match in any case and never by position, so it needs no sample. A bag's one
 * unnamed field is then each whole element of an array. */
JsonBinding *json_binding_new(const Schema *schema, bool is_of_table, Arena *arena);

/* Adds an object to the sample. */
void json_binding_sample(JsonBinding *binding, Json object, Arena *scratch);

/* What the sample has settled, for a JsonBinding of the same schema in another process. */
void json_binding_save(const JsonBinding *binding, Buffer *out);
void json_binding_load(JsonBinding *binding, Wire *wire);

/* The field that is named `key`, or NULL. */
BoundField *json_binding_find(const JsonBinding *binding, Json key, Arena *scratch);
