/* Functions that compare the tuples of bags. Each sorts once, so no input need be in order, and
 * gives tuples in the order in which they first appear. A null bag counts as an empty one. */
#include "data/compare.h"
#include "stdlib/collections.h"

/* Which of the distinct tuples to keep. */
typedef enum SetRule { IN_ANY, IN_ALL, IN_FIRST_ONLY, IN_ONE_ONLY } SetRule;

typedef struct Presence {
    uint32_t bag_count, last_bag;
} Presence;

static bool is_kept(SetRule rule, Presence presence, size_t bag_count) {
    return rule == IN_ANY ? true
           : rule == IN_ALL
               ? presence.bag_count == bag_count
               : presence.bag_count == 1 && (rule == IN_ONE_ONLY || !presence.last_bag);
}

static Value combine(Call *call, const Value *args) {
    Items tuples = items_joined((Items){args, call->arg_count}, call->arena);
    const uint32_t *firsts = find_first_equals(call, tuples);
    Presence *presences = ARENA_ARRAY(call->arena, Presence, tuples.count);
    for (uint32_t bag = 0, at = 0; bag < call->arg_count; bag++) {
        for (size_t i = 0; i < args[bag].length; i++) {
            Presence *presence = &presences[firsts[at++]];
            if (presence->bag_count == 0 || presence->last_bag != bag)
                *presence = (Presence){presence->bag_count + 1, bag};
        }
    }
    ValueList kept = {0};
    for (size_t i = 0; i < tuples.count; i++)
        if (firsts[i] == i && is_kept(call->function->variant, presences[i], call->arg_count))
            value_list_add(&kept, tuples.at[i], call->arena);
    return value_bag(kept.at, kept.count);
}

static bool is_bag_or_null(Value value) {
    return value.type == TYPE_BAG || value_is_null(value);
}

static Value differ(Call *call, const Value *args) {
    bool has_bag = args[0].type == TYPE_BAG || args[1].type == TYPE_BAG;
    if (has_bag && is_bag_or_null(args[0]) && is_bag_or_null(args[1]))
        return combine(call, args);
    Value *pair = values_alloc(call->arena, 2);
    for (size_t i = 0; i < 2; i++)
        pair[i] = TUPLE_OF(call->arena, args[i]);
    return value_bag(pair, value_equal(args[0], args[1]) ? 0 : 2);
}

/* DataFu gives back the first of two bags untouched if there is nothing to take from it. */
static Value set_difference(Call *call, const Value *args) {
    bool is_untouched = call->arg_count == 2 && args[0].length && !args[1].length;
    return is_untouched ? args[0] : combine(call, args);
}

static Value distinct_by(Call *call, const Value *args) {
    Items tuples = value_items(args[0], call->arena);
    return keep_first_by_key(call, tuples, items_projected(tuples, call->data, call->arena));
}

static bool bind_distinct_by(Binding *binding) {
    Columns *columns = ARENA_NEW(binding->arena, Columns);
    for (size_t i = 0; i < binding->option_count; i++) {
        int64_t position;
        if (!binding_integer_option(binding, i, 0, &position))
            return false;
        ARENA_APPEND(binding->arena, columns->at, columns->count, (size_t)position);
    }
    binding->data = columns;
    binding->result.inner = binding->args[0]->field.inner;
    return binding_expect_options(binding, 1, SIZE_MAX);
}

static Value count_distinct_up_to(Call *call, const Value *args) {
    const int64_t *limit = call->data;
    return value_int((int32_t)size_min(combine(call, args).length, (size_t)*limit));
}

static bool bind_limit(Binding *binding) {
    int64_t *limit = ARENA_NEW(binding->arena, int64_t);
    binding->data = limit;
    return binding_expect_options(binding, 1, 1) && binding_integer_option(binding, 0, 0, limit);
}

static Value count_each(Call *call, const Value *args) {
    const bool *is_flat = call->data;
    const Schema *schema = call->expr->args[0]->field.inner;
    Items tuples = value_items(args[0], call->arena);
    ValueList groups = group_by_key(call, tuples, tuples);
    Value *counted = values_alloc(call->arena, groups.count / 2);
    for (size_t i = 0; i < groups.count; i += 2) {
        Value count = value_int((int32_t)groups.at[i + 1].length);
        counted[i / 2] = *is_flat ? tuple_extended(groups.at[i], schema, count, call->arena)
                                  : TUPLE_OF(call->arena, groups.at[i], count);
    }
    return value_bag(counted, groups.count / 2);
}

static bool bind_count_each(Binding *binding) {
    Arena *arena = binding->arena;
    bool is_flat = text_is_word(binding_option(binding, 0, ""), "flatten");
    const Schema *counted = binding->args[0]->field.inner;
    if (!is_flat)
        counted = SCHEMA_OF(arena, field_of_tuple("tuple_schema", counted));
    binding->result.inner = schema_joined(counted, SCHEMA_OF(arena, {"count", TYPE_INT}), arena);
    binding->data = arena_copy(arena, &is_flat, sizeof is_flat);
    return binding_expect_options(binding, 0, 1);
}

static Value group_bag(Call *call, const Value *args) {
    const Columns *columns = call->data;
    Items tuples = value_items(args[0], call->arena);
    Items keys = columns->count == 1 ? items_column(tuples, columns->at[0], call->arena)
                                     : items_projected(tuples, columns, call->arena);
    ValueList groups = group_by_key(call, tuples, keys);
    Value *pairs = values_alloc(call->arena, groups.count / 2);
    for (size_t i = 0; i < groups.count; i += 2)
        pairs[i / 2] = value_tuple(&groups.at[i], 2);
    return value_bag(pairs, groups.count / 2);
}

