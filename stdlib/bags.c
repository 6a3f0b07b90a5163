/* Functions that pick from bags, join them end to end, and change their shape. */
#include "base/utf8.h"
#include "data/compare.h"
#include "data/format.h"
#include "stdlib/collections.h"

/* Which end of which column is wanted. */
typedef struct Extreme {
    size_t column;
    KeyOrder order;
} Extreme;

static bool check_column(Call *call, Items tuples, int64_t column) {
    const Schema *schema = call->expr->field.inner;
    size_t width = schema ? schema->count : SIZE_MAX;
    if (tuples.count && (column < 0 || (size_t)column >= width))
        call_fail(call, "the tuples have no field $%lld", (long long)column);
    return !context_failed(call->context);
}

static Value top(Call *call, const Value *args) {
    const Extreme *extreme = call->data;
    Items tuples = value_items(args[2], call->arena);
    if (!check_column(call, tuples, args[1].integer))
        return value_null();
    Items keys = items_column(tuples, (size_t)args[1].integer, call->arena);
    return first_by_key(call, tuples, keys, extreme->order, args[0].integer);
}

static const Expr *limited(const Expr *bag, int64_t count, Arena *arena) {
    ExprList args = EXPRS(bag, expr_constant(arena, bag->span, value_long(count)));
    return expr_new(arena, (Expr){EXPR_BAG_LIMIT, bag->span, bag->field, args.at, args.count});
}

/* As a nested ORDER and LIMIT. NULL unless the tuples are known to have that column. */
static const Expr *first_in_order(const Expr *bag, int64_t column, const KeyOrder *order,
                                  int64_t count, Arena *arena) {
    if (!bag->field.inner || (uint64_t)column >= bag->field.inner->count)
        return NULL;
    const Expr *key = expr_field(arena, expr_bag_element(arena, bag), (size_t)column);
    Expr sort = {EXPR_BAG_SORT, bag->span, bag->field,
                 &bag,          1,         expr_sort_key(arena, EXPRS(key), order)};
    return limited(expr_new(arena, sort), count, arena);
}

static const Expr *top_of_group(const Expr *call, Arena *arena) {
    const Extreme *extreme = call->callee->data;
    const Expr *count = call->args[0], *column = call->args[1];
    if (count->kind != EXPR_CONSTANT || column->kind != EXPR_CONSTANT ||
        value_is_null(count->constant) || value_is_null(column->constant))
        return NULL;
    return first_in_order(call->args[2], column->constant.integer, &extreme->order,
                          count->constant.integer, arena);
}

static const Expr *with_bag(const Expr *call, const Expr *bag, Arena *arena) {
    Expr model = *call;
    model.args = expr_list_copy((ExprList){call->args, call->arg_count}, arena).at;
    model.args[0] = bag;
    return expr_new(arena, model);
}

static bool bind_top(Binding *binding) {
    static const Extreme least = {.order = KEY_ASCENDING}, greatest = {.order = KEY_DESCENDING};
    binding->data = text_is_word(binding_option(binding, 0, "desc"), "asc") ? &least : &greatest;
    binding->result = binding->args[2]->field;
    return binding_expect_options(binding, 0, 1);
}

static Value extreme_tuple(Call *call, const Value *args) {
    const Extreme *extreme = call->data;
    Items tuples = value_items(args[0], call->arena);
    Value best = value_null(), best_key = value_null();
    if (!check_column(call, tuples, (int64_t)extreme->column))
        return best;
    int sign = extreme->order == KEY_DESCENDING ? 1 : -1;
    for (size_t i = 0; i < tuples.count; i++) {
        Value key = tuple_field(tuples.at[i], extreme->column, call->arena);
        if (!value_is_null(key) &&
            (value_is_null(best_key) || sign * value_compare(key, best_key) > 0)) {
            best = tuples.at[i];
            best_key = key;
        }
    }
    return best;
}

