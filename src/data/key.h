/* key.h: a value as bytes that sort as the value does.
 * This is the definition of order and equality: equal values give the same bytes whatever their
 * source, and no key is a prefix of another, so keys can be joined to sort on several values. */
#pragma once

#include "base/buffer.h"
#include "data/value.h"

typedef enum KeyOrder {
    KEY_ASCENDING,  /* Null first. */
    KEY_DESCENDING, /* Null last. */
    KEY_GROUPED,    /* Ascending with null last, as groups come out. The one to use for equality,
 since here untyped text always gives the same bytes as a chararray. */
} KeyOrder;

void key_add(Buffer *key, Value value, KeyOrder order);

/* Breaks ties by input order. One thread reads a whole split, so `row` need only grow within it. */
static inline void key_add_arrival(Buffer *key, uint64_t split, uint64_t row) {
    key_add(key, value_long((int64_t)split), KEY_ASCENDING);
    key_add(key, value_long((int64_t)row), KEY_ASCENDING);
}

static inline int key_compare(Text a, Text b) {
    int order = memcmp(a.bytes, b.bytes, size_min(a.length, b.length));
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

/* Java orders text by UTF-16 units, which puts the code points from U+10000 before those from
 * U+E000. This renumbers the first bytes of those characters to match. */
static inline uint8_t key_text_byte(Type type, uint8_t byte) {
    if (byte < 0xEE || byte > 0xF4 || type != TYPE_CHARARRAY)
        return byte;
    return (uint8_t)(byte >= 0xF0 ? byte - 2 : byte + 5);
}

/* The bits of a real, as an integer that sorts as Java's Double.compare does. */
static inline int64_t key_real_bits(Value real) {
    return real.integer < 0 ? real.integer ^ INT64_MAX : real.integer;
}
