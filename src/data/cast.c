#include "data/cast.h"

#include "base/utf8.h"
#include "data/bignum.h"
#include "data/bson.h"
#include "data/format.h"
#include "data/iso8601.h"
#include "data/member_index.h"
#include "data/nested_text.h"
#include "data/number.h"

const char *cast_problem(Type to) {
    static const char *const problems[TYPE_COUNT] = {
        [TYPE_BOOLEAN] = "is not a boolean",
        [TYPE_INT] = "is not an int",
        [TYPE_LONG] = "is not a long",
        [TYPE_FLOAT] = "is not a float",
        [TYPE_DOUBLE] = "is not a double",
        [TYPE_BIGINTEGER] = "is not a biginteger",
        [TYPE_BIGDECIMAL] = "is not a bigdecimal",
        [TYPE_DATETIME] = "is not a datetime",
        [TYPE_BYTEARRAY] = "is not a bytearray",
        [TYPE_CHARARRAY] = "is not a chararray",
        [TYPE_MAP] = "does not fit its map type",
        [TYPE_TUPLE] = "does not fit its tuple type",
        [TYPE_BAG] = "does not fit its bag type",
    };
    return problems[to];
}

void cast_warn(const Cast *cast, Type to, Value value, Cause cause, Context *context,
               const Batch *batch, size_t row) {
    Cause garbled = cause_not_utf8(cause.span, cause.subject);
    cause.problem = cast_problem(to);
    if (cast->lost_value)
        context_warn(context, &cause, value, batch, row);
    if (cast->lost_bytes)
        context_warn(context, &garbled, value, batch, row);
}

bool cast_is_allowed(const Field *from, const Field *to) {
    if (from->type == TYPE_NULL || from->type == TYPE_BYTEARRAY || to->type == TYPE_BYTEARRAY)
        return true;
    if (type_is_nested(from->type) || type_is_nested(to->type)) {
        if (from->type != to->type || !from->inner || !to->inner)
            return from->type == to->type;
        for (size_t i = 0; i < from->inner->count && i < to->inner->count; i++)
            if (!cast_is_allowed(&from->inner->fields[i], &to->inner->fields[i]))
                return false;
        return from->inner->count == to->inner->count;
    }
    if (from->type == TYPE_DATETIME)
        return to->type == TYPE_DATETIME || to->type == TYPE_CHARARRAY;
    return to->type != TYPE_DATETIME;
}

static Value text_to_integer(Value text, Type to) {
    int64_t number;
    if (!number_parse_integer(value_text(text), &number)) {
        Text trimmed = text_trim(value_text(text));
        bool takes_suffix = to == TYPE_LONG && text.type == TYPE_BYTEARRAY;
        trimmed.length -=
            takes_suffix && (text_ends_with(trimmed, "L") || text_ends_with(trimmed, "l"));
        if (!number_parse_integer(trimmed, &number)) {
            double real;
            if (!number_parse_double(trimmed, &real) || !(fabs(real) < 0x1p63))
                return value_null();
            number = (int64_t)real;
        }
    }
    if (to == TYPE_LONG)
        return value_long(number);
    return number == (int32_t)number ? value_int((int32_t)number) : value_null();
}

static Value text_to_real(Text text, Type to) {
    float narrow;
    double wide;
    if (to == TYPE_FLOAT)
        return number_parse_float(text, &narrow) ? value_float(narrow) : value_null();
    return number_parse_double(text, &wide) ? value_double(wide) : value_null();
}

static Value valid_chararray(Text text, Cast *cast) {
    if (utf8_is_valid(text))
        return value_chararray(text);
    cast->lost_bytes = true;
    return value_chararray(utf8_repair(text, cast->arena));
}

static Value from_text(Value value, const Field *to, Cast *cast) {
    Text text = value_text(value);
    Value result = value_null();
    if (to->type == TYPE_CHARARRAY)
        return value.type == TYPE_CHARARRAY ? value_chararray(text) : valid_chararray(text, cast);
    if (type_is_integer(to->type))
        return text_to_integer(value, to->type);
    if (type_is_real(to->type))
        return text_to_real(text, to->type);
    if (type_is_nested(to->type)) /* Only bytes from a text file spell out nested values. */
        return value.type == TYPE_BYTEARRAY && !value.bson_type ? nested_text_parse(text, to, cast)
                                                                : result;
    if (to->type == TYPE_DATETIME)
        iso8601_parse(text, cast->zone, &result);
    else if (type_is_big(to->type))
        bignum_parse(text, to->type, cast->arena, &result);
    else if (text_is_word(text, "true") || text_is_word(text, "false"))
        result = value_boolean(text.length == strlen("true"));
    return result;
}

