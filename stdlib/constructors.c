/* The functions that build tuples, bags and maps, and that measure them. */
#include "data/regex.h"
#include "stdlib/collections.h"
#include "stdlib/unicode.h"

enum { CUBE_DIMENSIONS_MAX = 20 };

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

static bool check_named(Binding *binding) {
    if (exprs_have_spread(binding->args, binding->arg_count))
        return binding_fail(binding, "it needs to know the names of the fields");
    return true;
}

/* Names are known now, so the fields that are not wanted are dropped from the arguments. */
static bool bind_pluck(Binding *binding) {
    if (!binding_expect_options(binding, 1, 2) || !check_named(binding))
        return false;
    const char *pattern = binding->options[0];
    Regex *regex = regex_compile(text_of(pattern), REGEX_WHOLE, binding->arena, binding->err);
    if (!regex)
        return error_locate(binding->err, binding->span);
    bool keeps_matches = text_is_word(binding_option(binding, 1, "true"), "true");
    ExprList kept = {binding->args, 0};
    RegexResult result = REGEX_NO_MATCH;
    for (size_t i = 0; i < binding->arg_count && result != REGEX_FAILED; i++) {
        const char *name = binding->args[i]->field.name;
        result = !name                                      ? REGEX_NO_MATCH
                 : text_starts_with(text_of(name), pattern) ? REGEX_MATCH
                                                            : regex_match(regex, text_of(name));
        if ((result == REGEX_MATCH) == keeps_matches)
            kept.at[kept.count++] = binding->args[i];
    }
    bool ok = result != REGEX_FAILED || binding_fail(binding, "%s", regex_failure(regex));
    regex_release(regex);
    binding->arg_count = kept.count;
    binding->result =
        field_named(expr_tuple(binding->arena, binding->span, kept)->field, "plucked");
    return ok;
}

static Value transpose(Call *call, const Value *args) {
    const Value *names = call->data;
    Value *pairs = values_alloc(call->arena, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++)
        pairs[i] = TUPLE_OF(call->arena, names[i], args[i]);
    return value_bag(pairs, call->arg_count);
}

static bool bind_transpose(Binding *binding) {
    Value *names = values_alloc(binding->arena, binding->arg_count);
    for (size_t i = 0; i < binding->arg_count; i++) {
        const char *name = binding->args[i]->field.name;
        names[i] = name ? value_chararray(text_of(name)) : value_null();
    }
    binding->data = names;
    binding->result.inner = SCHEMA_OF(binding->arena, {"key", TYPE_CHARARRAY},
                                      field_named(arguments_in_common(binding, 0, 1), "value"));
    return check_named(binding) && binding_expect_options(binding, 0, 0);
}

/* The variant is whether to total every subset of the dimensions, rather than every suffix. */
static Value dimensions(Call *call, const Value *args) {
    const Value *marker = call->data;
    const Schema *schema = call->expr->field.inner;
    size_t width = call->arg_count;
    bool is_cube = call->function->variant;
    if (is_cube && width > CUBE_DIMENSIONS_MAX)
        return call_fail(call, "there are more than %d dimensions", CUBE_DIMENSIONS_MAX);
    size_t count = is_cube ? (size_t)1 << width : width + 1;
    Value *tuples = values_alloc(call->arena, count);
    for (size_t row = 0; row < count; row++) {
        Value *fields = values_alloc(call->arena, width);
        for (size_t i = 0; i < width; i++) {
            bool is_total = is_cube ? row >> (width - 1 - i) & 1 : i + row >= width;
            bool is_unknown = value_is_null(args[i]) && type_is_text(schema_field(schema, i).type);
            fields[i] = is_total     ? *marker
                        : is_unknown ? value_chararray(text_of("unknown"))
                                     : args[i];
        }
        tuples[row] = value_tuple(fields, width);
    }
    return value_bag(tuples, count);
}

static bool bind_dimensions(Binding *binding) {
    Arena *arena = binding->arena;
    Value marker =
        binding->option_count ? value_chararray(text_of(binding->options[0])) : value_null();
    binding->data = arena_copy(arena, &marker, sizeof marker);
    binding->result.name = "dimensions";
    if (!exprs_have_spread(binding->args, binding->arg_count)) {
        Schema *schema = schema_new(binding->arg_count, arena);
        for (size_t i = 0; i < schema->count; i++)
            schema->fields[i] =
                field_in_common(binding->args[i]->field, field_of_type(marker.type), arena);
        binding->result.inner = schema;
    }
    return binding_expect_options(binding, 0, 1);
}

