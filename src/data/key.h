/* key.h: a value as bytes that sort as the value does.
 * This is the definition of order and equality: equal values give the same bytes whatever their
 * source, and no key is a prefix of another, so keys can be joined to sort on several values. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "data/value.h"

typedef enum KeyOrder {
    KEY_ASCENDING,  /* Null first. */
    KEY_DESCENDING, /* Null last. */
    KEY_GROUPED,    /* Ascending with null last, as groups come out. The one to use for equality,
 since here untyped text always gives the same bytes as a chararray. */
} KeyOrder;

/* The bits of a real, as an integer that sorts as Java's Double.compare does. */
static inline int64_t key_real_bits(Value real) {
    return real.integer < 0 ? real.integer ^ INT64_MAX : real.integer;
}

/* A value starts with a byte that holds its type and, for an integer, its sign and length. */
enum { KEY_CODES_PER_TYPE = 18 };

static inline void key_add_integer(Buffer *key, Type type, int64_t number, bool is_inverted) {
    uint64_t significant = (uint64_t)(number < 0 ? ~number : number), flip = -(uint64_t)is_inverted;
    unsigned length = significant ? (unsigned)(71 - __builtin_clzll(significant)) / 8 : 0;
    char *at = buffer_reserve(key, 1 + sizeof number);
    *at = (char)((type * KEY_CODES_PER_TYPE + (number < 0 ? 8 - length : 9 + length)) ^ flip);
    store_u64(at + 1, __builtin_bswap64((uint64_t)number << (-8 * length & 63)) ^ flip);
    key->length += 1 + length;
}

void key_add_other(Buffer *key, Value value, KeyOrder order);

static inline void key_add(Buffer *key, Value value, KeyOrder order) {
    if (type_is_word(value.type) && !value_is_null(value))
        key_add_integer(key, value.type,
                        type_is_real(value.type) ? key_real_bits(value) : value.integer,
                        order == KEY_DESCENDING);
    else
        key_add_other(key, value, order);
}

/* Breaks ties by input order. One thread reads a whole split, so `row` need only grow within it. */
static inline void key_add_arrival(Buffer *key, uint64_t split, uint64_t row) {
    key_add(key, value_long((int64_t)split), KEY_ASCENDING);
    key_add(key, value_long((int64_t)row), KEY_ASCENDING);
}

/* The first eight bytes as a number, with zeros past the end. */
static inline uint64_t key_prefix(Text key) {
    if (key.length >= 8)
        return __builtin_bswap64(load_u64(key.bytes));
    if (key.length >= 4) /* Two loads that overlap. */
        return (uint64_t)__builtin_bswap32(load_u32(key.bytes)) << 32 |
               (uint64_t)__builtin_bswap32(load_u32(text_end(key) - 4)) << (64 - 8 * key.length);
    uint64_t prefix = 0;
    for (size_t i = 0; i < key.length; i++)
        prefix |= (uint64_t)(uint8_t)key.bytes[i] << (56 - 8 * i);
    return prefix;
}

static inline int key_compare(Text a, Text b) {
    int order = memcmp(a.bytes, b.bytes, size_min(a.length, b.length));
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

/* HiveQL orders text by its bytes. A process speaks one language, and sets this before any key is
 * made. */
extern bool key_text_is_in_byte_order;

/* Pig orders text by UTF-16 units, which puts the code points from U+10000 before those from
 * U+E000. This renumbers the first bytes of those characters to match. */
static inline uint8_t key_text_byte(Type type, uint8_t byte) {
    if (byte < 0xEE || byte > 0xF4 || type != TYPE_CHARARRAY || key_text_is_in_byte_order)
        return byte;
    return (uint8_t)(byte >= 0xF0 ? byte - 2 : byte + 5);
}
