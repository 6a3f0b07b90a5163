/* wire.h: the integers and runs of bytes that Avro, BinStorage and what mpig's processes
 * tell each other are made of.
 * An integer is zigzag-coded, in groups of 7 bits from the lowest. Reading checks every length.
 * After damage it gives zeros and empty runs, so a caller may look once, when it has finished. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

enum { WIRE_LONG_MAX = 10 };

typedef struct Wire {
    const char *at, *end;
    bool is_damaged;
} Wire;

static inline Wire wire_of(Text bytes) {
    return (Wire){bytes.bytes, text_end(bytes)};
}

static inline size_t wire_left(const Wire *wire) {
    return (size_t)(wire->end - wire->at);
}

static inline void wire_fail(Wire *wire) {
    wire->at = wire->end;
    wire->is_damaged = true;
}

static inline int64_t wire_unzigzag(uint64_t bits) {
    return (int64_t)(bits >> 1 ^ -(bits & 1));
}

static inline int64_t wire_take_long(Wire *wire) {
    const char *at = wire->at;
    uint64_t bits = 0;
    if (at < wire->end && !(*at & 0x80)) {
        wire->at = at + 1;
        return wire_unzigzag((uint8_t)*at);
    }
    for (size_t i = 0, most = size_min(wire_left(wire), WIRE_LONG_MAX); i < most; i++) {
        bits |= (uint64_t)(at[i] & 0x7F) << 7 * i;
        if (!(at[i] & 0x80)) {
            wire->at = at + i + 1;
            return wire_unzigzag(bits);
        }
    }
    wire_fail(wire);
    return 0;
}

static inline int32_t wire_take_int(Wire *wire) {
    int64_t number = wire_take_long(wire);
    if (number != (int32_t)number)
        wire_fail(wire);
    return (int32_t)number;
}

static inline Text wire_take(Wire *wire, uint64_t length) {
    if (length > wire_left(wire)) {
        wire_fail(wire);
        length = 0;
    }
    wire->at += length;
    return (Text){wire->at - length, length};
}

/* A length, and then that many bytes. */
static inline Text wire_take_text(Wire *wire) {
    return wire_take(wire, (uint64_t)wire_take_long(wire));
}

/* For something of a fixed size. */
static inline void wire_take_into(Wire *wire, void *out, size_t size) {
    Text bytes = wire_take(wire, size);
    if (bytes.length)
        memcpy(out, bytes.bytes, size);
    else
        memset(out, 0, size);
}

static inline uint8_t wire_take_byte(Wire *wire) {
    uint8_t byte;
    wire_take_into(wire, &byte, 1);
    return byte;
}

/* Of things that each take a byte at least. */
static inline size_t wire_take_count(Wire *wire) {
    uint64_t count = (uint64_t)wire_take_long(wire);
    if (count <= wire_left(wire))
        return count;
    wire_fail(wire);
    return 0;
}

static inline void wire_add_long(Buffer *out, int64_t number) {
    char *at = buffer_reserve(out, WIRE_LONG_MAX);
    uint64_t bits = (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
    for (; bits >= 0x80; bits >>= 7)
        *at++ = (char)(bits | 0x80);
    *at++ = (char)bits;
    out->length = (size_t)(at - out->bytes);
}

static inline void wire_add_size(Buffer *out, uint64_t size) {
    wire_add_long(out, (int64_t)size);
}

static inline uint64_t wire_take_size(Wire *wire) {
    return (uint64_t)wire_take_long(wire);
}

static inline void wire_add_text(Buffer *out, Text text) {
    wire_add_long(out, (int64_t)text.length);
    buffer_add_text(out, text);
}

/* These two keep NULL apart from "". */
static inline void wire_add_string(Buffer *out, const char *string) {
    if (string)
        wire_add_text(out, text_of(string));
    else
        wire_add_long(out, -1);
}

static inline const char *wire_take_string(Wire *wire, Arena *arena) {
    int64_t length = wire_take_long(wire);
    return length == -1 ? NULL : arena_string(arena, wire_take(wire, (uint64_t)length));
}
