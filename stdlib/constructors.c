/* The functions that build tuples, bags and maps, and that measure them. */
#include "stdlib/collections.h"

static Value to_tuple(Call *call, const Value *args) {
    return tuple_copied(args, call->arg_count, call->arena);
}

static bool bind_to_tuple(Binding *binding) {
    ExprList items = {binding->args, binding->arg_count};
    binding->result = expr_tuple(binding->arena, binding->span, items)->field;
    return binding_expect_options(binding, 0, 0);
}

static const Expr *build_in_place(const Expr *call, Arena *arena) {
    const Expr *tuple = expr_tuple(arena, call->span, (ExprList){call->args, call->arg_count});
    return expr_with_field(arena, tuple, call->field);
}

static Value to_bag(Call *call, const Value *args) {
    Value *tuples = values_alloc(call->arena, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++)
        tuples[i] = args[i].type == TYPE_TUPLE ? args[i] : TUPLE_OF(call->arena, args[i]);
    return value_bag(tuples, call->arg_count);
}

static bool bind_to_bag(Binding *binding) {
    Field common = arguments_in_common(binding, 0, 1);
    bool has_tuple = false;
    for (size_t i = 0; i < binding->arg_count; i++)
        has_tuple |= binding->args[i]->field.type == TYPE_TUPLE;
    binding->result.inner = has_tuple ? common.inner : SCHEMA_OF(binding->arena, common);
    return binding_expect_options(binding, 0, 0);
}

static Value map_of_entries(Call *call, Items given) {
    if (given.count % 2)
        return call_fail(call, "the last key has no value");
    Value *entries = values_alloc(call->arena, given.count), *out = entries;
    for (size_t i = 0; i < given.count; i += 2) {
        Value key = given.at[i];
        if (value_is_null(key)) {
            Cause cause = {call->expr->span, "TOMAP", "got a null key", "left that entry out"};
            context_warn(call->context, &cause, given.at[i + 1], call->batch, call->row);
            continue;
        }
        if (!type_is_text(key.type))
            return call_fail(call, "the key %s is not text", call_quote(call, key));
        *out++ = key.type == TYPE_CHARARRAY ? key : call_cast(call, key, TYPE_CHARARRAY);
        *out++ = given.at[i + 1];
    }
    return value_map(entries, (size_t)(out - entries) / 2);
}

static Value to_map(Call *call, const Value *args) {
    if (call->arg_count > 1)
        return map_of_entries(call, (Items){args, call->arg_count});
    if (call->arg_count == 0 || args[0].type != TYPE_BAG)
        return value_null();
    Items pairs = value_items(args[0], call->arena);
    for (size_t i = 0; i < pairs.count; i++)
        if (value_items(pairs.at[i], call->arena).count != 2)
            return call_fail(call, "%s is not a key and a value", call_quote(call, pairs.at[i]));
    return map_of_entries(call, items_joined(pairs, call->arena));
}

static bool bind_to_map(Binding *binding) {
    Field value = binding->arg_count == 1 ? schema_field(binding->args[0]->field.inner, 1)
                                          : arguments_in_common(binding, 1, 2);
    if (value.type != TYPE_BYTEARRAY && !exprs_have_spread(binding->args, binding->arg_count))
        binding->result.inner = SCHEMA_OF(binding->arena, field_named(value, NULL));
    return binding_expect_options(binding, 0, 0);
}

static int64_t count_utf16_units(Text text) {
    if (bytes_are_ascii(text.bytes, text.length))
        return (int64_t)text.length;
    int64_t units = 0;
    for (size_t i = 0; i < text.length; i++) {
        uint8_t byte = (uint8_t)text.bytes[i];
        units += ((byte & 0xC0) != 0x80) + (byte >= 0xF0);
    }
    return units;
}

static Value size(Call *call, const Value *args) {
    if (args[0].type == TYPE_CHARARRAY)
        return value_long(count_utf16_units(value_text(args[0])));
    if (!type_is_nested(args[0].type))
        return value_long(args[0].type == TYPE_BYTEARRAY ? args[0].length : 1);
    int64_t count = (int64_t)value_items(args[0], call->arena).count;
    return value_long(args[0].type == TYPE_MAP ? count / 2 : count);
}

