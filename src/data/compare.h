/* compare.h: order, equality and hashes of values. All agree with key.h, and fall back on it.
 * Null is less than everything and equal to itself; operators apply Pig's null logic first. */
#pragma once

#include "base/hash.h"
#include "data/batch.h"
#include "data/key.h"

int value_compare_by_key(Value a, Value b, KeyOrder order);
uint64_t value_hash_by_key(Value value);
int value_compare_text(Value a, Value b);

static inline int value_compare(Value a, Value b) {
    if (a.type == b.type && type_is_word(a.type)) {
        int64_t x = type_is_real(a.type) ? key_real_bits(a) : a.integer;
        int64_t y = type_is_real(a.type) ? key_real_bits(b) : b.integer;
        return (x > y) - (x < y);
    }
    if (type_is_text(a.type) && type_is_text(b.type))
        return value_compare_text(a, b);
    return value_compare_by_key(a, b, KEY_ASCENDING);
}

static inline bool value_equal(Value a, Value b) {
    if (type_is_word(a.type))
        return a.type == b.type && a.integer == b.integer;
    if (type_is_text(a.type))
        return type_is_text(b.type) && a.length == b.length &&
               bytes_equal(a.bytes, b.bytes, a.length);
    return a.type == b.type && value_compare_by_key(a, b, KEY_GROUPED) == 0;
}

/* Extends `hash`, so that a key of several values is hashed one after another. */
static inline uint64_t value_hash(Value value, uint64_t hash) {
    if (type_is_word(value.type))
        return hash_pair(hash, (uint64_t)value.integer);
    if (type_is_text(value.type))
        return hash_pair(hash, hash_bytes(value.bytes, value.length));
    return hash_pair(hash, value_hash_by_key(value));
}

/* Hashes the first `key_count` columns of each row. */
void batch_hash(const Batch *keys, size_t key_count, uint64_t *hashes);
