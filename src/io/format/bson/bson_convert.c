#include "io/format/bson/bson_convert.h"

#include "data/calendar.h"
#include "data/iso8601.h"
#include "data/number.h"
#include "io/format/bson/bson_text.h"

const char bson_element_mark[] = "element", bson_object_id_mark[] = "object_id",
           bson_column_mark[] = "column";

BsonConverter *bson_converter_new(Cast cast, BsonDialect dialect, Arena *arena) {
    BsonConverter *converter = ARENA_NEW(arena, BsonConverter);
    converter->cast = cast;
    converter->dialect = dialect;
    converter->java_date =
        date_pattern_compile(text_of("EEE MMM dd HH:mm:ss z yyyy"), arena, &(Error){0});
    return converter;
}

bool bson_is_read_as_is(uint8_t bson_type, Type declared) {
    static const uint8_t natural_types[TYPE_COUNT] = {
        [TYPE_BOOLEAN] = BSON_TYPE_BOOL,   [TYPE_INT] = BSON_TYPE_INT32,
        [TYPE_LONG] = BSON_TYPE_INT64,     [TYPE_DOUBLE] = BSON_TYPE_DOUBLE,
        [TYPE_CHARARRAY] = BSON_TYPE_UTF8,
    };
    return declared == TYPE_BYTEARRAY || natural_types[declared] == bson_type;
}

Text bson_key_of_name(const char *name) {
    Text key = text_of(name);
    return text_starts_with(key, "u__") ? text_from(key, 2) : key;
}

static bool is_time(Value value) {
    return value.bson_type == BSON_TYPE_DATE_TIME || value.bson_type == BSON_TYPE_TIMESTAMP;
}

static Value to_integer(Value value, Type to, Cast *cast) {
    int64_t number = value.integer;
    bool fits = type_is_integer(value.type) && !is_time(value);
    if (value.type == TYPE_BIGDECIMAL)
        value = value_cast(value, &(Field){.type = TYPE_BIGINTEGER}, cast);
    if (value.type == TYPE_CHARARRAY || value.type == TYPE_BIGINTEGER)
        fits = number_parse_integer(value_text(value), &number);
    if (value.type == TYPE_DOUBLE) {
        fits = fabs(value.real) < 0x1p63;
        number = fits ? (int64_t)value.real : 0;
    }
    if (!fits || (to == TYPE_INT && number != (int32_t)number))
        return value_null();
    return to == TYPE_INT ? value_int((int32_t)number) : value_long(number);
}

static Value to_datetime(const BsonElement *element, Zone zone) {
    Value datetime = value_null();
    if (element->type == BSON_TYPE_DATE_TIME || element->type == BSON_TYPE_INT64)
        return value_datetime((int64_t)load_u64(element->value.bytes), zone);
    if (element->type == BSON_TYPE_UTF8 &&
        iso8601_parse(bson_string(element->value), zone, &datetime))
        return datetime;
    return value_null();
}

static Value to_chararray(const BsonElement *element, BsonConverter *converter) {
    Cast *cast = &converter->cast;
    Buffer *text = cast->scratch;
    text->length = 0;
    if (element->type == BSON_TYPE_DATE_TIME && converter->dialect >= BSON_FIRST_NATIVE)
        iso8601_add(text, to_datetime(element, cast->zone));
    else if (element->type == BSON_TYPE_DATE_TIME)
        date_pattern_print(text, converter->java_date, to_datetime(element, cast->zone));
    else if (element->type == BSON_TYPE_REGEX)
        buffer_add(text, element->value.bytes);
    else if (bson_is_nested(element->type))
        bson_add_legacy_json(text, element, cast->arena);
    else
        return value_cast(bson_element_value(element, cast->arena),
                          &(Field){.type = TYPE_CHARARRAY}, cast);
    Text copy = {arena_copy(cast->arena, buffer_text(text).bytes, text->length), text->length};
    return value_chararray(utf8_valid_text(copy, cast->arena));
}