/* Only for the greatest, since the least of an ORDER may be a null. */
static const Expr *extreme_of_group(const Expr *call, Arena *arena) {
    const Extreme *extreme = call->callee->data;
    const Expr *first =
        extreme->order == KEY_DESCENDING
            ? first_in_order(call->args[0], (int64_t)extreme->column, &extreme->order, 1, arena)
            : NULL;
    return first ? with_bag(call, first, arena) : NULL;
}

static bool asks_for_least(Text order) {
    static const char *const beginnings[] = {"min", "desc", "-", "small", "least"};
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (text_is_word((Text){order.bytes, size_min(order.length, strlen(beginnings[i]))},
                         beginnings[i]))
            return true;
    return false;
}

/* The variant is the number of arguments that DEFINE may give. */
static bool bind_extreme_tuple(Binding *binding) {
    int64_t position = 1;
    if (!binding_expect_options(binding, 0, (size_t)binding->function->variant) ||
        (binding->option_count && !binding_integer_option(binding, 0, 1, &position)))
        return false;
    bool is_least = asks_for_least(text_trim(binding_option(binding, 1, "max")));
    Extreme extreme = {(size_t)position - 1, is_least ? KEY_ASCENDING : KEY_DESCENDING};
    binding->data = arena_copy(binding->arena, &extreme, sizeof extreme);
    binding->result = field_of_tuple(binding->args[0]->field.name, binding->args[0]->field.inner);
    return true;
}

static Value first_tuple(Call *call, const Value *args) {
    return args[0].length ? value_items(args[0], call->arena).at[0] : args[1];
}

static const Expr *first_of_group(const Expr *call, Arena *arena) {
    return with_bag(call, limited(call->args[0], 1, arena), arena);
}

static Value nth_tuple(Call *call, const Value *args) {
    Items tuples = value_items(args[0], call->arena);
    if (!value_is_null(args[1]) && (uint64_t)args[1].integer < tuples.count)
        return tuples.at[args[1].integer];
    return call->arg_count > 2 ? args[2] : value_null();
}

/* The default, which comes last, is cast to the type of the bag's tuples. */
static bool bind_one_tuple(Binding *binding) {
    const Field *bag = &binding->args[0]->field;
    const Expr **last = &binding->args[binding->arg_count - 1];
    binding->result = field_of_tuple(bag->tuple_name, bag->inner);
    if ((*last)->field.type == TYPE_TUPLE)
        *last = expr_cast(binding->arena, *last, binding->result);
    return binding_expect_options(binding, 0, 0);
}

static Value bag_to_string(Call *call, const Value *args) {
    Text separator = call->arg_count > 1 ? value_text(args[1]) : text_of("_");
    Items fields = items_joined(value_items(args[0], call->arena), call->arena);
    Buffer *out = call_text(call);
    for (size_t i = 0; i < fields.count; i++) {
        if (i)
            buffer_add_text(out, separator);
        if (value_is_null(fields.at[i]))
            buffer_add(out, "null");
        value_format(out, fields.at[i]);
    }
    if (out->length > UINT32_MAX)
        return call_fail(call, "the result would be longer than 4 GB");
    if (!utf8_is_valid(buffer_text(out))) /* Untyped bytes may be anything. */
        return call_cast(call, value_bytearray(buffer_text(out)), TYPE_CHARARRAY);
    return call_text_result(call);
}

static Value bag_to_tuple(Call *call, const Value *args) {
    Items fields = items_joined(value_items(args[0], call->arena), call->arena);
    return value_tuple(fields.at, fields.count);
}

static Value concatenate(Call *call, const Value *args) {
    Items tuples = items_joined((Items){args, call->arg_count}, call->arena);
    return value_bag(tuples.at, tuples.count);
}

static Value concatenate_inner(Call *call, const Value *args) {
    Items outer = value_items(args[0], call->arena);
    Value *bags = values_alloc(call->arena, outer.count);
    for (size_t i = 0; i < outer.count; i++)
        bags[i] = call_cast(call, tuple_field(outer.at[i], 0, call->arena), TYPE_BAG);
    Items tuples = items_joined((Items){bags, outer.count}, call->arena);
    return value_bag(tuples.at, tuples.count);
}

