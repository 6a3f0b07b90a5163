/* packed.h: values as compact bytes with no addresses, for operators that keep rows.
 * A packed row is its values one after another. Nothing is lost: not a datetime's zone, nor the
 * BSON type that a value was read as. Zones are numbered by this process, so the bytes are too.
 * A value starts with a tag, which holds its type and a count. Integers and reals follow in that
 * many bytes, as does short text. These common forms are handled here, and the rest in packed.c. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "data/value.h"

/* Whoever keeps packed bytes makes sure that this many after them can be read. */
enum { PACKED_PADDING = 8 };

/* Text no longer than this is not worth pointing to. */
enum { PACKED_POINTER_SIZE = 12 };

enum { PACKED_TYPE_BITS = 4, PACKED_TYPE_MASK = 15, PACKED_COUNT_FOLLOWS = 15 };

void packed_add_other(Buffer *out, Value value);
void packed_add_pointer(Buffer *out, Value text, size_t earlier);
Value packed_read_other(const char **at, Arena *arena);

static inline char packed_tag(Type type, size_t count) {
    return (char)(type | count << PACKED_TYPE_BITS);
}

__attribute__((always_inline)) static inline void packed_add(Buffer *out, Value value) {
    bool is_plain = !value.bson_type;
    if (is_plain && value.type <= TYPE_DOUBLE) {
        size_t count = (size_t)(71 - __builtin_clrsbll(value.integer)) / 8;
        char *at = buffer_reserve(out, 1 + sizeof value.integer);
        *at = packed_tag(value.type, count);
        store_u64(at + 1, (uint64_t)value.integer);
        out->length += 1 + count;
    } else if (is_plain && type_is_text(value.type) && value.length < PACKED_COUNT_FOLLOWS) {
        char *at = buffer_reserve(out, 1 + SHORT_BYTES_MAX);
        *at = packed_tag(value.type, value.length);
        store_short(at + 1, short_bytes(value.bytes, value.length));
        out->length += 1 + value.length;
    } else {
        packed_add_other(out, value);
    }
}

/* The same, but long text that also stands at the offset `earlier` of `out` is only pointed to, so
 * the two must stay together. At least as many bytes as the text has must follow that offset. */
static inline void packed_add_again(Buffer *out, Value value, size_t earlier) {
    if (type_is_text(value.type) && value.length > PACKED_POINTER_SIZE && !value.bson_type &&
        bytes_equal(out->bytes + earlier, value.bytes, value.length))
        packed_add_pointer(out, value, earlier);
    else
        packed_add(out, value);
}

/* Reads what packed_add wrote at `*at`, and moves past it. Text is borrowed from there. */
__attribute__((always_inline)) static inline Value packed_read(const char **at, Arena *arena) {
    const char *bytes = *at + 1;
    Type type = (uint8_t)bytes[-1] & PACKED_TYPE_MASK;
    size_t count = (uint8_t)bytes[-1] >> PACKED_TYPE_BITS;
    if (type <= TYPE_DOUBLE) {
        size_t unused = 64 - 8 * count;
        *at = bytes + count;
        return (Value){.tag_ = type, .integer = (int64_t)(load_u64(bytes) << unused) >> unused};
    }
    if (!type_is_text(type) || count == PACKED_COUNT_FOLLOWS)
        return packed_read_other(at, arena);
    *at = bytes + count;
    return value_of_text(type, (Text){bytes, count});
}

/* Reads the next value of each of `count` rows, into every `stride`th place of `out`. That is
 * quicker than a row at a time, where each value must wait to learn where it starts. */
void packed_read_column(const char **rows, size_t count, Value *out, size_t stride, Arena *arena);
