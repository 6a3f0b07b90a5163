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
    struct Binding *inner; /* For the field's own schema, if it has one. */
    bool is_in_sample, is_positional;
} BoundField;

typedef struct Binding {
    BoundField *fields;
    size_t count;
    Map by_name;
    bool has_known_name, is_out_of_line, has_positional;
    bool is_of_table;
} Binding;

/* A table's keys match in any case and never by position, so it needs no sample. A bag's one
 * unnamed field is then each whole element of an array. */
Binding *binding_new(const Schema *schema, bool is_of_table, Arena *arena);

/* Adds an object to the sample. */
void binding_sample(Binding *binding, Json object, Arena *scratch);

/* What the sample has settled, for a Binding of the same schema in another process. */
void binding_save(const Binding *binding, Buffer *out);
void binding_load(Binding *binding, Wire *wire);

/* The field that is named `key`, or NULL. */
BoundField *binding_find(const Binding *binding, Json key, Arena *scratch);
