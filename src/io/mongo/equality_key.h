/* equality_key.h: bytes that are the same for two values exactly if a server holds them equal. */
#pragma once

#include "base/buffer.h"
#include "data/bson.h"

#include <xxhash.h>

/* Strings are compared with no collation. */
void equality_key_add(Buffer *key, const BsonElement *element);

bool elements_are_equal(const BsonElement *a, const BsonElement *b, Buffer *scratch);

/* The 128-bit hashes of keys that are too many to keep whole. Zero marks a free slot.
 * Its owner frees the slots. */
typedef struct KeySet {
    XXH128_hash_t *slots;
    size_t count, capacity;
} KeySet;

/* False if it was there already. */
bool key_set_add(KeySet *set, Text key);

static inline bool bson_is_number(uint8_t type) {
    return type == BSON_TYPE_INT32 || type == BSON_TYPE_INT64 || type == BSON_TYPE_DOUBLE ||
           type == BSON_TYPE_DECIMAL128;
}
