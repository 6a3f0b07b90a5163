/* hive_type.h: HiveQL's types, which say more than a Field does. They never change once made.
 * A value of each is held as:
 *   TINYINT, SMALLINT, INT   int           BIGINT   long        DECIMAL   bigdecimal
 *   STRING, VARCHAR, CHAR    chararray     BINARY   bytearray   BOOLEAN, FLOAT, DOUBLE   the same
 *   TIMESTAMP   a datetime in the default zone        DATE     a datetime at midnight in UTC
 *   ARRAY       a bag of one-field tuples, in order   STRUCT   a tuple
 *   MAP         a map, keyed by the text of each key */
#pragma once

#include "data/schema.h"
#include "data/type_reader.h"

typedef enum HiveKind {
    HIVE_VOID, /* Of a bare NULL. */
    HIVE_BOOLEAN,
    HIVE_TINYINT, /* Numbers widen in this order. */
    HIVE_SMALLINT,
    HIVE_INT,
    HIVE_BIGINT,
    HIVE_DECIMAL,
    HIVE_FLOAT,
    HIVE_DOUBLE,
    HIVE_STRING,
    HIVE_VARCHAR,
    HIVE_CHAR,
    HIVE_BINARY,
    HIVE_DATE,
    HIVE_TIMESTAMP,
    HIVE_ARRAY,
    HIVE_MAP,
    HIVE_STRUCT,
    HIVE_KIND_COUNT
} HiveKind;

enum { HIVE_PRECISION_MAX = 38 };

typedef struct HiveType HiveType;

typedef struct HiveColumn {
    const char *name; /* In lower case. */
    const HiveType *type;
    const char *comment; /* May be NULL. */
    Span span;           /* Of the name, if a script gave it. */
} HiveColumn;

typedef struct HiveColumns {
    HiveColumn *at;
    size_t count;
} HiveColumns;

struct HiveType {
    HiveKind kind;
    int precision, scale;    /* DECIMAL's. */
    int length;              /* VARCHAR's and CHAR's. */
    const HiveType *key;     /* MAP's. */
    const HiveType *element; /* ARRAY's, or MAP's value. */
    HiveColumns fields;      /* STRUCT's. */
};

/* In lower case, as in "bigint". */
const char *hive_kind_name(HiveKind kind);

/* For a kind that needs nothing more. DECIMAL is DECIMAL(10,0). */
const HiveType *hive_type_of(HiveKind kind);
const HiveType *hive_type_new(HiveType model, Arena *arena);

/* The names of a struct's fields do not count. */
bool hive_type_equal(const HiveType *a, const HiveType *b);

/* Whether it is of that kind, or has an element, value or field that is, at any depth. */
bool hive_type_holds(const HiveType *type, HiveKind kind);

/* With STRING for each VOID, such as that of the elements of array(). */
const HiveType *hive_type_without_void(const HiveType *type, Arena *arena);

/* How the engine holds it. VOID is TYPE_NULL. */
Field hive_type_field(const HiveType *type, Arena *arena);
const Schema *hive_columns_schema(HiveColumns columns, Arena *arena);

/* As DESCRIBE shows it: "map<string,decimal(10,2)>". hive_type_parse reads that back. */
void hive_type_format(Buffer *out, const HiveType *type);
const char *hive_type_text(const HiveType *type, Arena *arena);

/* Reads the type that all of `text` is. */
const HiveType *hive_type_parse(const char *text, Arena *arena, Error *err);

/* Reads the type at `*at` in `source`, and moves past it. */
const HiveType *hive_type_read(const Source *source, const char **at, Arena *arena, Error *err);

/* A name as it is kept: in lower case, and without any backquotes around it. */
const char *hive_name_text(Text written, Arena *arena);

/* Just past the backquoted name at `at`, or NULL if it is not closed on its line. */
const char *hive_skip_backquoted(const char *at);

/* The index of the first column called `name`, or `columns.count`. */
size_t hive_columns_find(HiveColumns columns, const char *name);

/* Fails at the second of two columns that have one name. */
bool hive_columns_check_names(HiveColumns columns, Error *err);

static inline bool hive_type_is_nested(const HiveType *type) {
    return type->kind >= HIVE_ARRAY;
}

static inline bool hive_type_is_integer(const HiveType *type) {
    return type->kind >= HIVE_TINYINT && type->kind <= HIVE_BIGINT;
}

static inline bool hive_type_is_number(const HiveType *type) {
    return type->kind >= HIVE_TINYINT && type->kind <= HIVE_DOUBLE;
}

static inline bool hive_type_is_string(const HiveType *type) {
    return type->kind >= HIVE_STRING && type->kind <= HIVE_CHAR;
}
