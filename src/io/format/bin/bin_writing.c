/* Writes the columns of BinStorage's chunks. */
#include "io/format/bin/bin_storage.h"

#include <assert.h>

static const char tags[TYPE_COUNT] = {
    [TYPE_NULL] = BIN_NULL,
    [TYPE_BOOLEAN] = BIN_BOOLEAN,
    [TYPE_INT] = BIN_INT,
    [TYPE_LONG] = BIN_LONG,
    [TYPE_FLOAT] = BIN_FLOAT,
    [TYPE_DOUBLE] = BIN_DOUBLE,
    [TYPE_BIGINTEGER] = BIN_BIGINTEGER,
    [TYPE_BIGDECIMAL] = BIN_BIGDECIMAL,
    [TYPE_DATETIME] = BIN_DATETIME,
    [TYPE_BYTEARRAY] = BIN_BYTEARRAY,
    [TYPE_CHARARRAY] = BIN_CHARARRAY,
    [TYPE_MAP] = BIN_MAP,
    [TYPE_TUPLE] = BIN_TUPLE,
    [TYPE_BAG] = BIN_BAG,
};

typedef struct Writer {
    Buffer *out;
    Arena *arena;
    Buffer zone_name;
    bool is_too_deep;
} Writer;

char bin_tag_of(Type type) {
    return tags[type];
}

static void add_zone_name(Writer *writer, Zone zone) {
    writer->zone_name.length = 0;
    if (!zone_is_fixed(zone))
        zone_add_name(&writer->zone_name, zone);
    wire_add_text(writer->out, buffer_text(&writer->zone_name));
}

static void add_datetime(Writer *writer, Value value) {
    wire_add_long(writer->out, value.integer);
    wire_add_long(writer->out, zone_offset(value.zone, value.integer));
    add_zone_name(writer, value.zone);
}

static void add_items(Writer *writer, Value value, int depth);

static inline void add_value(Writer *writer, Value value, int depth) {
    Buffer *out = writer->out;
    if (value.bson_type)
        buffer_add_bytes(out, (uint8_t[]){BIN_FROM_BSON, value.bson_type, value.bson_subtype}, 3);
    buffer_add_char(out, tags[value.type]);
    if (value.type == TYPE_BOOLEAN || type_is_integer(value.type))
        wire_add_long(out, value.integer);
    else if (value.type == TYPE_FLOAT)
        buffer_add_bytes(out, &(float){(float)value.real}, sizeof(float));
    else if (value.type == TYPE_DOUBLE)
        buffer_add_bytes(out, &value.real, sizeof(double));
    else if (value.type == TYPE_DATETIME)
        add_datetime(writer, value);
    else if (type_is_nested(value.type))
        add_items(writer, value, depth + 1);
    else if (value.type != TYPE_NULL)
        wire_add_text(out, value_text(value));
}

static void add_items(Writer *writer, Value value, int depth) {
    Items items = value_items(value, writer->arena);
    writer->is_too_deep |= depth > NESTING_MAX;
    wire_add_long(writer->out, (int64_t)items.count);
    for (size_t i = 0; i < items.count; i++)
        add_value(writer, items.at[i], depth);
}

void bin_add_numbers(Buffer *out, const int64_t *numbers, size_t count) {
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = numbers[i] < least ? numbers[i] : least;
        most = numbers[i] > most ? numbers[i] : most;
    }
    uint64_t range = (uint64_t)most - (uint64_t)least;
    size_t size = range ? sizeof range - (size_t)__builtin_clzll(range) / 8 : 0;
    wire_add_long(out, least);
    buffer_add_char(out, (char)size);
    char *at = buffer_reserve(out, count * size + sizeof range);
    for (size_t i = 0; size && i < count; i++)
        store_u64(at + i * size, (uint64_t)numbers[i] - (uint64_t)least);
    out->length += count * size;
}

static bool has_uniform_layout(Type type) {
    return type_is_integer(type) || type == TYPE_DOUBLE || type == TYPE_DATETIME ||
           type_is_text(type);
}

/* A value that all but the nulls are like, or else null. */
static Value find_model(const Value *values, size_t count, bool *has_nulls) {
    size_t first = 0;
    while (first < count && value_is_null(values[first]))
        first++;
    Value model = first < count ? values[first] : value_int(0);
    bool is_uniform = has_uniform_layout(model.type);
    *has_nulls = false;
    for (const Value *value = values; is_uniform && value < values + count; value++) {
        bool is_null = value->type == TYPE_NULL;
        *has_nulls |= is_null;
        is_uniform = !value->bson_type &&
                     (is_null || (value->type == model.type &&
                                  (model.type != TYPE_DATETIME || value->zone == model.zone)));
    }
    return is_uniform ? model : value_null();
}

static void add_uniform(Writer *writer, const Value *values, size_t count, Value model,
                        bool has_nulls) {
    Buffer *out = writer->out;
    int64_t numbers[BIN_ROWS_MAX];
    assert(count > 0 && count <= BIN_ROWS_MAX);
    buffer_add_char(out, tags[model.type]);
    buffer_add_char(out, (char)has_nulls);
    if (has_nulls) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = value_is_null(values[i]);
        bin_add_numbers(out, numbers, count);
    }
    /* A null takes a number that does not widen their range. */
    bool is_text = type_is_text(model.type);
    for (size_t i = 0; i < count; i++)
        if (values[i].type == TYPE_NULL)
            numbers[i] = is_text ? 0 : model.integer;
        else
            numbers[i] = is_text ? values[i].length : values[i].integer;
    bin_add_numbers(out, numbers, count);
    for (size_t i = 0; is_text && i < count; i++)
        buffer_add_bytes(out, values[i].bytes, (size_t)numbers[i]);
    if (model.type == TYPE_DATETIME) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = zone_offset(model.zone, numbers[i]);
        bin_add_numbers(out, numbers, count);
        add_zone_name(writer, model.zone);
    }
}

bool bin_add_column(Buffer *out, const Value *values, size_t count, Arena *arena) {
    Writer writer = {out, arena};
    bool has_nulls;
    Value model = find_model(values, count, &has_nulls);
    if (value_is_null(model)) {
        buffer_add_char(out, BIN_MIXED);
        for (size_t i = 0; i < count; i++)
            add_value(&writer, values[i], 0);
    } else {
        add_uniform(&writer, values, count, model, has_nulls);
    }
    buffer_free(&writer.zone_name);
    return !writer.is_too_deep;
}
