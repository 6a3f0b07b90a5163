/* A value is a byte with its type and flags, its BSON type if it has one, then: nothing for null; 4
 * bytes for a boolean or int; 8 for a long or real; 12 for a datetime; and for the rest a length
 * followed by that many bytes or items. */
#include "data/packed.h"

#include "base/bytes.h"

enum { TYPE_BITS = 0x0F, IS_ENCODED = 0x10, HAS_BSON_TYPE = 0x20, LONG_LENGTH = 0xFF };
enum { HEADER_MAX = 3 + 12 };

static char *write_length(char *at, uint32_t length) {
    *at++ = (char)(length < LONG_LENGTH ? length : LONG_LENGTH);
    store_u32(at, length);
    return length < LONG_LENGTH ? at : at + 4;
}

static uint32_t read_length(const char **at) {
    uint32_t length = (uint8_t) * (*at)++;
    if (length < LONG_LENGTH)
        return length;
    *at += 4;
    return load_u32(*at - 4);
}

static size_t word_size(Type type) {
    return type == TYPE_NULL ? 0 : type <= TYPE_INT ? 4 : type == TYPE_DATETIME ? 12 : 8;
}

void packed_add(Buffer *out, Value value) {
    char *at = buffer_reserve(out, HEADER_MAX);
    *at++ = (char)(value.type | (value.is_encoded ? IS_ENCODED : 0) |
                   (value.bson_type ? HAS_BSON_TYPE : 0));
    if (value.bson_type) {
        *at++ = (char)value.bson_type;
        *at++ = (char)value.bson_subtype;
    }
    if (type_is_word(value.type)) {
        store_u64(at, (uint64_t)value.integer);
        store_u32(at + 8, (uint32_t)value.zone);
        out->length = (size_t)(at - out->bytes) + word_size(value.type);
        return;
    }
    out->length = (size_t)(write_length(at, value.length) - out->bytes);
    if (!type_is_nested(value.type) || value.is_encoded)
        buffer_add_text(out, value_text(value));
    else
        for (size_t i = 0; i < value.length; i++)
            packed_add(out, value.items_[i]);
}

Value packed_read(const char **at, Arena *arena) {
    uint8_t tag = (uint8_t) * (*at)++;
    Value value = {.type = tag & TYPE_BITS, .is_encoded = tag & IS_ENCODED};
    if (tag & HAS_BSON_TYPE) {
        value.bson_type = (uint8_t) * (*at)++;
        value.bson_subtype = (uint8_t) * (*at)++;
    }
    if (type_is_word(value.type)) {
        size_t size = word_size(value.type);
        if (size)
            value.integer = size == 4 ? (int32_t)load_u32(*at) : (int64_t)load_u64(*at);
        if (value.type == TYPE_DATETIME)
            value.zone = (Zone)load_u32(*at + 8);
        *at += size;
        return value;
    }
    value.length = read_length(at);
    if (!type_is_nested(value.type) || value.is_encoded) {
        value.bytes = *at;
        *at += value.length;
        return value;
    }
    Value *items = values_alloc(arena, value.length);
    for (size_t i = 0; i < value.length; i++)
        items[i] = packed_read(at, arena);
    value.items_ = items;
    return value;
}
