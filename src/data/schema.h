/* schema.h: the names and types of a relation's or a tuple's fields.
 * A NULL Schema is an unknown one. Schemas are never changed once made, so they are shared. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "data/value.h"

/* Of one relation, counting those inside others. */
enum { FIELDS_MAX = 100000 };

typedef struct Schema Schema;

typedef struct Field {
    const char *name; /* NULL if it has none. */
    Type type;
    const Schema *inner;    /* A tuple's fields, a bag's tuples' fields, or a map's one value. */
    const char *tuple_name; /* Of a bag's tuples. Only DESCRIBE cares about this... */
    bool is_bare;     /* ...and this: a function's bag of unknown tuples is "{}", not "{()}". */
    bool is_document; /* A whole BSON document, as loaded. Ask field_is_document. */
} Field;

struct Schema {
    size_t count;
    Field fields[];
};

static inline Field field_of_type(Type type) {
    return (Field){.type = type};
}

static inline Field field_named(Field field, const char *name) {
    field.name = name;
    return field;
}

/* With `count` untyped fields, for the caller to fill. */
Schema *schema_new(size_t count, Arena *arena);
Schema *schema_of(const Field *fields, size_t count, Arena *arena);
Schema *schema_concat(const Schema *first, const Schema *second, Arena *arena);

static inline Schema *schema_copy(const Schema *schema, Arena *arena) {
    return schema_of(schema->fields, schema->count, arena);
}

/* Untyped where the schema is unknown or too short. */
Field schema_field(const Schema *schema, size_t index);

/* How messages speak of each of `count` fields: by its name in quotes, or as $N. */
const char **schema_subjects(const Schema *schema, size_t count, Arena *arena);

/* Whether the types are the same at every level. Names do not count. */
bool field_same_type(const Field *a, const Field *b);

typedef enum SchemaMatch { SCHEMA_FOUND, SCHEMA_ABSENT, SCHEMA_AMBIGUOUS } SchemaMatch;

/* Whether `name` is `suffix` with one or more "alias::" in front. */
bool name_has_suffix(const char *name, const char *suffix);

/* The part of "a::b::x" after the aliases. NULL gives NULL. */
const char *name_unqualified(const char *name);

#define DOCUMENT_FIELD "document"

/* A whole document that AS has given another name is an ordinary map. */
static inline bool field_is_document(const Field *field) {
    return field->is_document && field->name &&
           (strcmp(field->name, DOCUMENT_FIELD) == 0 ||
            name_has_suffix(field->name, DOCUMENT_FIELD));
}

/* An exact name wins. Failing that, "x" finds "a::x" if only one field ends that way. */
SchemaMatch schema_find(const Schema *schema, const char *name, size_t *index);

/* For finding many names: the positions of those that end alike, as "x" and "a::x" do. */
typedef struct NameIndex {
    Map by_ending;
} NameIndex;

typedef struct Positions {
    size_t *at;
    size_t count;
} Positions;

void name_index_add(NameIndex *names, const char *name, size_t position, Arena *arena);
Positions name_index_get(const NameIndex *names, const char *name);

NameIndex schema_index(const Schema *schema, Arena *arena);

/* As schema_find. `names` is the schema's index, or NULL. */
SchemaMatch schema_find_indexed(const Schema *schema, const NameIndex *names, const char *name,
                                size_t *index);

/* As schema_find, with an error that shows the schema and suggests a name. */
bool schema_resolve(const Schema *schema, const char *name, Span span, size_t *index, Error *err);

/* Adds the schema to an error, as a hint. Returns false. */
bool schema_hint(const Schema *schema, Error *err);

/* Fails if two fields have one name. */
bool schema_check_names(const Schema *schema, Span span, Error *err);

/* These fail past FIELDS_MAX, and the second past NESTING_MAX too. */
bool schema_check_count(size_t field_count, Span span, Error *err);
bool schema_check_size(const Schema *schema, Span span, Error *err);

/* As DESCRIBE shows them: "a: int,b: {(c: long)}", and "{(c: long)}". */
void schema_format(Buffer *out, const Schema *schema);
void field_format_type(Buffer *out, const Field *field);
const char *field_type_text(const Field *field, Arena *arena);
