/* BSON's elements as untyped Pig values. */
#include "data/bson.h"

#include <pthread.h>
#include <stdlib.h>

/* By dialect. An entry never changes once a value can refer to it. */
static Zone dialect_zones[UINT8_MAX + 1];

void bson_swap_legacy_uuid(char uuid[BSON_UUID_SIZE]) {
    store_u64(uuid, __builtin_bswap64(load_u64(uuid)));
    store_u64(uuid + 8, __builtin_bswap64(load_u64(uuid + 8)));
}

static Value uuid_value(Text bytes, uint8_t subtype, Arena *arena) {
    static const size_t group_sizes[] = {4, 2, 2, 2, 6};
    char uuid[BSON_UUID_SIZE];
    memcpy(uuid, bytes.bytes, sizeof uuid);
    if (subtype == BSON_SUBTYPE_UUID_DEPRECATED)
        bson_swap_legacy_uuid(uuid);
    Buffer text = {0};
    for (size_t group = 0, at = 0; group < COUNT_OF(group_sizes); at += group_sizes[group++]) {
        buffer_add(&text, group ? "-" : "");
        buffer_add_hex(&text, (Text){uuid + at, group_sizes[group]});
    }
    return value_chararray(text_of(buffer_finish(&text, arena)));
}

static Value binary_value(Text encoded, Arena *arena) {
    uint8_t subtype = (uint8_t)encoded.bytes[4];
    Text bytes = text_from(encoded, 5);
    bool is_uuid = bytes.length == BSON_UUID_SIZE &&
                   (subtype == BSON_SUBTYPE_UUID || subtype == BSON_SUBTYPE_UUID_DEPRECATED);
    Value value = is_uuid ? uuid_value(bytes, subtype, arena) : value_bytearray(bytes);
    value.bson_subtype = subtype;
    return value;
}

static Value object_id_value(Text bytes, Arena *arena) {
    bson_oid_t id;
    bson_oid_init_from_data(&id, (const uint8_t *)bytes.bytes);
    char *hex = arena_alloc(arena, 2 * BSON_OID_SIZE + 1);
    bson_oid_to_string(&id, hex);
    return value_chararray((Text){hex, 2 * (size_t)BSON_OID_SIZE});
}

static Value decimal_value(Text bytes, Arena *arena) {
    bson_decimal128_t decimal = {.low = load_u64(bytes.bytes), .high = load_u64(bytes.bytes + 8)};
    char text[BSON_DECIMAL128_STRING];
    bson_decimal128_to_string(&decimal, text);
    if (is_letter(text[strlen(text) - 1])) /* NaN or an infinity, which no bigdecimal holds. */
        return value_double(strtod(text, NULL));
    return value_of_text(TYPE_BIGDECIMAL, text_of(arena_string(arena, text_of(text))));
}

static Value regex_value(Text encoded, Arena *arena) {
    const char *flags = encoded.bytes + strlen(encoded.bytes) + 1;
    Text text = text_of(arena_printf(arena, "/%s/%s", encoded.bytes, flags));
    return value_chararray(utf8_valid_text(text, arena));
}

static Value stand_in(const BsonElement *element, Arena *arena) {
    switch (element->type) {
    case BSON_TYPE_OID:
        return object_id_value(element->value, arena);
    case BSON_TYPE_BINARY:
        return binary_value(element->value, arena);
    case BSON_TYPE_DECIMAL128:
        return decimal_value(element->value, arena);
    case BSON_TYPE_TIMESTAMP:
        return value_long((int64_t)load_u64(element->value.bytes));
    case BSON_TYPE_REGEX:
        return regex_value(element->value, arena);
    case BSON_TYPE_CODE:
    case BSON_TYPE_SYMBOL:
        return value_chararray(utf8_valid_text(bson_string(element->value), arena));
    case BSON_TYPE_MINKEY:
        return value_chararray(text_of("MinKey"));
    case BSON_TYPE_MAXKEY:
        return value_chararray(text_of("MaxKey"));
    case BSON_TYPE_UNDEFINED:
        return value_null();
    default:
        return value_bytearray(element->value);
    }
}

Value bson_rare_element_value(const BsonElement *element, Arena *arena) {
    switch (element->type) {
    case BSON_TYPE_NULL:
        return value_null();
    case BSON_TYPE_BOOL:
        return value_boolean(element->value.bytes[0] != 0);
    case BSON_TYPE_DOCUMENT:
        return bson_encoded(TYPE_MAP, element->value);
    case BSON_TYPE_ARRAY:
        return bson_encoded(TYPE_TUPLE, element->value);
    default: {
        Value value = stand_in(element, arena);
        value.bson_type = element->type;
        return value;
    }
    }
}

bool bson_native_dialect(Zone zone, BsonDialect *dialect) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static size_t count = BSON_FIRST_NATIVE;
    pthread_mutex_lock(&lock);
    size_t found = BSON_FIRST_NATIVE;
    while (found < count && dialect_zones[found] != zone)
        found++;
    if (found == count && count < COUNT_OF(dialect_zones))
        dialect_zones[count++] = zone;
    pthread_mutex_unlock(&lock);
    *dialect = (BsonDialect)found;
    return found < COUNT_OF(dialect_zones);
}

static Value bag_of_array(Text array, BsonDialect dialect, Arena *arena) {
    size_t count = bson_count_elements(array), i = 0;
    Value *tuples = values_alloc(arena, 2 * count), *fields = tuples + count;
    BsonElement element;
    for (BsonWalk walk = bson_walk(array); bson_next(&walk, &element); i++) {
        fields[i] = bson_dialect_value(&element, dialect, arena);
        tuples[i] = bson_wrapper(&fields[i]);
    }
    Value bag = value_bag(tuples, count);
    bag.bson_type = BSON_TYPE_ARRAY;
    return bag;
}

Value bson_dialect_value(const BsonElement *element, BsonDialect dialect, Arena *arena) {
    if (element->type == BSON_TYPE_DOCUMENT)
        return bson_encoded_in(dialect, TYPE_MAP, element->value);
    if (element->type == BSON_TYPE_ARRAY && dialect != BSON_CONNECTOR)
        return bag_of_array(element->value, dialect, arena);
    if (element->type == BSON_TYPE_DATE_TIME && dialect >= BSON_FIRST_NATIVE)
        return value_datetime((int64_t)load_u64(element->value.bytes), dialect_zones[dialect]);
    return bson_element_value(element, arena);
}
