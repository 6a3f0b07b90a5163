#include "profile/kind.h"

#include "data/bson.h"

const char *kind_name(Kind kind) {
    static const char *const names[KIND_COUNT] = {
        [KIND_OBJECT_ID] = "objectid",  [KIND_UUID] = "uuid",   [KIND_BINARY] = "binary",
        [KIND_TIMESTAMP] = "timestamp", [KIND_REGEX] = "regex", [KIND_OTHER] = "other",
        [KIND_OBJECT] = "object",       [KIND_ARRAY] = "array", [KIND_KEY] = "key",
    };
    return kind <= KIND_CHARARRAY ? type_name((Type)kind) : names[kind];
}

Kind kind_of(Value value) {
    switch (value.bson_type) {
    case BSON_TYPE_DATE_TIME:
        return KIND_DATETIME;
    case BSON_TYPE_OID:
        return KIND_OBJECT_ID;
    case BSON_TYPE_BINARY:
        return value.type == TYPE_CHARARRAY ? KIND_UUID : KIND_BINARY;
    case BSON_TYPE_TIMESTAMP:
        return KIND_TIMESTAMP;
    case BSON_TYPE_REGEX:
        return KIND_REGEX;
    case BSON_TYPE_CODE:
    case BSON_TYPE_CODEWSCOPE:
    case BSON_TYPE_SYMBOL:
    case BSON_TYPE_DBPOINTER:
    case BSON_TYPE_MINKEY:
    case BSON_TYPE_MAXKEY:
        return KIND_OTHER;
    default:
        return (Kind)value.type;
    }
}