/* The second argument only names the keys, so it is dropped. */
static bool bind_group_bag(Binding *binding) {
    Arena *arena = binding->arena;
    Field bag = binding->args[0]->field;
    const Schema *names = binding->args[1]->field.inner;
    if (!bag.inner || !names)
        return binding_fail(binding, "it needs to know the fields of both bags");
    Columns *columns = ARENA_NEW(arena, Columns);
    *columns = (Columns){ARENA_ARRAY(arena, size_t, names->count), names->count};
    Schema *keys = schema_new(names->count, arena);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->fields[i].name;
        if (!name)
            return binding_fail(binding, "the fields to group by need names");
        if (!schema_resolve(bag.inner, name, binding->span, &columns->at[i], binding->err))
            return false;
        keys->fields[i] = bag.inner->fields[columns->at[i]];
    }
    Field key = keys->count == 1 ? keys->fields[0] : field_of_tuple(NULL, keys);
    binding->result.inner = SCHEMA_OF(arena, field_named(key, "group"), bag);
    binding->data = columns;
    binding->arg_count = 1;
    return binding_expect_options(binding, 0, 0);
}

static const Function functions[] = {
    {.name = "Distinct",
     .overloads = OVERLOADS({"({}) -> {}", combine}),
     .takes_nulls = true,
     .variant = IN_ANY,
     .doc = "The distinct tuples of a bag.",
     .example = "Distinct({(1), (2), (1)})",
     .result = "{(1),(2)}"},
    {.name = "DIFF",
     .overloads = OVERLOADS({"(any, any) -> {}", differ}),
     .takes_nulls = true,
     .variant = IN_ONE_ONLY,
     .doc = "The distinct tuples that are in just one of two bags. Of two other values, both if "
            "they differ.",
     .example = "DIFF({(1), (2)}, {(2), (3)})",
     .result = "{(1),(3)}"},
    {.name = "SUBTRACT",
     .overloads = OVERLOADS({"({}, {}) -> {}", combine}),
     .takes_nulls = true,
     .variant = IN_FIRST_ONLY,
     .doc = "The distinct tuples of the first bag that are not in the second.",
     .example = "SUBTRACT({(1), (2)}, {(2), (3)})",
     .result = "{(1)}"},
    {.name = "SetUnion",
     .package = DATAFU_SETS,
     .overloads = OVERLOADS({"({}, {}...) -> {}", combine}),
     .takes_nulls = true,
     .variant = IN_ANY,
     .bind = bind_like_bags,
     .doc = "The distinct tuples that are in any of the bags.",
     .example = "SetUnion({(1), (2)}, {(2), (3)})",
     .result = "{(1),(2),(3)}"},
    {.name = "SetIntersect",
     .package = DATAFU_SETS,
     .overloads = OVERLOADS({"({}, {}...) -> {}", combine}),
     .takes_nulls = true,
     .variant = IN_ALL,
     .bind = bind_like_first,
     .doc = "The distinct tuples that are in all of the bags.",
     .example = "SetIntersect({(1), (2)}, {(2), (3)})",
     .result = "{(2)}"},
    {.name = "SetDifference",
     .package = DATAFU_SETS,
     .overloads = OVERLOADS({"({}, {}, {}...) -> {}", set_difference}),
     .takes_nulls = true,
     .variant = IN_FIRST_ONLY,
     .bind = bind_like_first,
     .doc = "The tuples of the first bag that are in none of the others.",
     .example = "SetDifference({(1), (2)}, {(2), (3)})",
     .result = "{(1)}"},
    {.name = "DistinctBy",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}) -> {}", distinct_by}),
     .bind = bind_distinct_by,
     .doc = "The first tuple for each value of the fields whose positions, from 0, DEFINE gives.",
     .define = "'0'",
     .example = "DistinctBy({('a', 1), ('a', 2), ('b', 3)})",
     .result = "{(a,1),(b,3)}"},
    {.name = "CountDistinctUpTo",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}) -> int", count_distinct_up_to}),
     .takes_nulls = true,
     .variant = IN_ANY,
     .bind = bind_limit,
     .doc = "The number of distinct tuples, or the limit given in DEFINE if that is less.",
     .define = "'2'",
     .example = "CountDistinctUpTo({(1), (2), (3)})",
     .result = "2"},
    {.name = "CountEach",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"({}) -> {}", count_each}),
     .bind = bind_count_each,
     .doc = "Each distinct tuple with its count. With 'flatten' in DEFINE the count is appended to "
            "the tuple.",
     .example = "CountEach({('a'), ('b'), ('a')})",
     .result = "{((a),2),((b),1)}"},
    {.name = "BagGroup",
     .package = DATAFU_BAGS,
     .overloads = OVERLOADS({"(tuples:{}, keys:{}) -> {}", group_bag}),
     .bind = bind_group_bag,
     .doc = "GROUP within a bag, by the fields that the second names, as in BagGroup(b, b.(x, y)).",
     .example = "BagGroup((bag{(k:int, v:int)}){(1, 5), (1, 6)}, (bag{(k:int)}){(1)})",
     .result = "{(1,{(1,5),(1,6)})}"},
};

const Family set_family = FAMILY("Bags as sets", functions);
