#include "io/format/avro/avro_writing.h"

#include "base/wire.h"
#include "data/calendar.h"
#include "data/member_index.h"
#include "data/number.h"

static bool write_value(AvroWriter *writer, const AvroType *type, Value value);

static bool refuse(AvroWriter *writer, const AvroType *type, Value value) {
    writer->misfit_name = NULL;
    writer->misfit = value;
    writer->misfit_type = type;
    return false;
}

/* In the unit that the logical type has, and as Pig's milliseconds if there is none. */
static bool datetime_to_integer(Value time, const char *logical, int64_t *number) {
    *number = time.integer;
    if (!logical)
        return true;
    Text name = text_of(logical);
    bool is_date = text_is(name, "date");
    if (is_date || text_starts_with(name, "local-"))
        *number = zone_wall_time(time.zone, time.integer);
    if (is_date)
        *number = day_of(*number);
    int64_t scale = text_ends_with(name, "-micros")  ? 1000
                    : text_ends_with(name, "-nanos") ? 1000000
                                                     : 1;
    return !text_starts_with(name, "time-") && !__builtin_mul_overflow(*number, scale, number);
}

static bool write_integer(AvroWriter *writer, const AvroType *type, Value value) {
    int64_t number = value.integer;
    bool fits = value.type == TYPE_DATETIME ? datetime_to_integer(value, type->logical, &number)
                : value.type == TYPE_BYTEARRAY || value.type == TYPE_BIGINTEGER
                    ? number_parse_integer(text_trim(value_text(value)), &number)
                    : type_is_integer(value.type);
    wire_add_long(writer->out, number);
    return fits && (type->kind == AVRO_LONG || number == (int32_t)number);
}

static bool write_real_or_boolean(AvroWriter *writer, const AvroType *type, Value value) {
    Type to = avro_pig_type(type->kind);
    if (value.type == TYPE_BYTEARRAY || (type_is_number(value.type) && to != TYPE_BOOLEAN))
        value = value_cast(value, &(Field){.type = to}, &writer->cast);
    if (to == TYPE_BOOLEAN)
        buffer_add_char(writer->out, (char)value.integer);
    else if (to == TYPE_FLOAT)
        buffer_add_bytes(writer->out, &(float){(float)value.real}, sizeof(float));
    else
        buffer_add_bytes(writer->out, &value.real, sizeof(double));
    return value.type == to;
}

static bool write_text(AvroWriter *writer, const AvroType *type, Value value) {
    bool is_binary = avro_pig_type(type->kind) == TYPE_BYTEARRAY;
    /* A logical type, such as decimal, gives bytes a meaning that a value's text does not have. */
    if (value_is_null(value) || (is_binary && type->logical && value.type != TYPE_BYTEARRAY))
        return false;
    if (!(is_binary && value.type == TYPE_BYTEARRAY))
        value = value_cast(value, &(Field){.type = TYPE_CHARARRAY}, &writer->cast);
    Text text = value_text(value);
    if (type->kind == AVRO_ENUM) {
        size_t symbol = avro_find_member(type, text);
        wire_add_long(writer->out, (int64_t)symbol);
        return symbol < type->member_count;
    }
    (type->kind == AVRO_FIXED ? buffer_add_text : wire_add_text)(writer->out, text);
    bool lost_bytes = writer->cast.lost_bytes;
    writer->cast.lost_bytes = false;
    return !lost_bytes && (type->kind != AVRO_FIXED || text.length == type->size);
}

/* What nearly every field comes to: a scalar of the very type that it has, or has besides null. */
static inline bool write_quickly(Buffer *out, const AvroType *type, const Value *value) {
    const AvroType *own = avro_without_null(type);
    if (avro_pig_type(own->kind) != value->type ||
        !(own->kind == AVRO_INT || own->kind == AVRO_LONG || own->kind == AVRO_DOUBLE ||
          own->kind == AVRO_STRING))
        return false;
    if (own != type)
        wire_add_long(out, own != type->members[0].type);
    if (own->kind == AVRO_STRING)
        wire_add_text(out, value_text(*value));
    else if (own->kind == AVRO_DOUBLE)
        buffer_add_bytes(out, &value->real, sizeof(double));
    else
        wire_add_long(out, value->integer);
    return true;
}