static bool bind_concatenate(Binding *binding) {
    if (binding->overload->body == concatenate)
        return bind_like_bags(binding);
    Field inner = schema_field(binding->args[0]->field.inner, 0);
    if (inner.type != TYPE_BAG && inner.type != TYPE_BYTEARRAY)
        return binding_fail(binding, "it takes several bags, or one bag of bags");
    binding->result.inner = inner.inner;
    return binding_expect_options(binding, 0, 0);
}

/* The variant is 1 to put the tuple last, and 0 to put it first. */
static Value add_tuple(Call *call, const Value *args) {
    Value parts[2];
    parts[call->function->variant] = value_bag(&args[1], !value_is_null(args[1]));
    parts[!call->function->variant] = args[0];
    return concatenate(call, parts);
}

static Value null_to_empty(Call *call, const Value *args) {
    return value_is_null(args[0]) ? value_bag(NULL, 0) : args[0];
}

static Value empty_to_null(Call *call, const Value *args) {
    return args[0].length ? args[0] : value_null();
}

static Value empty_to_null_fields(Call *call, const Value *args) {
    if (args[0].length)
        return args[0];
    const Schema *schema = call->expr->field.inner;
    size_t width = schema ? schema->count : 1;
    Value nulls = value_tuple(ARENA_ARRAY(call->arena, Value, width), width);
    return value_bag(arena_copy(call->arena, &nulls, sizeof nulls), 1);
}

static bool bind_same_field(Binding *binding) {
    binding->result = binding->args[0]->field;
    return binding_expect_options(binding, 0, 0);
}

static Value split(Call *call, const Value *args) {
    Items tuples = value_items(args[1], call->arena);
    size_t most = args[0].integer > 1 ? (size_t)args[0].integer : 1;
    ValueList parts = {0};
    for (size_t start = 0; start < tuples.count; start += most) {
        Value fields[] = {value_bag(tuples.at + start, size_min(most, tuples.count - start)),
                          value_int((int32_t)parts.count)};
        value_list_add(&parts, tuple_copied(fields, call->expr->field.inner->count, call->arena),
                       call->arena);
    }
    return value_bag(parts.at, parts.count);
}

static bool bind_split(Binding *binding) {
    bool has_index = text_is_word(binding_option(binding, 0, ""), "true");
    Field fields[] = {field_named(binding->args[1]->field, "data"), {"index", TYPE_INT}};
    binding->result.inner = schema_of(fields, has_index ? 2 : 1, binding->arena);
    return binding_expect_options(binding, 0, 1);
}

