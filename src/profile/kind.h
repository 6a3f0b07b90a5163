/* kind.h: the types that a profile tells apart. They are Pig's, less the ways of nesting, and with
 * those of MongoDB's that Pig would take for text or a number. */
#pragma once

#include "data/value.h"

/* Up to KIND_CHARARRAY, a Kind is the Type of the same name. */
typedef enum Kind {
    KIND_NULL = TYPE_NULL,
    KIND_BOOLEAN = TYPE_BOOLEAN,
    KIND_INT = TYPE_INT,
    KIND_LONG = TYPE_LONG,
    KIND_FLOAT = TYPE_FLOAT,
    KIND_DOUBLE = TYPE_DOUBLE,
    KIND_BIGINTEGER = TYPE_BIGINTEGER,
    KIND_BIGDECIMAL = TYPE_BIGDECIMAL,
    KIND_DATETIME = TYPE_DATETIME,
    KIND_BYTEARRAY = TYPE_BYTEARRAY,
    KIND_CHARARRAY = TYPE_CHARARRAY,
    KIND_OBJECT_ID,
    KIND_UUID,
    KIND_BINARY,
    KIND_TIMESTAMP,
    KIND_REGEX,
    KIND_OTHER, /* Code, symbols, MinKey and the like. */
    KIND_OBJECT,
    KIND_ARRAY, /* What is counted is its length. */
    KIND_KEY,   /* Not a type: the keys that a wildcard stands for. */
    KIND_COUNT
} Kind;

const char *kind_name(Kind kind);

/* Of a value that is not nested. */
Kind kind_of(Value value);

static inline bool kind_is_scalar(Kind kind) {
    return kind > KIND_NULL && kind < KIND_OBJECT;
}

static inline bool kind_is_number(Kind kind) {
    return kind >= KIND_INT && kind <= KIND_BIGDECIMAL;
}