/* A tuple fills the fields by position, and a map by name. */
static bool write_record(AvroWriter *writer, const AvroType *type, Value value) {
    Arena *arena = writer->cast.arena;
    Items fields = value.type == TYPE_TUPLE ? value_items(value, arena) : (Items){0};
    if (value.type != TYPE_MAP && (value.type != TYPE_TUPLE || fields.count != type->member_count))
        return refuse(writer, type, value);
    MemberIndex map = {value};
    for (size_t i = 0; i < type->member_count; i++) {
        const AvroMember *field = &type->members[i];
        if (fields.count && write_quickly(writer->out, field->type, &fields.at[i]))
            continue;
        if (!write_value(writer, field->type,
                         fields.count ? fields.at[i]
                                      : member_index_lookup(&map, text_of(field->name), arena))) {
            writer->misfit_name = writer->misfit_name ? writer->misfit_name : field->name;
            return false;
        }
    }
    return true;
}

bool avro_write_row(AvroWriter *writer, const AvroType *type, Value tuple) {
    const AvroType *row = avro_without_null(type);
    Items fields = value_items(tuple, writer->cast.arena);
    if (fields.count != 1)
        return write_value(writer, type, tuple);
    size_t start = writer->out->length;
    if (row->kind == AVRO_RECORD && row->member_count == 1) {
        bool is_written = write_value(writer, type, tuple);
        if (is_written || !type_is_nested(fields.at->type))
            return is_written;
        writer->out->length = start;
    }
    return write_value(writer, type, fields.at[0]);
}

static bool write_items(AvroWriter *writer, const AvroType *type, Value value) {
    bool is_map = type->kind == AVRO_MAP;
    if (is_map ? value.type != TYPE_MAP : value.type != TYPE_BAG && value.type != TYPE_TUPLE)
        return refuse(writer, type, value);
    Items items = value_items(value, writer->cast.arena);
    if (items.count)
        wire_add_long(writer->out, (int64_t)(items.count >> is_map));
    for (size_t i = 0; i < items.count; i++) {
        if (is_map)
            wire_add_text(writer->out, value_text(items.at[i++]));
        if (!(value.type == TYPE_BAG ? avro_write_row : write_value)(writer, type->members->type,
                                                                     items.at[i]))
            return false;
    }
    wire_add_long(writer->out, 0);
    return true;
}

static bool is_natural(const AvroType *type, Value value) {
    return type->kind == AVRO_NULL ? value_is_null(value) : avro_pig_type(type->kind) == value.type;
}

/* Takes the first branch of the value's own type that holds it, or else the first of any type. */
static bool write_union(AvroWriter *writer, const AvroType *type, Value value) {
    size_t start = writer->out->length;
    bool has_choice = avro_without_null(type) == type || value_is_null(value);
    for (int wants_natural = 1; wants_natural >= 0; wants_natural--)
        for (size_t i = 0; i < type->member_count; i++) {
            const AvroType *branch = type->members[i].type;
            if (is_natural(branch, value) != wants_natural ||
                (branch->kind == AVRO_NULL && !wants_natural))
                continue;
            wire_add_long(writer->out, (int64_t)i);
            if (write_value(writer, branch, value))
                return true;
            writer->out->length = start;
        }
    return has_choice && refuse(writer, type, value);
}

static bool write_value(AvroWriter *writer, const AvroType *type, Value value) {
    switch (type->kind) {
    case AVRO_NULL:
        return value_is_null(value) || refuse(writer, type, value);
    case AVRO_INT:
    case AVRO_LONG:
        return write_integer(writer, type, value) || refuse(writer, type, value);
    case AVRO_BOOLEAN:
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        return write_real_or_boolean(writer, type, value) || refuse(writer, type, value);
    case AVRO_RECORD:
        return write_record(writer, type, value);
    case AVRO_ARRAY:
    case AVRO_MAP:
        return write_items(writer, type, value);
    case AVRO_UNION:
        return write_union(writer, type, value);
    default:
        return write_text(writer, type, value) || refuse(writer, type, value);
    }
}
