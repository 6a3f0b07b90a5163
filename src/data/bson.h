/* bson.h: walks BSON that nobody has checked, and gives its elements as untyped Pig values.
 * libbson's iterator cannot tell the end of a document from damage, and its validator overflows the
 * stack on deep nesting. This walker checks every length that it follows. */
#pragma once

#include "base/bytes.h"
#include "base/utf8.h"
#include "data/value.h"

#include <bson/bson.h>

enum { BSON_EMPTY_SIZE = 5, BSON_OID_SIZE = 12, BSON_UUID_SIZE = 16 };

typedef struct BsonElement {
    uint8_t type; /* A bson_type_t. */
    Text key;
    Text value; /* With any length prefix and terminator. */
} BsonElement;

typedef struct BsonWalk {
    const char *at;
    const char *end; /* The document's closing NUL, which stops any search for a key's end. */
} BsonWalk;

/* The size of the document at the start of `bytes`, or 0 if there is no whole one. */
static inline size_t bson_document_size(Text bytes) {
    size_t size = bytes.length >= BSON_EMPTY_SIZE ? load_u32(bytes.bytes) : 0;
    return size >= BSON_EMPTY_SIZE && size <= bytes.length && !bytes.bytes[size - 1] ? size : 0;
}

/* `document` must have passed bson_document_size. */
static inline BsonWalk bson_walk(Text document) {
    return (BsonWalk){document.bytes + 4, text_end(document) - 1};
}

/* These give the size of the value at the start of `rest`, or SIZE_MAX if it is damaged. */
size_t bson_rare_value_size(uint8_t type, Text rest);

static inline size_t bson_string_size(Text rest) {
    size_t size = rest.length > 4 ? 4 + (size_t)load_u32(rest.bytes) : 0;
    return size > 4 && size <= rest.length && !rest.bytes[size - 1] ? size : SIZE_MAX;
}

static inline bool bson_is_nested(uint8_t type) {
    return type == BSON_TYPE_DOCUMENT || type == BSON_TYPE_ARRAY;
}

/* For a type that has no fixed size. */
static inline size_t bson_varying_size(uint8_t type, Text rest) {
    if (type == BSON_TYPE_UTF8)
        return bson_string_size(rest);
    size_t size = bson_is_nested(type) ? bson_document_size(rest) : 0;
    return size ? size : type == BSON_TYPE_NULL ? 0 : bson_rare_value_size(type, rest);
}

/* 0 if the size varies, or the type has no value. */
static inline uint8_t bson_fixed_size(uint8_t type) {
    static const uint8_t sizes[UINT8_MAX + 1] = {
        [BSON_TYPE_DOUBLE] = 8,    [BSON_TYPE_OID] = 12,        [BSON_TYPE_BOOL] = 1,
        [BSON_TYPE_DATE_TIME] = 8, [BSON_TYPE_INT32] = 4,       [BSON_TYPE_TIMESTAMP] = 8,
        [BSON_TYPE_INT64] = 8,     [BSON_TYPE_DECIMAL128] = 16,
    };
    return sizes[type];
}

static inline size_t bson_value_size(uint8_t type, Text rest) {
    return bson_fixed_size(type) ? bson_fixed_size(type) : bson_varying_size(type, rest);
}

static inline const char *bson_key_end(const char *key, const char *end) {
    for (; key + 8 <= end; key += 8) {
        uint64_t word = load_u64(key);
        uint64_t zeros = (word - 0x0101010101010101U) & ~word & 0x8080808080808080U;
        if (zeros)
            return key + __builtin_ctzll(zeros) / 8;
    }
    while (*key)
        key++;
    return key;
}

/* False at the end, and at damage, which bson_walk_ended tells apart. */
static inline bool bson_next(BsonWalk *walk, BsonElement *element) {
    if (walk->at >= walk->end)
        return false;
    const char *value = bson_key_end(walk->at + 1, walk->end) + 1;
    if (value > walk->end)
        return false;
    uint8_t type = (uint8_t)*walk->at;
    Text rest = text_between(value, walk->end);
    size_t size = bson_value_size(type, rest);
    if (size > rest.length)
        return false;
    *element = (BsonElement){type, text_between(walk->at + 1, value - 1), {value, size}};
    walk->at = value + size;
    return true;
}

