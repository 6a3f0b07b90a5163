/* HiveQL's functions on arrays and maps. */
#include "data/compare.h"
#include "data/member_index.h"
#include "stdlib/hive.h"

Value hive_array(Items elements, Arena *arena) {
    Value *tuples = values_alloc(arena, elements.count);
    for (size_t i = 0; i < elements.count; i++)
        tuples[i] = value_tuple(&elements.at[i], 1);
    return value_bag(tuples, elements.count);
}

static Value make_array(Call *call, const Value *args) {
    const Value *elements = arena_copy(call->arena, args, call->arg_count * sizeof *args);
    return hive_array((Items){elements, call->arg_count}, call->arena);
}

static Value make_map(Call *call, const Value *args) {
    for (size_t i = 0; i < call->arg_count; i += 2)
        if (value_is_null(args[i]))
            return call_warn(call, "got a null key", value_null());
    return value_map(arena_copy(call->arena, args, call->arg_count * sizeof *args),
                     call->arg_count / 2);
}

static Value as_key(Call *call, const Value *args) {
    Cast cast = call_hive_cast(call);
    return hive_map_key(args[0], call_hive_type(call, args, 1), &cast);
}

static Value size(Call *call, const Value *args) {
    if (value_is_null(args[0]))
        return value_int(-1);
    return value_int(
        (int32_t)(value_items(args[0], call->arena).count >> (args[0].type == TYPE_MAP)));
}

static Value subscript(Call *call, const Value *args) {
    if (args[0].type == TYPE_MAP)
        return member_indexes_lookup(call->members, args[0], value_text(args[1]), call->arena);
    Items tuples = value_items(args[0], call->arena);
    size_t index = (size_t)args[1].integer;
    return index < tuples.count ? tuple_field(tuples.at[index], 0, call->arena) : value_null();
}

static Value contains(Call *call, const Value *args) {
    Items tuples = value_items(args[0], call->arena);
    for (size_t i = 0; !value_is_null(args[1]) && i < tuples.count; i++)
        if (value_equal(tuple_field(tuples.at[i], 0, call->arena), args[1]))
            return value_boolean(true);
    return value_boolean(false);
}

static Value sort(Call *call, const Value *args) {
    Items tuples = value_items(args[0], call->arena);
    return first_by_key(call, tuples, items_column(tuples, 0, call->arena), KEY_ASCENDING,
                        (int64_t)tuples.count);
}

/* With a type, the elements are told apart by their text, since the engine's bags have no order. */
static Value distinct(Call *call, const Value *args) {
    Items tuples = value_items(args[0], call->arena);
    Value *keys = values_alloc(call->arena, tuples.count);
    Cast cast = call_hive_cast(call);
    for (size_t i = 0; i < tuples.count; i++) {
        keys[i] = tuple_field(tuples.at[i], 0, call->arena);
        if (call->arg_count > 1)
            keys[i] = hive_map_key(keys[i], call_hive_type(call, args, 1), &cast);
    }
    return keep_first_by_key(call, tuples, (Items){keys, tuples.count});
}

static const Function functions[] = {
    HIVE_BODY("array", make_array, .takes_nulls = true),
    HIVE_BODY("map", make_map, .takes_nulls = true),
    HIVE_BODY("key", as_key),
    HIVE_BODY("size", size, .takes_nulls = true),
    HIVE_BODY("subscript", subscript),
    HIVE_BODY("array_contains", contains, .takes_nulls = true),
    HIVE_BODY("sort_array", sort),
    HIVE_BODY("array_distinct", distinct),
};

const Family hive_collection_family = FAMILY(NULL, functions);