/* From a number, a boolean, or the milliseconds of an untyped datetime. */
static Value from_number(Value number, Type to, Cast *cast) {
    if (type_is_big(to))
        return type_is_real(number.type) && !isfinite(number.real)
                   ? value_null()
                   : bignum_of(number, to, cast->arena);
    if (type_is_big(number.type)) {
        if (type_is_real(to))
            return text_to_real(value_text(number), to);
        number = to == TYPE_BOOLEAN ? text_to_real(value_text(number), TYPE_DOUBLE)
                                    : value_long(bignum_to_long(number));
    }
    bool is_real = type_is_real(number.type);
    switch (to) {
    case TYPE_BOOLEAN:
        return value_boolean(is_real ? number.real != 0 : number.integer != 0);
    case TYPE_INT:
        return value_int(is_real ? number_double_to_int(number.real) : (int32_t)number.integer);
    case TYPE_LONG:
        return value_long(is_real ? number_double_to_long(number.real) : number.integer);
    case TYPE_FLOAT:
        return value_float(is_real ? (float)number.real : (float)number.integer);
    case TYPE_DOUBLE:
        return value_double(is_real ? number.real : (double)number.integer);
    case TYPE_DATETIME:
        if (number.type == TYPE_BOOLEAN)
            return value_null();
        return value_datetime(from_number(number, TYPE_LONG, cast).integer, cast->zone);
    default:
        return value_null();
    }
}

static Value to_chararray(Value value, Cast *cast) {
    cast->scratch->length = 0;
    value_format(cast->scratch, value);
    Text text = buffer_text(cast->scratch);
    return valid_chararray((Text){arena_copy(cast->arena, text.bytes, text.length), text.length},
                           cast);
}

/* A map fills the fields by name, which is how an untyped document becomes a tuple. */
static Value to_tuple(Value value, const Schema *schema, Cast *cast) {
    if (!schema)
        return value.type == TYPE_TUPLE ? value : value_null();
    Items given = value.type == TYPE_TUPLE ? value_items(value, cast->arena) : (Items){0};
    Value *fields = values_alloc(cast->arena, schema->count);
    MemberIndex map = {value};
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        if (value.type == TYPE_MAP && !field->name)
            return value_null();
        Value member = value.type == TYPE_MAP
                           ? member_index_lookup(&map, text_of(field->name), cast->arena)
                       : i < given.count ? given.at[i]
                                         : value_null();
        fields[i] = value_cast(member, field, cast);
    }
    return value_tuple(fields, schema->count);
}

/* An untyped array is a tuple. It gives a row for each element. */
static Value to_bag(Value value, const Schema *schema, Cast *cast) {
    if (value.type == TYPE_BAG && !schema)
        return value;
    Items members = value_items(value, cast->arena);
    Value *tuples = values_alloc(cast->arena, members.count);
    bool holds_maps = !schema || (schema->count == 1 &&
                                  (schema->fields->type == TYPE_MAP || !schema->fields->name));
    for (size_t i = 0; i < members.count; i++) {
        const Value *member = bson_unwrapped(&members.at[i]);
        bool is_row = member->type == TYPE_TUPLE || (member->type == TYPE_MAP && !holds_maps);
        tuples[i] = to_tuple(is_row ? *member : value_tuple(member, 1), schema, cast);
        if (value_is_null(tuples[i]))
            return value_null();
    }
    return value_bag(tuples, members.count);
}

static Value to_map(Value map, const Schema *schema, Cast *cast) {
    if (!schema)
        return map;
    Items given = value_items(map, cast->arena);
    Value *entries = values_alloc(cast->arena, given.count);
    for (size_t i = 0; i < given.count; i++)
        entries[i] = i % 2 ? value_cast(given.at[i], schema->fields, cast) : given.at[i];
    return value_of_items(TYPE_MAP, entries, given.count);
}

static Value from_nested(Value value, const Field *to, Cast *cast) {
    if (to->type == TYPE_TUPLE && value.type != TYPE_BAG)
        return to_tuple(value, to->inner, cast);
    if (to->type == TYPE_BAG && value.type != TYPE_MAP)
        return to_bag(value, to->inner, cast);
    return to->type == value.type ? to_map(value, to->inner, cast) : value_null();
}

Value value_cast(Value value, const Field *to, Cast *cast) {
    if (value_is_null(value) || to->type == TYPE_BYTEARRAY || to->type == TYPE_NULL)
        return value;
    if (value.type == to->type && !type_is_nested(to->type)) {
        value.bson_type = value.bson_subtype = 0; /* Asking for a long makes a date a long. */
        return value;
    }
    Value result = type_is_text(value.type)     ? from_text(value, to, cast)
                   : to->type == TYPE_CHARARRAY ? to_chararray(value, cast)
                   : type_is_nested(value.type) ? from_nested(value, to, cast)
                                                : from_number(value, to->type, cast);
    bool was_empty = type_is_text(value.type) && value.length == 0;
    cast->lost_value |= value_is_null(result) && !was_empty;
    return result;
}
