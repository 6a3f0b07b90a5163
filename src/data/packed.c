/* A large count is a packed integer after the tag. A datetime is two packed integers, and nested
 * values count their items. A value that came from BSON has a tag of its own and two bytes first.
 * Text that stands earlier has a tag of its own too, then how far back it is, and its length. */
#include "data/packed.h"

enum { FROM_BSON = PACKED_TYPE_MASK, POINTER = FROM_BSON - 1 };
_Static_assert((int)TYPE_COUNT <= POINTER, "a tag holds every type");

static void add_tag(Buffer *out, Type type, size_t count) {
    buffer_add_char(out, packed_tag(type, size_min(count, PACKED_COUNT_FOLLOWS)));
    if (count >= PACKED_COUNT_FOLLOWS)
        packed_add(out, value_long((int64_t)count));
}

void packed_add_other(Buffer *out, Value value) {
    if (value.bson_type || value.is_encoded) {
        add_tag(out, (Type)FROM_BSON, value.is_encoded ? value.type : 0);
        buffer_add_char(out, (char)value.bson_type);
        buffer_add_char(out, (char)value.bson_subtype);
        value.bson_type = 0;
        packed_add(out, value.is_encoded ? value_bytearray(value_text(value)) : value);
    } else if (value.type == TYPE_DATETIME) {
        add_tag(out, TYPE_DATETIME, 0);
        packed_add(out, value_long(value.integer));
        packed_add(out, value_long(value.zone));
    } else if (type_is_nested(value.type)) {
        add_tag(out, value.type, value.length);
        for (size_t i = 0; i < value.length; i++)
            packed_add(out, value.items_[i]);
    } else {
        add_tag(out, value.type, value.length);
        buffer_add_text(out, value_text(value));
    }
}

void packed_add_pointer(Buffer *out, Value text, size_t earlier) {
    add_tag(out, (Type)POINTER, text.type);
    packed_add(out, value_long((int64_t)(out->length - earlier)));
    packed_add(out, value_long(text.length));
}

Value packed_read_other(const char **at, Arena *arena) {
    uint8_t tag = (uint8_t) * (*at)++;
    Type type = tag & PACKED_TYPE_MASK;
    size_t count = tag >> PACKED_TYPE_BITS;
    if (count == PACKED_COUNT_FOLLOWS)
        count = (size_t)packed_read(at, arena).integer;
    if ((int)type == POINTER) {
        const char *bytes = *at;
        bytes -= packed_read(at, arena).integer;
        return value_of_text((Type)count, (Text){bytes, (size_t)packed_read(at, arena).integer});
    }
    if ((int)type == FROM_BSON) {
        const char *kept = *at;
        *at += 2;
        Value value = packed_read(at, arena);
        value.type = count ? (uint8_t)count : value.type;
        value.is_encoded = count;
        value.bson_type = (uint8_t)kept[0];
        value.bson_subtype = (uint8_t)kept[1];
        return value;
    }
    if (type == TYPE_DATETIME) {
        int64_t instant = packed_read(at, arena).integer;
        return value_datetime(instant, (Zone)packed_read(at, arena).integer);
    }
    if (!type_is_nested(type)) {
        *at += count;
        return value_of_text(type, (Text){*at - count, count});
    }
    Value *items = values_alloc(arena, count);
    for (size_t i = 0; i < count; i++)
        items[i] = packed_read(at, arena);
    return value_of_items(type, items, count);
}

void packed_read_column(const char **rows, size_t count, Value *out, size_t stride, Arena *arena) {
    for (size_t row = 0; row < count; row++)
        out[row * stride] = packed_read(&rows[row], arena);
}
