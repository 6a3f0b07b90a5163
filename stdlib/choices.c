/* Functions that test values, or choose among them. */
#include "data/compare.h"
#include "stdlib/collections.h"

static Value check(Call *call, const Value *args) {
    if (args[0].integer)
        return value_boolean(true);
    if (call->arg_count == 1 || value_is_null(args[1]))
        return call_fail(call, "assertion violated");
    return call_fail(call, "assertion violated: %.*s", TEXT_ARGS(value_text(args[1])));
}

static Value first_not_null(Call *call, const Value *args) {
    for (size_t i = 0; i < call->arg_count; i++)
        if (!value_is_null(args[i]))
            return args[i];
    return value_null();
}

/* Casts the first two arguments, and every `step`th after them up to `end`, to one type. Numbers
 * widen, and an untyped one takes the type of the others. */
static bool unify(Binding *binding, size_t step, size_t end, Field *type) {
    Field common = field_of_type(TYPE_NULL);
    for (size_t i = 0; i < end; i = i ? i + step : 1) {
        Field field = binding->args[i]->field;
        if (field.type == TYPE_NULL || field.type == TYPE_BYTEARRAY)
            continue;
        if (type_is_number(common.type) && type_is_number(field.type))
            common = field.type > common.type ? field : common;
        else if (common.type == TYPE_NULL || common.type == field.type)
            common = field_in_common(common, field, binding->arena);
        else
            return binding_fail(binding, "it cannot mix %s and %s", type_name(common.type),
                                type_name(field.type));
    }
    *type = common.type == TYPE_NULL ? field_of_type(TYPE_BYTEARRAY) : common;
    for (size_t i = 0; i < end && common.type != TYPE_NULL; i = i ? i + step : 1) {
        const Expr *arg = binding->args[i];
        binding->args[i] = arg->kind == EXPR_SPREAD ? expr_with_field(binding->arena, arg, common)
                                                    : expr_cast(binding->arena, arg, common);
    }
    return true;
}

static bool bind_coalesce(Binding *binding) {
    Text mode = binding_option(binding, 0, "strict");
    if (!text_is(mode, "strict") && !text_is(mode, "lazy"))
        return binding_fail(binding, "DEFINE can give it 'strict' or 'lazy'");
    if (!unify(binding, 1, binding->arg_count, &binding->result))
        return false;
    binding->result.name = "item";
    return binding_expect_options(binding, 0, 1);
}

static Value is_among(Call *call, const Value *args) {
    for (size_t i = 1; i < call->arg_count && !value_is_null(args[0]); i++)
        if (value_equal(args[0], args[i]))
            return value_boolean(true);
    return value_boolean(false);
}

static bool bind_among(Binding *binding) {
    Field compared;
    return unify(binding, 1, binding->arg_count, &compared) &&
           binding_expect_options(binding, 0, 0);
}

static Value to_int(Call *call, const Value *args) {
    return value_int(args[0].integer != 0);
}

static Value to_boolean(Call *call, const Value *args) {
    return value_boolean(args[0].integer != 0);
}

static Value label(Call *call, Value value) {
    return call_cast(call, value, TYPE_CHARARRAY);
}

static Value decode(Call *call, const Value *args) {
    if (value_is_null(args[0]))
        return value_null();
    size_t at = 1;
    while (at + 1 < call->arg_count && !value_equal(args[0], args[at]))
        at += 2;
    return label(call, args[size_min(at + 1, call->arg_count - 1)]);
}

static Value bin(Call *call, const Value *args) {
    if (value_is_null(args[0]))
        return value_null();
    size_t at = 1;
    for (; at + 1 < call->arg_count; at += 2) {
        Value limit = call_cast(call, args[at + 1], TYPE_DOUBLE);
        if (value_is_null(limit))
            return limit;
        if (args[0].real <= limit.real)
            break;
    }
    return label(call, args[at]);
}

static Value first_true(Call *call, const Value *args) {
    for (size_t at = 0; at + 1 < call->arg_count; at += 2) {
        Value condition = call_cast(call, args[at], TYPE_BOOLEAN);
        if (value_is_null(condition) || condition.integer)
            return value_is_null(condition) ? condition : label(call, args[at + 1]);
    }
    return label(call, args[call->arg_count - 1]);
}

/* The variant is the number of arguments that are not in a pair. */
static bool bind_pairs(Binding *binding) {
    if ((binding->arg_count - (size_t)binding->function->variant) % 2 ||
        exprs_have_spread(binding->args, binding->arg_count))
        return binding_fail(binding, "its choices must come in pairs, and end with a default");
    return binding_expect_options(binding, 0, 0);
}