static Value to_object_id(const BsonElement *element, const Schema *fields, Arena *arena) {
    Value *values = values_alloc(arena, fields->count);
    for (size_t i = 0; i < fields->count; i++)
        values[i] = fields->fields[i].type == TYPE_CHARARRAY
                        ? value_chararray(value_text(bson_element_value(element, arena)))
                        : value_int(BSON_OBJECT_ID_NUMBER);
    return value_tuple(values, fields->count);
}

static Value to_nested(const BsonElement *element, const Field *declared,
                       BsonConverter *converter) {
    if (declared->tuple_name == bson_object_id_mark && element->type == BSON_TYPE_OID)
        return to_object_id(element, declared->inner, converter->cast.arena);
    bool wants_array =
        declared->type == TYPE_BAG || (declared->type == TYPE_TUPLE && !declared->inner);
    if (element->type != (wants_array ? BSON_TYPE_ARRAY : BSON_TYPE_DOCUMENT))
        return value_null();
    if (declared->type == TYPE_TUPLE)
        return bson_encoded_in(converter->dialect, TYPE_TUPLE, element->value);
    return value_cast(bson_dialect_value(element, converter->dialect, converter->cast.arena),
                      declared, &converter->cast);
}

static Value to_scalar(Value value, const Field *declared, Cast *cast) {
    if (type_is_integer(declared->type))
        return to_integer(value, declared->type, cast);
    bool converts = (type_is_number(value.type) && !is_time(value)) ||
                    value.type == TYPE_CHARARRAY ||
                    (value.type == TYPE_BOOLEAN && !type_is_real(declared->type));
    return converts ? value_cast(value, declared, cast) : value_null();
}

static Value to_column(const BsonElement *element, Type declared, Cast *cast) {
    Value value = value_null();
    if (declared == TYPE_DATETIME && element->type == BSON_TYPE_TIMESTAMP)
        return value_datetime((int64_t)load_u32(element->value.bytes + 4) * SECOND_MS, cast->zone);
    if (declared == TYPE_DATETIME && !value_is_null(value = to_datetime(element, cast->zone))) {
        value.zone = cast->zone;
        cast->lost_digits |= element->type == BSON_TYPE_UTF8 &&
                             iso8601_is_finer_than_milliseconds(bson_string(element->value));
        return value;
    }
    if (declared == TYPE_BYTEARRAY && element->type == BSON_TYPE_UTF8)
        value = value_bytearray(bson_string(element->value));
    else if (declared == TYPE_BYTEARRAY && element->type == BSON_TYPE_BINARY)
        value = value_bytearray(
            text_from(element->value, element->value.bytes[4] == BSON_SUBTYPE_BINARY_DEPRECATED
                                          ? size_min(9, element->value.length)
                                          : 5));
    cast->lost_value |= value_is_null(value) && element->type != BSON_TYPE_NULL &&
                        element->type != BSON_TYPE_UNDEFINED;
    return value;
}

Value bson_convert(const BsonElement *element, const Field *declared, BsonConverter *converter) {
    Cast *cast = &converter->cast;
    if (declared->tuple_name == bson_column_mark &&
        (declared->type == TYPE_DATETIME || declared->type == TYPE_BYTEARRAY))
        return to_column(element, declared->type, cast);
    bool is_as_is = bson_is_read_as_is(element->type, declared->type);
    if (is_as_is && element->type == BSON_TYPE_UTF8)
        return value_cast(value_bytearray(bson_string(element->value)),
                          &(Field){.type = TYPE_CHARARRAY}, cast);
    if (is_as_is)
        return bson_dialect_value(element, converter->dialect, cast->arena);
    if (element->type == BSON_TYPE_NULL || element->type == BSON_TYPE_UNDEFINED)
        return value_null();
    Value value = declared->type == TYPE_DATETIME    ? to_datetime(element, cast->zone)
                  : declared->type == TYPE_CHARARRAY ? to_chararray(element, converter)
                  : type_is_nested(declared->type)
                      ? to_nested(element, declared, converter)
                      : to_scalar(bson_element_value(element, cast->arena), declared, cast);
    cast->lost_value |= value_is_null(value);
    return value;
}
