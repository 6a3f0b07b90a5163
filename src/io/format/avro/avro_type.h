/* avro_type.h: an Avro schema, read from its JSON.
 * A named type is shared by all that refer to it, so a recursive schema is a graph with cycles. */
#pragma once

#include "data/json.h"
#include "data/schema.h"

typedef enum AvroKind {
    AVRO_NULL,
    AVRO_BOOLEAN,
    AVRO_INT,
    AVRO_LONG,
    AVRO_FLOAT,
    AVRO_DOUBLE,
    AVRO_BYTES,
    AVRO_STRING,
    AVRO_FIXED,
    AVRO_ENUM,
    AVRO_RECORD,
    AVRO_ARRAY,
    AVRO_MAP,
    AVRO_UNION,
    AVRO_KIND_COUNT
} AvroKind;

typedef struct AvroType AvroType;

/* A record's field, a union's branch, an enum's symbol, or what an array or map holds. */
typedef struct AvroMember {
    const char *name;
    const AvroType *type;
    Json json; /* A field's definition, with its default and aliases. */
} AvroMember;

struct AvroType {
    AvroKind kind;
    const char *name;      /* Its own, or else that of its kind. */
    const char *full_name; /* With the namespace. NULL unless it is a named type. */
    const char *logical;   /* Its logicalType, or NULL. */
    Json json;             /* As it was defined. */
    AvroMember *members;
    size_t member_count;
    size_t size;    /* In a file, where that is fixed. */
    int depth;      /* Of its nesting, less any cycle. */
    bool is_merged; /* Made from the records of several files, so any field may be missing. */
};

/* Of a type with no attributes, and for a kind up to AVRO_STRING. */
const AvroType *avro_primitive(AvroKind kind);

/* Reads a copy of `text`, which may have comments, as Java allows. */
bool avro_read_json(Text text, Arena *arena, Json *json);

/* The error gives only the reason. */
const AvroType *avro_type_parse(Text text, Arena *arena, Error *err);

/* The JSON that a type was parsed from, if it refers to no type outside itself. */
Text avro_type_text(const AvroType *type, Arena *arena);

/* The other branch of a union with null, or the only one. Any other type is itself. */
static inline const AvroType *avro_without_null(const AvroType *type) {
    if (type->kind != AVRO_UNION || type->member_count == 0 || type->member_count > 2)
        return type;
    const AvroType *first = type->members[0].type;
    const AvroType *last = type->members[type->member_count - 1].type;
    return first->kind == AVRO_NULL                   ? last
           : last->kind == AVRO_NULL || first == last ? first
                                                      : type;
}

/* The type that values of this kind load as. A union is untyped. */
static inline Type avro_pig_type(AvroKind kind) {
    static const Type types[AVRO_KIND_COUNT] = {
        [AVRO_NULL] = TYPE_BYTEARRAY,  [AVRO_BOOLEAN] = TYPE_BOOLEAN,
        [AVRO_INT] = TYPE_INT,         [AVRO_LONG] = TYPE_LONG,
        [AVRO_FLOAT] = TYPE_FLOAT,     [AVRO_DOUBLE] = TYPE_DOUBLE,
        [AVRO_BYTES] = TYPE_BYTEARRAY, [AVRO_STRING] = TYPE_CHARARRAY,
        [AVRO_FIXED] = TYPE_BYTEARRAY, [AVRO_ENUM] = TYPE_CHARARRAY,
        [AVRO_RECORD] = TYPE_TUPLE,    [AVRO_ARRAY] = TYPE_BAG,
        [AVRO_MAP] = TYPE_MAP,         [AVRO_UNION] = TYPE_BYTEARRAY,
    };
    return types[kind];
}

/* The index of a field or symbol, or else `member_count`. */
size_t avro_find_member(const AvroType *type, Text name);

/* A type that holds the values of both, as Piggybank's "multiple_schemas" makes it. */
const AvroType *avro_type_merge(const AvroType *first, const AvroType *second, Arena *arena,
                                Error *err);
