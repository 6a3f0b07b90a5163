/* Reads the columns of BinStorage's chunks. */
#include "base/utf8.h"
#include "data/bignum.h"
#include "data/calendar.h"
#include "io/format/bin/bin_storage.h"

const Type bin_types[BIN_MIXED] = {
    [BIN_NULL] = TYPE_NULL,
    [BIN_BOOLEAN] = TYPE_BOOLEAN,
    [BIN_INT] = TYPE_INT,
    [BIN_LONG] = TYPE_LONG,
    [BIN_FLOAT] = TYPE_FLOAT,
    [BIN_DOUBLE] = TYPE_DOUBLE,
    [BIN_BIGINTEGER] = TYPE_BIGINTEGER,
    [BIN_BIGDECIMAL] = TYPE_BIGDECIMAL,
    [BIN_DATETIME] = TYPE_DATETIME,
    [BIN_BYTEARRAY] = TYPE_BYTEARRAY,
    [BIN_CHARARRAY] = TYPE_CHARARRAY,
    [BIN_MAP] = TYPE_MAP,
    [BIN_TUPLE] = TYPE_TUPLE,
    [BIN_BAG] = TYPE_BAG,
};

static Value refuse(Wire *wire) {
    wire_fail(wire);
    return value_null();
}

/* UTC if it has no name, or one that this machine lacks. */
static Zone take_named_zone(Wire *wire) {
    Text name = wire_take_text(wire);
    Zone zone;
    return name.length && zone_find(name, &zone) ? zone : ZONE_UTC;
}

/* A zone whose rules have changed gives way to the stored offset. */
static inline Value datetime_of(Wire *wire, int64_t instant, int64_t offset, Zone zone) {
    if (offset < -DAY_MS || offset > DAY_MS)
        return refuse(wire);
    return value_datetime(instant, zone_offset(zone, instant) == offset ? zone : (Zone)offset);
}

static Value take_datetime(Wire *wire) {
    int64_t instant = wire_take_long(wire), offset = wire_take_long(wire);
    return datetime_of(wire, instant, offset, take_named_zone(wire));
}

static Value take_value(Wire *wire, int depth, Arena *arena);

static Value take_items(Wire *wire, Type type, int depth, Arena *arena) {
    size_t count = wire_take_count(wire);
    Value *items = values_alloc(arena, count);
    bool is_sound = depth <= NESTING_MAX && (type != TYPE_MAP || count % 2 == 0);
    for (size_t i = 0; is_sound && i < count; i++) {
        items[i] = take_value(wire, depth, arena);
        is_sound = type == TYPE_BAG
                       ? items[i].type == TYPE_TUPLE || value_is_null(items[i])
                       : type == TYPE_TUPLE || i % 2 || items[i].type == TYPE_CHARARRAY;
    }
    if (!is_sound)
        return refuse(wire);
    return type == TYPE_MAP ? value_map(items, count / 2) : value_of_items(type, items, count);
}

static Value take_from_bson(Wire *wire, int depth, Arena *arena) {
    uint8_t type = wire_take_byte(wire), subtype = wire_take_byte(wire);
    if (!wire_left(wire) || *wire->at == BIN_FROM_BSON)
        return refuse(wire);
    Value value = take_value(wire, depth, arena);
    value.bson_type = type;
    value.bson_subtype = subtype;
    return value;
}

static Value take_value(Wire *wire, int depth, Arena *arena) {
    uint8_t tag = wire_take_byte(wire);
    float narrow;
    double wide;
    Text text;
    Value big;
    switch (tag) {
    case BIN_NULL:
        return value_null();
    case BIN_BOOLEAN:
        return value_boolean(wire_take_long(wire));
    case BIN_INT:
        return value_int(wire_take_int(wire));
    case BIN_LONG:
        return value_long(wire_take_long(wire));
    case BIN_FLOAT:
        wire_take_into(wire, &narrow, sizeof narrow);
        return value_float(narrow);
    case BIN_DOUBLE:
        wire_take_into(wire, &wide, sizeof wide);
        return value_double(wide);
    case BIN_BIGINTEGER:
    case BIN_BIGDECIMAL:
        return bignum_parse(wire_take_text(wire), bin_types[tag], arena, &big) ? big : refuse(wire);
    case BIN_DATETIME:
        return take_datetime(wire);
    case BIN_BYTEARRAY:
        return value_bytearray(wire_take_text(wire));
    case BIN_CHARARRAY:
        return utf8_is_valid(text = wire_take_text(wire)) ? value_chararray(text) : refuse(wire);
    case BIN_MAP:
    case BIN_TUPLE:
    case BIN_BAG:
        return take_items(wire, bin_types[tag], depth + 1, arena);
    case BIN_FROM_BSON:
        return take_from_bson(wire, depth, arena);
    default:
        return refuse(wire);
    }
}