static bool bind_decode(Binding *binding) {
    Field compared;
    return bind_pairs(binding) && unify(binding, 2, binding->arg_count - 1, &compared);
}

static Value field_by_name(Call *call, const Value *args) {
    const Expr *const *fields = call->data;
    for (size_t i = 1; i < call->arg_count; i++)
        if (fields[i]->field.name && text_is(value_text(args[0]), fields[i]->field.name))
            return label(call, args[i]);
    return value_null();
}

static bool bind_names(Binding *binding) {
    binding->data =
        expr_list_copy((ExprList){binding->args, binding->arg_count}, binding->arena).at;
    if (exprs_have_spread(binding->args, binding->arg_count))
        return binding_fail(binding, "it needs a schema");
    return binding_expect_options(binding, 0, 0);
}

static const Function functions[] = {
    {.name = "Assert",
     .overloads = OVERLOADS(
         {"(boolean) -> boolean", check}, {"(boolean, message:chararray) -> boolean", check},
         {"(int) -> boolean", check}, {"(int, message:chararray) -> boolean", check}),
     .takes_nulls = true,
     .doc = "True, or stops the run if the condition is false, 0 or null.",
     .example = "Assert(true, 'no weight')",
     .result = "true"},
    {.name = "Coalesce",
     .package = DATAFU_UTIL,
     .overloads = OVERLOADS({"(any...) -> any", first_not_null}),
     .takes_nulls = true,
     .bind = bind_coalesce,
     .doc = "The first argument that is not null. Numbers are widened to one type.",
     .example = "Coalesce(null, 3, 4)",
     .result = "3"},
    {.name = "InUDF",
     .package = DATAFU_UTIL,
     .overloads = OVERLOADS({"(any, any...) -> boolean", is_among}),
     .takes_nulls = true,
     .bind = bind_among,
     .doc = "Whether the first argument equals any other. False for a null.",
     .example = "InUDF(2, 1, 2, 3)",
     .result = "true"},
    {.name = "SelectStringFieldByName",
     .package = DATAFU_UTIL,
     .overloads = OVERLOADS({"(name:chararray, any...) -> chararray", field_by_name}),
     .takes_nulls = true,
     .bind = bind_names,
     .doc = "The argument whose field has that name, or null.",
     .example = "SelectStringFieldByName('legs', 'unnamed') IS NULL",
     .result = "true"},
    {.name = "BoolToInt",
     .package = DATAFU_UTIL,
     .overloads = OVERLOADS({"(boolean) -> int", to_int}),
     .takes_nulls = true,
     .doc = "1 for true, and 0 for false or null.",
     .example = "BoolToInt(true)",
     .result = "1"},
    {.name = "IntToBool",
     .package = DATAFU_UTIL,
     .overloads = OVERLOADS({"(int) -> boolean", to_boolean}),
     .takes_nulls = true,
     .doc = "False for 0 or null, and otherwise true.",
     .example = "IntToBool(7)",
     .result = "true"},
    {.name = "Decode",
     .package = PIGGYBANK_DECODE,
     .overloads = OVERLOADS({"(value:any, match:any, label:any, any...) -> chararray", decode}),
     .takes_nulls = true,
     .variant = 2,
     .bind = bind_decode,
     .doc = "The label after the first match that equals the value, or else the last argument.",
     .example = "Decode(2, 1, 'one', 2, 'two', 'many')",
     .result = "two"},
    {.name = "Bin",
     .package = PIGGYBANK_DECODE,
     .overloads = OVERLOADS({"(value:double, label:any, limit:any, any...) -> chararray", bin}),
     .takes_nulls = true,
     .variant = 2,
     .bind = bind_pairs,
     .doc = "The label before the first limit that the value does not exceed, or else the last "
            "argument.",
     .example = "Bin(40, 'light', 50, 'heavy')",
     .result = "light"},
    {.name = "BinCond",
     .package = PIGGYBANK_DECODE,
     .overloads = OVERLOADS({"(boolean, label:any, any...) -> chararray", first_true}),
     .takes_nulls = true,
     .variant = 1,
     .bind = bind_pairs,
     .doc = "The label after the first condition that is true, or else the last argument.",
     .example = "BinCond(false, 'first', true, 'second', 'neither')",
     .result = "second"},
};

const Family choice_family = FAMILY("Tests and choices", functions);
