#include "data/value.h"

#include "base/bytes.h"
#include "base/map.h"
#include "data/bson.h"

/* Up to this many keys, comparing each pair is quicker than hashing. */
enum { SMALL_MAP = 16 };

const char *type_name(Type type) {
    static const char *const names[TYPE_COUNT] = {
        [TYPE_NULL] = "null",
        [TYPE_BOOLEAN] = "boolean",
        [TYPE_INT] = "int",
        [TYPE_LONG] = "long",
        [TYPE_FLOAT] = "float",
        [TYPE_DOUBLE] = "double",
        [TYPE_BIGINTEGER] = "biginteger",
        [TYPE_BIGDECIMAL] = "bigdecimal",
        [TYPE_DATETIME] = "datetime",
        [TYPE_BYTEARRAY] = "bytearray",
        [TYPE_CHARARRAY] = "chararray",
        [TYPE_MAP] = "map",
        [TYPE_TUPLE] = "tuple",
        [TYPE_BAG] = "bag",
    };
    return names[type];
}

const Value *map_find_key(Items entries, Text key) {
    for (size_t i = 0; i < entries.count; i += 2)
        if (entries.at[i].length == key.length &&
            bytes_equal(entries.at[i].bytes, key.bytes, key.length))
            return &entries.at[i];
    return NULL;
}

/* Drops repeated keys in place, and returns how many items are left. */
static size_t keep_distinct_keys(Value *entries, size_t count, bool last_wins) {
    Arena scratch = {0};
    Map seen = {0};
    size_t kept = 0;
    for (size_t i = 0; i < 2 * count; i += 2) {
        Text key = value_text(entries[i]);
        Value *entry = count > SMALL_MAP ? map_get(&seen, key)
                                         : (Value *)map_find_key((Items){entries, kept}, key);
        if (entry && !last_wins)
            continue;
        if (!entry) {
            entry = &entries[kept];
            kept += 2;
            if (count > SMALL_MAP)
                map_put(&seen, key, entry, &scratch);
        }
        entry[0] = entries[i];
        entry[1] = entries[i + 1];
    }
    arena_free(&scratch);
    return kept;
}

Value value_map(Value *entries, size_t count) {
    return value_of_items(TYPE_MAP, entries, keep_distinct_keys(entries, count, true));
}

Items value_decode_items(Value value, Arena *arena) {
    bool is_map = value.type == TYPE_MAP;
    size_t count = bson_count_elements(value_text(value));
    BsonElement element;
    Value *items = values_alloc(arena, is_map ? 2 * count : count), *out = items;
    for (BsonWalk walk = bson_walk(value_text(value)); bson_next(&walk, &element);) {
        if (is_map)
            *out++ = value_chararray(utf8_valid_text(element.key, arena));
        *out++ = bson_member_value(value, &element, arena);
    }
    return (Items){items, is_map ? keep_distinct_keys(items, count, false) : count};
}

Value map_lookup(Value map, Text key, Arena *arena) {
    if (map.is_encoded) {
        BsonElement element;
        return bson_find(value_text(map), key, &element) ? bson_member_value(map, &element, arena)
                                                         : value_null();
    }
    const Value *entry = map_find_key(value_items(map, arena), key);
    return entry ? entry[1] : value_null();
}

Value value_copy_contents(Value value, Arena *arena) {
    if (!type_is_nested(value.type) || value.is_encoded) {
        value.bytes = arena_copy(arena, value.bytes, value.length);
        return value;
    }
    Value *items = values_alloc(arena, value.length);
    for (size_t i = 0; i < value.length; i++)
        items[i] = value_copy(value.items_[i], arena);
    value.items_ = items;
    return value;
}

Value value_copy_over(Value old, Value value, Arena *arena) {
    if (type_is_word(value.type))
        return value;
    if (old.type != value.type || old.is_encoded != value.is_encoded || old.length < value.length)
        return value_copy_contents(value, arena);
    if (!type_is_nested(value.type) || value.is_encoded) {
        bytes_copy((char *)old.bytes, value.bytes, value.length);
    } else {
        for (size_t i = 0; i < value.length; i++)
            ((Value *)old.items_)[i] = value_copy_over(old.items_[i], value.items_[i], arena);
    }
    value.bytes = old.bytes;
    return value;
}