void bin_take_numbers(Wire *wire, size_t count, int64_t *numbers) {
    uint64_t least = (uint64_t)wire_take_long(wire);
    size_t size = wire_take_byte(wire);
    const char *at = wire_take(wire, size <= sizeof(uint64_t) ? count * size : UINT64_MAX).bytes;
    size = wire->is_damaged ? 0 : size;
    uint64_t mask = size ? UINT64_MAX >> (64 - 8 * size) : 0;
    for (size_t i = 0; i < count; i++, at += size)
        numbers[i] = (int64_t)(least + (load_u64(at) & mask));
}

/* Each is UTF-8 if all of them together are, and none starts inside a character. */
__attribute__((always_inline)) static inline void
take_texts(Wire *wire, Type type, const int64_t *lengths, size_t count, Value *values) {
    Text all = text_between(wire->at, wire->end);
    Wire texts = *wire; /* A copy can stay in registers. */
    bool splits_character = false;
    for (size_t i = 0; i < count; i++) {
        splits_character |= (wire_left(&texts) > 0) & ((*texts.at & 0xC0) == 0x80);
        values[i] = value_of_text(type, wire_take(&texts, (uint64_t)lengths[i]));
    }
    *wire = texts;
    if (type == TYPE_CHARARRAY && (splits_character || !utf8_is_valid(all)))
        wire_fail(wire);
}

static void take_datetimes(Wire *wire, const int64_t *instants, size_t count, Value *values) {
    int64_t offsets[BIN_ROWS_MAX];
    bin_take_numbers(wire, count, offsets);
    Zone zone = take_named_zone(wire);
    for (size_t i = 0; i < count; i++)
        values[i] = datetime_of(wire, instants[i], offsets[i], zone);
}

static void take_uniform(Wire *wire, uint8_t tag, size_t count, Value *values) {
    int64_t numbers[BIN_ROWS_MAX];
    bin_take_numbers(wire, count, numbers);
    switch (tag) {
    case BIN_INT:
        for (size_t i = 0; i < count; i++)
            values[i] = value_int((int32_t)numbers[i]);
        break;
    case BIN_LONG:
        for (size_t i = 0; i < count; i++)
            values[i] = value_long(numbers[i]);
        break;
    case BIN_DOUBLE:
        for (size_t i = 0; i < count; i++)
            values[i] = value_double((Value){.integer = numbers[i]}.real);
        break;
    case BIN_DATETIME:
        take_datetimes(wire, numbers, count, values);
        break;
    case BIN_BYTEARRAY:
        take_texts(wire, TYPE_BYTEARRAY, numbers, count, values);
        break;
    case BIN_CHARARRAY:
        take_texts(wire, TYPE_CHARARRAY, numbers, count, values);
        break;
    default:
        wire_fail(wire);
    }
}

void bin_take_column(Wire *wire, size_t count, Value *values, Arena *arena) {
    uint8_t tag = wire_take_byte(wire);
    if (tag == BIN_MIXED) {
        for (size_t i = 0; i < count; i++)
            values[i] = take_value(wire, 0, arena);
    } else {
        int64_t nulls[BIN_ROWS_MAX];
        bool has_nulls = wire_take_byte(wire);
        if (has_nulls)
            bin_take_numbers(wire, count, nulls);
        take_uniform(wire, tag, count, values);
        for (size_t i = 0; has_nulls && i < count; i++)
            if (nulls[i])
                values[i] = value_null();
    }
    if (wire_left(wire))
        wire_fail(wire);
}