static const Function functions[] = {
    {.name = "TOP",
     .overloads = OVERLOADS({"(count:int, column:int, {}) -> {}", top}),
     .bind = bind_top,
     .of_group = top_of_group,
     .doc = "The tuples with the greatest values in a column, counted from 0, best first. With "
            "'ASC' in DEFINE, the least.",
     .example = "TOP(2, 0, {(3), (9), (5)})",
     .result = "{(9),(5)}"},
    {.name = "BagToString",
     .overloads = OVERLOADS({"({}) -> chararray", bag_to_string},
                            {"({}, separator:chararray) -> chararray", bag_to_string}),
     .doc = "Every field of every tuple, joined by the separator or by `_`. A null is written as "
            "`null`.",
     .example = "BagToString({('a', 1), ('b', 2)}, '-')",
     .result = "a-1-b-2"},
    {.name = "BagToTuple",
     .overloads = OVERLOADS({"({}) -> ()", bag_to_tuple}),
     .doc = "Every field of every tuple, in one tuple.",
     .example = "BagToTuple({('a', 1), ('b', 2)})",
     .result = "(a,1,b,2)"},
    {.name = "ExtremalTupleByNthField",
     .package = PIGGYBANK_EVALUATION,
     .overloads = OVERLOADS({"({}) -> ()", extreme_tuple}),
     .variant = 2,
     .bind = bind_extreme_tuple,
     .of_group = extreme_of_group,
     .doc = "The first tuple with the extreme value of a field. DEFINE gives its position, from 1, "
            "and 'max' or 'min'.",
     .define = "'2', 'min'",
     .example = "ExtremalTupleByNthField({('a', 5), ('b', 2)})",
     .result = "(b,2)"},
    {.name = "MaxTupleBy1stField",
     .package = PIGGYBANK_EVALUATION,
     .overloads = OVERLOADS({"({}) -> ()", extreme_tuple}),
     .bind = bind_extreme_tuple,
     .of_group = extreme_of_group,
     .doc = "The first tuple with the greatest first field.",
     .example = "MaxTupleBy1stField({(5, 'a'), (2, 'b')})",
     .result = "(5,a)"},
    {.name = "FirstTupleFromBag",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}, default:()) -> ()", first_tuple}),
     .takes_nulls = true,
     .bind = bind_one_tuple,
     .of_group = first_of_group,
     .doc = "The first tuple, or the default if there is none.",
     .example = "FirstTupleFromBag({(4), (7)}, null)",
     .result = "(4)"},
    {.name = "TupleFromBag",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}, index:long) -> ()", nth_tuple},
                            {"({}, index:long, default:()) -> ()", nth_tuple}),
     .takes_nulls = true,
     .bind = bind_one_tuple,
     .doc = "The tuple at an index, from 0, or the default if there is none.",
     .example = "TupleFromBag({(4), (7)}, 1)",
     .result = "(7)"},
    {.name = "BagConcat",
     .package = DATAFU_BAGS,
     .overloads =
         OVERLOADS({"(bags:{}) -> {}", concatenate_inner}, {"({}, {}, {}...) -> {}", concatenate}),
     .takes_nulls = true,
     .bind = bind_concatenate,
     .doc = "All the tuples of several bags, or of the bags in one bag.",
     .example = "BagConcat({(1), (2)}, {(2)})",
     .result = "{(1),(2),(2)}"},
    {.name = "AppendToBag",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}, ()) -> {}", add_tuple}),
     .takes_nulls = true,
     .variant = 1,
     .bind = bind_like_bags,
     .doc = "The bag with one more tuple at its end.",
     .example = "AppendToBag({(1)}, TOTUPLE(2))",
     .result = "{(1),(2)}"},
    {.name = "PrependToBag",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}, ()) -> {}", add_tuple}),
     .takes_nulls = true,
     .bind = bind_like_bags,
     .doc = "The bag with one more tuple at its start.",
     .example = "PrependToBag({(1)}, TOTUPLE(2))",
     .result = "{(2),(1)}"},
    {.name = "NullToEmptyBag",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}) -> {}", null_to_empty}),
     .takes_nulls = true,
     .bind = bind_same_field,
     .doc = "The bag, or an empty one for a null.",
     .example = "NullToEmptyBag(null)",
     .result = "{}"},
    {.name = "EmptyBagToNull",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}) -> {}", empty_to_null}),
     .bind = bind_same_field,
     .doc = "The bag, or null if it is empty.",
     .example = "EmptyBagToNull(SUBTRACT({(1)}, {(1)})) IS NULL",
     .result = "true"},
    {.name = "EmptyBagToNullFields",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}) -> {}", empty_to_null_fields}),
     .bind = bind_same_field,
     .doc = "The bag, or one tuple of nulls if it is empty, so that FLATTEN keeps the row.",
     .example = "EmptyBagToNullFields(TOP(0, 0, {(1, 2)}))",
     .result = "{(,)}"},
    {.name = "BagSplit",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"(size:int, {}) -> {}", split}),
     .bind = bind_split,
     .doc = "Cuts a bag into bags of at most that size. With 'true' in DEFINE each gets an index.",
     .example = "BagSplit(2, {(1), (2), (3)})",
     .result = "{({(1),(2)}),({(3)})}"},
};

const Family bag_family = FAMILY("Bags", functions);
