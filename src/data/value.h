/* value.h: the one representation of a Pig value.
 * Memory: a Value borrows its text and items. Whoever keeps one past its batch calls value_copy.
 * Types:  a field that the schema calls bytearray is untyped, and may hold a value of any type.
 *         Any other field holds its type or null.
 * Text:   a chararray is always valid UTF-8. Big numbers are kept as the text that Java prints. */
#pragma once

#include "base/arena.h"
#include "base/prefetch.h"
#include "data/zone.h"

#include <math.h>
#include <stdint.h>

/* Numbers widen in this order, and values of different types sort in it. */
typedef enum Type {
    TYPE_NULL,
    TYPE_BOOLEAN,
    TYPE_INT,
    TYPE_LONG,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_BIGINTEGER,
    TYPE_BIGDECIMAL,
    TYPE_DATETIME,
    TYPE_BYTEARRAY,
    TYPE_CHARARRAY,
    TYPE_MAP,
    TYPE_TUPLE,
    TYPE_BAG,
    TYPE_COUNT
} Type;

/* Deeper values are refused where they are read, and where a script builds them through untyped
 * fields. So code that walks one may recurse. */
enum { NESTING_MAX = 200, BUILT_NESTING_MAX = 1000 };

typedef struct Value {
    union {
        int64_t integer; /* boolean, int, long, and a datetime's milliseconds since 1970 */
        double real;     /* double, and a float widened */
        const char *bytes;
        const struct Value *items_; /* Read these with value_items. */
    };
    union {
        uint32_t length; /* Of bytes or items. */
        Zone zone;
    };
    union {
        struct {
            uint8_t type;
            bool is_encoded;      /* A map or tuple that is still BSON, in `bytes`. */
            uint8_t bson_type;    /* What it was read as, if its type is not written as that. */
            uint8_t bson_subtype; /* Of binary data. */
        };
        /* Constructors set the four at once: GCC would assemble them in memory, and stall. */
        uint32_t tag_;
    };
} Value;

_Static_assert(sizeof(Value) == 16, "a Value is passed in two registers");

/* A tuple's fields, a bag's tuples, or a map's keys (chararrays, distinct) and values in turn. */
typedef struct Items {
    const Value *at;
    size_t count;
} Items;

const char *type_name(Type type);

static inline bool type_is_number(Type type) {
    return type >= TYPE_INT && type <= TYPE_BIGDECIMAL;
}

static inline bool type_is_integer(Type type) {
    return type == TYPE_INT || type == TYPE_LONG;
}

static inline bool type_is_real(Type type) {
    return type == TYPE_FLOAT || type == TYPE_DOUBLE;
}

static inline bool type_is_big(Type type) {
    return type == TYPE_BIGINTEGER || type == TYPE_BIGDECIMAL;
}

static inline bool type_is_text(Type type) {
    return type == TYPE_BYTEARRAY || type == TYPE_CHARARRAY;
}

static inline bool type_is_nested(Type type) {
    return type >= TYPE_MAP;
}

/* Whether all of a value is in `integer` or `real`. */
static inline bool type_is_word(Type type) {
    return type <= TYPE_DOUBLE || type == TYPE_DATETIME;
}

static inline Value value_null(void) {
    return (Value){.type = TYPE_NULL};
}

static inline Value value_boolean(bool truth) {
    return (Value){.type = TYPE_BOOLEAN, .integer = truth};
}

static inline Value value_int(int32_t number) {
    return (Value){.type = TYPE_INT, .integer = number};
}

static inline Value value_long(int64_t number) {
    return (Value){.type = TYPE_LONG, .integer = number};
}

/* There is one NaN, so that reals are equal exactly when their bits are, as in Pig. */
static inline Value value_double(double number) {
    return (Value){.type = TYPE_DOUBLE, .real = isnan(number) ? NAN : number};
}

static inline Value value_float(float number) {
    return (Value){.type = TYPE_FLOAT, .real = isnan(number) ? NAN : number};
}

static inline Value value_datetime(int64_t instant, Zone zone) {
    return (Value){.type = TYPE_DATETIME, .integer = instant, .zone = zone};
}

static inline Value value_of_text(Type type, Text text) {
    return (Value){.tag_ = type, .bytes = text.bytes, .length = (uint32_t)text.length};
}

/* For hot loops. Compilers build a Value that has several sources a byte at a time on the stack,
 * and the wide load that then copies it has to wait for those stores. */
static inline void value_store(Value *out, Type type, uint64_t payload, uint32_t length) {
    _Static_assert(offsetof(Value, length) == 8 && offsetof(Value, type) == 12, "two words");
    uint64_t rest = (uint64_t)type << 32 | length;
    memcpy(out, &payload, sizeof payload);
    memcpy((char *)out + sizeof payload, &rest, sizeof rest);
}

static inline Value value_chararray(Text text) {
    return value_of_text(TYPE_CHARARRAY, text);
}

static inline Value value_bytearray(Text bytes) {
    return value_of_text(TYPE_BYTEARRAY, bytes);
}

static inline Value value_of_items(Type type, const Value *items, size_t count) {
    return (Value){.tag_ = type, .items_ = items, .length = (uint32_t)count};
}

static inline Value value_tuple(const Value *fields, size_t count) {
    return value_of_items(TYPE_TUPLE, fields, count);
}

static inline Value value_bag(const Value *tuples, size_t count) {
    return value_of_items(TYPE_BAG, tuples, count);
}

/* From `count` keys, each followed by its value. Of equal keys the last wins. */
Value value_map(Value *entries, size_t count);

static inline bool value_is_null(Value value) {
    return value.type == TYPE_NULL;
}

static inline bool value_is_true(Value value) {
    return value.type == TYPE_BOOLEAN && value.integer;
}

static inline Text value_text(Value value) {
    return (Text){value.bytes, value.length};
}

/* Uninitialised. */
static inline Value *values_alloc(Arena *arena, size_t count) {
    return arena_alloc(arena, count * sizeof(Value));
}

Items value_decode_items(Value value, Arena *arena);

/* The contents of a map, tuple or bag; nothing for a null. `arena` is used if it is encoded. */
static inline Items value_items(Value value, Arena *arena) {
    return value.is_encoded ? value_decode_items(value, arena)
                            : (Items){value.items_, value.length};
}

/* Null past the end of the tuple, or if the tuple is null. */
static inline Value tuple_field(Value tuple, size_t index, Arena *arena) {
    Items fields = value_items(tuple, arena);
    return index < fields.count ? fields.at[index] : value_null();
}

/* The key among a map's items, or NULL. Its value follows it. */
const Value *map_find_key(Items entries, Text key);

/* Null if the key is absent, or if the map is null. */
Value map_lookup(Value map, Text key, Arena *arena);

/* Asks for the start of what a value points to. */
static inline void value_prefetch(Value value) {
    if (type_is_word(value.type))
        return;
    size_t size = value.length * (type_is_nested(value.type) ? sizeof(Value) : 1);
    for (size_t offset = 0; offset < size_min(size, 3 * CACHE_LINE) + CACHE_LINE / 2;
         offset += CACHE_LINE)
        prefetch(value.bytes + offset);
}

Value value_copy_contents(Value value, Arena *arena);

/* An equal value that borrows only from `arena`. */
static inline Value value_copy(Value value, Arena *arena) {
    return type_is_word(value.type) ? value : value_copy_contents(value, arena);
}

/* The same, in the memory of `old` as far as it fits. That is an earlier copy, no longer needed. */
Value value_copy_over(Value old, Value value, Arena *arena);