/* An array from MongoDB is an untyped tuple. */
static Value is_empty(Call *call, const Value *args) {
    if (!type_is_nested(args[0].type))
        return call_fail(call, "%s is not a bag or a map", call_quote(call, args[0]));
    return value_boolean(value_items(args[0], call->arena).count == 0);
}

/* As an aggregate, the size of a group needs no bag. */
static const Expr *count_tuples(const Expr *call, Arena *arena) {
    const Expr *bag = call->args[0];
    if (bag->field.type != TYPE_BAG || bag->kind == EXPR_CALL)
        return NULL;
    Error err;
    return function_bind(&(Binding){library_find("COUNT_STAR"), .args = &bag, .arg_count = 1,
                                    .span = call->span, .arena = arena, .err = &err});
}

static const Expr *size_by_count(const Expr *call, Arena *arena) {
    const Expr *count = count_tuples(call, arena);
    return count ? expr_with_field(arena, count, call->field) : NULL;
}

static const Expr *emptiness_by_count(const Expr *call, Arena *arena) {
    const Expr *sides[] = {count_tuples(call, arena),
                           expr_constant(arena, call->span, value_long(0))};
    Expr comparison = {EXPR_COMPARE, call->span, call->field, sides, 2, .op = COMPARE_EQUAL};
    return sides[0] ? expr_new(arena, comparison) : NULL;
}

static Value arity(Call *call, const Value *args) {
    return value_int((int32_t)call->arg_count);
}

#define SIZE_OF_TYPE(function_name, type, argument, example_result)                                \
    {                                                                                              \
        .name = function_name, .overloads = OVERLOADS({"(" type ") -> long", size}),               \
        .simplify = size_by_count, .doc = "SIZE, for one type.",                                   \
        .example = function_name "(" argument ")", .result = (example_result)                      \
    }

static const Function functions[] = {
    {.name = "TOTUPLE",
     .overloads = OVERLOADS({"(any...) -> ()", to_tuple}),
     .takes_nulls = true,
     .bind = bind_to_tuple,
     .simplify = build_in_place,
     .doc = "A tuple of its arguments.",
     .example = "TOTUPLE(1, 'sty')",
     .result = "(1,sty)"},
    {.name = "TOBAG",
     .overloads = OVERLOADS({"(any...) -> {}", to_bag}),
     .takes_nulls = true,
     .bind = bind_to_bag,
     .doc = "A bag of its arguments. Each that is not a tuple is put in one.",
     .example = "TOBAG(1, 2)",
     .result = "{(1),(2)}"},
    {.name = "TOMAP",
     .overloads = OVERLOADS({"(any...) -> []", to_map}),
     .takes_nulls = true,
     .bind = bind_to_map,
     .doc = "A map from keys and values in turn, or from a bag of pairs. Of equal keys the last "
            "wins.",
     .example = "TOMAP('legs', 4)",
     .result = "[legs#4]"},
    {.name = "SIZE",
     .overloads = OVERLOADS({"(any) -> long", size}),
     .simplify = size_by_count,
     .doc = "The number of members of a tuple, bag or map, of UTF-16 units in a chararray, or of "
            "bytes in a bytearray. Anything else has size 1.",
     .example = "SIZE('piglet')",
     .result = "6"},
    SIZE_OF_TYPE("BagSize", "{}", "{(1), (2)}", "2"),
    SIZE_OF_TYPE("MapSize", "[]", "['legs'#4]", "1"),
    SIZE_OF_TYPE("StringSize", "chararray", "'sty'", "3"),
    SIZE_OF_TYPE("TupleSize", "()", "(1, 2)", "2"),
    {.name = "IsEmpty",
     .overloads = OVERLOADS({"(any) -> boolean", is_empty}),
     .simplify = emptiness_by_count,
     .doc = "Whether a bag, a map or an array from MongoDB has no members. Null for a null.",
     .example = "IsEmpty({(1)})",
     .result = "false"},
    {.name = "ARITY",
     .overloads = OVERLOADS({"(any...) -> int", arity}),
     .takes_nulls = true,
     .doc = "The number of its arguments, so ARITY(*) is the width of the row.",
     .example = "ARITY(7, null)",
     .result = "2"},
};

const Family constructor_family = FAMILY("Building and measuring", functions);
