#include "udf/python/result.h"

#include "data/bignum.h"
#include "data/format.h"
#include "data/value_list.h"

static const Field untyped = {.type = TYPE_BYTEARRAY};

static bool fit(Value *value, const Field *field, Fitting *fitting, int depth);

static bool fail(Fitting *fitting, const Field *field, const char *found) {
    Arena *arena = fitting->cast.arena;
    const char *type = field_type_text(field, arena);
    fitting->problem = field->name ? arena_printf(arena, "%s for %s:%s", found, field->name, type)
                                   : arena_printf(arena, "%s for %s", found, type);
    return false;
}

static bool fail_type(Fitting *fitting, const Field *field, Value value) {
    if (type_is_nested(value.type))
        return fail(fitting, field,
                    arena_printf(fitting->cast.arena, "a %s of %u",
                                 value.type == TYPE_MAP   ? "dict"
                                 : value.type == TYPE_BAG ? "list"
                                                          : "tuple",
                                 value.type == TYPE_MAP ? value.length / 2 : value.length));
    Buffer text = {0}, quoted = {0};
    value_format(&text, value);
    if (type_is_text(value.type))
        utf8_add_quoted(&quoted, buffer_text(&text));
    fail(fitting, field, buffer_string(type_is_text(value.type) ? &quoted : &text));
    buffer_free(&text);
    buffer_free(&quoted);
    return false;
}

static bool numbers_equal(Value a, Value b) {
    if (!type_is_big(a.type) && !type_is_big(b.type))
        return type_is_real(a.type) ? a.real == (double)b.integer && a.real < 0x1p63
                                    : a.integer == b.integer;
    Decimal first, second;
    decimal_of(&first, a);
    decimal_of(&second, b);
    decimal_strip_zeros(&first, -DECIMAL_SCALE_MAX);
    decimal_strip_zeros(&second, -DECIMAL_SCALE_MAX);
    bool are_equal = mpz_cmp(first.unscaled, second.unscaled) == 0 &&
                     (first.scale == second.scale || mpz_sgn(first.unscaled) == 0);
    decimal_clear(&first);
    decimal_clear(&second);
    return are_equal;
}

/* Pig's casts to these cut off fractions and high bits. */
static bool is_whole_type(Type type) {
    return type == TYPE_BOOLEAN || type_is_integer(type) || type == TYPE_BIGINTEGER;
}

static bool fit_scalar(Value *value, const Field *field, Fitting *fitting) {
    Cast *cast = &fitting->cast;
    cast->lost_value = cast->lost_bytes = false;
    Value given = *value;
    if (type_is_text(given.type) && type_is_number(field->type) && is_whole_type(field->type))
        given = value_cast(given, &(Field){.type = TYPE_BIGDECIMAL}, cast);
    Value result = value_cast(given, field, cast);
    bool may_be_cut = type_is_number(given.type) && is_whole_type(field->type);
    bool overflows = type_is_real(result.type) && isinf(result.real) &&
                     type_is_number(given.type) && !(type_is_real(given.type) && isinf(given.real));
    if (overflows || cast->lost_value || cast->lost_bytes ||
        (may_be_cut &&
         !numbers_equal(given,
                        field->type == TYPE_BOOLEAN ? value_long(result.integer) : result)) ||
        (given.type == TYPE_DATETIME && field->type != TYPE_CHARARRAY))
        return fail_type(fitting, field, *value);
    *value = result;
    return true;
}

static bool is_sequence(Value value) {
    return value.type == TYPE_TUPLE || value.type == TYPE_BAG;
}

/* A lone value stands for a tuple of one field. So does a list, if that field could hold it. */
static bool fit_tuple(Value *value, const Field *field, Fitting *fitting, int depth) {
    const Schema *schema = field->inner;
    Value given = *value;
    bool holds_list = schema && (schema->count == 1 && (schema->fields->type == TYPE_BAG ||
                                                        schema->fields->type == TYPE_BYTEARRAY));
    if (!is_sequence(given) || (given.type == TYPE_BAG && holds_list))
        *value = TUPLE_OF(fitting->cast.arena, given);
    if (schema && value->length != schema->count)
        return fail_type(fitting, field, given);
    value->type = TYPE_TUPLE;
    for (size_t i = 0; i < value->length; i++)
        if (!fit((Value *)&value->items_[i], schema ? &schema->fields[i] : &untyped, fitting,
                 depth))
            return false;
    return true;
}

static bool fit_bag(Value *value, const Field *field, Fitting *fitting, int depth) {
    if (!is_sequence(*value))
        return fail_type(fitting, field, *value);
    value->type = TYPE_BAG;
    const Field row = {field->tuple_name, TYPE_TUPLE, field->inner};
    for (size_t i = 0; i < value->length; i++) {
        Value *member = (Value *)&value->items_[i];
        if (!field->inner && member->type != TYPE_TUPLE)
            *member = TUPLE_OF(fitting->cast.arena, *member);
        if (!fit_tuple(member, &row, fitting, depth + 1))
            return false;
    }
    return true;
}

static bool fit_map(Value *value, const Field *field, Fitting *fitting, int depth) {
    static const Field key = {"key", TYPE_CHARARRAY};
    if (value->type != TYPE_MAP)
        return fail_type(fitting, field, *value);
    Value *entries = (Value *)value->items_;
    bool has_other_keys = false;
    for (size_t i = 0; i < value->length; i += 2) {
        has_other_keys |= entries[i].type != TYPE_CHARARRAY;
        if (value_is_null(entries[i]))
            return fail(fitting, &key, "None");
        if (!fit(&entries[i], &key, fitting, depth) ||
            !fit(&entries[i + 1], field->inner ? field->inner->fields : &untyped, fitting, depth))
            return false;
    }
    size_t length = value->length;
    if (has_other_keys)
        *value = value_map(entries, length / 2);
    return value->length == length || fail(fitting, field, "a dict with two keys of the same text");
}

static bool fit(Value *value, const Field *field, Fitting *fitting, int depth) {
    Type type = field->type == TYPE_BYTEARRAY ? value->type : field->type;
    if (value_is_null(*value) || (type == value->type && !type_is_nested(type)))
        return true;
    if (!type_is_nested(type))
        return type_is_nested(value->type) ? fail_type(fitting, field, *value)
                                           : fit_scalar(value, field, fitting);
    if (depth >= NESTING_MAX)
        return fail(fitting, field,
                    arena_printf(fitting->cast.arena, "more than %d levels", NESTING_MAX));
    return (type == TYPE_TUPLE ? fit_tuple
            : type == TYPE_BAG ? fit_bag
                               : fit_map)(value, field, fitting, depth + 1);
}

bool result_fit(Value *value, const Field *field, Fitting *fitting) {
    return fit(value, field, fitting, 0);
}