static inline bool bson_walk_ended(const BsonWalk *walk) {
    return walk->at == walk->end;
}

size_t bson_count_elements(Text document);

/* Finds the first element with that key. */
bool bson_find(Text document, Text key, BsonElement *element);

/* Whether a whole document can be walked, within NESTING_MAX levels. Only such a document may
 * become an encoded Value. */
bool bson_is_sound(Text document);
bool bson_is_deeper_than(Text document, int depth);

static inline Value bson_encoded(Type type, Text document) {
    Value value = value_of_text(type, document);
    value.is_encoded = true;
    return value;
}

static inline Text bson_string(Text value) {
    return (Text){value.bytes + 4, value.length - 5};
}

Value bson_rare_element_value(const BsonElement *element, Arena *arena);

/* The element as the mongo-hadoop connector gives it to an untyped field: a date is a long, an
 * ObjectId is text, a document is a map and an array is a tuple. */
static inline Value bson_element_value(const BsonElement *element, Arena *arena) {
    const char *bytes = element->value.bytes;
    switch (element->type) {
    case BSON_TYPE_UTF8:
        return value_chararray(utf8_valid_text(bson_string(element->value), arena));
    case BSON_TYPE_INT32:
        return value_int((int32_t)load_u32(bytes));
    case BSON_TYPE_INT64:
        return value_long((int64_t)load_u64(bytes));
    case BSON_TYPE_DOUBLE:
        return value_double((Value){.integer = (int64_t)load_u64(bytes)}.real);
    case BSON_TYPE_DATE_TIME:
        return (Value){.type = TYPE_LONG,
                       .integer = (int64_t)load_u64(bytes),
                       .bson_type = BSON_TYPE_DATE_TIME};
    default:
        return bson_rare_element_value(element, arena);
    }
}

/* What untyped arrays and dates become. An encoded map or tuple keeps its dialect in
 * `bson_subtype`, so that whatever is found in it later is read in the same way. */
typedef uint8_t BsonDialect;

enum {
    BSON_CONNECTOR,           /* As bson_element_value gives them. */
    BSON_CONNECTOR_WITH_BAGS, /* An array is a bag, with a one-field tuple for each element. */
    BSON_FIRST_NATIVE,        /* From here on a date is also a datetime, each in one zone. */
};

/* False if the process has already used some 250 other zones. */
bool bson_native_dialect(Zone zone, BsonDialect *dialect);

static inline Value bson_encoded_in(BsonDialect dialect, Type type, Text document) {
    Value value = bson_encoded(type, document);
    value.bson_type = !dialect ? 0 : type == TYPE_MAP ? BSON_TYPE_DOCUMENT : BSON_TYPE_ARRAY;
    value.bson_subtype = dialect;
    return value;
}

Value bson_dialect_value(const BsonElement *element, BsonDialect dialect, Arena *arena);

/* An element of the encoded map or tuple `parent`. */
static inline Value bson_member_value(Value parent, const BsonElement *element, Arena *arena) {
    return parent.bson_subtype ? bson_dialect_value(element, parent.bson_subtype, arena)
                               : bson_element_value(element, arena);
}

/* A tuple that is there only because a bag holds nothing else. It is stored as its one field. */
static inline Value bson_wrapper(const Value *element) {
    Value tuple = value_tuple(element, 1);
    tuple.bson_type = BSON_TYPE_ARRAY;
    return tuple;
}

/* The field of such a tuple, and any other value itself. */
static inline const Value *bson_unwrapped(const Value *value) {
    bool is_wrapper =
        value->type == TYPE_TUPLE && value->bson_type == BSON_TYPE_ARRAY && !value->is_encoded;
    return is_wrapper ? value->items_ : value;
}

/* The Java driver wrote each half of a subtype 3 UUID backwards. This undoes and redoes that. */
void bson_swap_legacy_uuid(char uuid[BSON_UUID_SIZE]);
