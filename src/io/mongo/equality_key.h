/* equality_key.h: bytes that are the same for two values exactly if a server holds them equal. */
#pragma once

#include "base/buffer.h"
#include "data/bson.h"

/* Strings are compared with no collation. */
void equality_key_add(Buffer *key, const BsonElement *element);

static inline bool bson_is_number(uint8_t type) {
    return type == BSON_TYPE_INT32 || type == BSON_TYPE_INT64 || type == BSON_TYPE_DOUBLE ||
           type == BSON_TYPE_DECIMAL128;
}