static Value to_bag(Call *call, const Value *args) {
    Value *tuples = values_alloc(call->arena, call->arg_count);
    for (size_t i = 0; i < call->arg_count; i++)
        tuples[i] = args[i].type == TYPE_TUPLE ? args[i] : TUPLE_OF(call->arena, args[i]);
    return value_bag(tuples, call->arg_count);
}

static bool bind_to_bag(Binding *binding) {
    Arena *arena = binding->arena;
    Field common = field_of_type(TYPE_NULL);
    for (size_t i = 0; i < binding->arg_count; i++) {
        Field row = binding->args[i]->field;
        if (row.type != TYPE_TUPLE && row.type != TYPE_NULL)
            row = field_of_tuple(NULL, SCHEMA_OF(arena, field_named(row, NULL)));
        common = field_in_common(common, row, arena);
    }
    binding->result.inner = common.type == TYPE_NULL ? schema_new(1, arena) : common.inner;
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

static Value size(Call *call, const Value *args) {
    if (args[0].type == TYPE_CHARARRAY)
        return value_long((int64_t)utf16_length(value_text(args[0])));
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
static const Expr *size_by_count(const Expr *call, Arena *arena) {
    const Expr *bag = call->args[0];
    if (bag->field.type != TYPE_BAG || bag->kind == EXPR_CALL)
        return NULL;
    return expr_call(library_find("COUNT_STAR"), EXPRS(bag), call, arena);
}

static const Expr *emptiness_by_count(const Expr *call, Arena *arena) {
    const Expr *sides[] = {size_by_count(call, arena),
                           expr_constant(arena, call->span, value_long(0))};
    Expr comparison = {EXPR_COMPARE, call->span, call->field, sides, 2, .op = COMPARE_EQUAL};
    return sides[0] ? expr_new(arena, comparison) : NULL;
}

static Value arity(Call *call, const Value *args) {
    return value_int((int32_t)call->arg_count);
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
    {.name = "PluckTuple",
     .overloads = OVERLOADS({"(any...) -> ()", to_tuple}),
     .takes_nulls = true,
     .bind = bind_pluck,
     .simplify = build_in_place,
     .doc =
         "A tuple of the arguments whose names start with, or match, the pattern in DEFINE. With "
         "'false' after the pattern, of the others.",
     .define = "'pen::', 'false'",
     .example = "PluckTuple(1, 2)",
     .result = "(1,2)"},
    {.name = "TransposeTupleToBag",
     .package = DATAFU_UTIL,
     .overloads = OVERLOADS({"(any...) -> {}", transpose}),
     .takes_nulls = true,
     .bind = bind_transpose,
     .doc = "A bag with the name and value of each argument, as `key` and `value`.",
     .example = "TransposeTupleToBag(Median({(3)}).quantile_0_5)",
     .result = "{(quantile_0_5,3.0)}"},
    {.name = "CubeDimensions",
     .overloads = OVERLOADS({"(any...) -> {}", dimensions}),
     .takes_nulls = true,
     .variant = true,
     .bind = bind_dimensions,
     .doc =
         "A tuple for each way to replace some arguments by null, or by the text in DEFINE. Text "
         "that was null becomes `unknown`.",
     .define = "'*'",
     .example = "CubeDimensions('a', 'b')",
     .result = "{(a,b),(a,*),(*,b),(*,*)}"},
    {.name = "RollupDimensions",
     .overloads = OVERLOADS({"(any...) -> {}", dimensions}),
     .takes_nulls = true,
     .bind = bind_dimensions,
     .doc = "CubeDimensions, replacing only from the end.",
     .example = "RollupDimensions('a', 'b')",
     .result = "{(a,b),(a,),(,)}"},
    {.name = "SIZE",
     .overloads = OVERLOADS({"(any) -> long", size}),
     .simplify = size_by_count,
     .doc = "The number of members of a tuple, bag or map, of UTF-16 units in a chararray, or of "
            "bytes in a bytearray. Anything else has size 1.",
     .example = "SIZE('piglet')",
     .result = "6"},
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
