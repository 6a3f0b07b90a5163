/* DataFu's joins of the bags in one row. Unlike in JOIN, null keys match each other. */
#include "stdlib/collections.h"

typedef enum JoinKind { JOIN_INNER, JOIN_LEFT, JOIN_FULL } JoinKind;

typedef struct BagJoin {
    JoinKind kind;
    size_t *key_columns; /* One for each bag. */
} BagJoin;

/* `sides` has each bag's tuples for one key. A side with none gives nulls. */
static bool add_product(Call *call, const Items *sides, ValueList *joined) {
    double count = 1;
    for (size_t side = 0; side < call->arg_count; side++)
        count *= (double)size_max(sides[side].count, 1);
    if (!call_check_bag_size(call, count + (double)joined->count))
        return false;
    size_t width = call->expr->field.inner->count;
    for (size_t row = 0; row < (size_t)count; row++) {
        Value *fields = values_alloc(call->arena, width), *out = fields;
        for (size_t side = 0, choice = row; side < call->arg_count; side++) {
            Items tuples = sides[side];
            Value tuple = tuples.count ? tuples.at[choice % tuples.count] : value_null();
            choice /= size_max(tuples.count, 1);
            for (size_t i = 0; i < call->expr->args[side]->field.inner->count; i++)
                *out++ = tuple_field(tuple, i, call->arena);
        }
        value_list_add(joined, value_tuple(fields, width), call->arena);
    }
    return true;
}

static bool has_match(JoinKind kind, const Items *sides, size_t count) {
    size_t required = kind == JOIN_INNER ? count : kind == JOIN_LEFT ? 1 : 0;
    for (size_t side = 0; side < required; side++)
        if (sides[side].count == 0)
            return false;
    return true;
}

/* One stable sort of all the tuples puts each key's together, and in the order of their bags. */
static Value join_bags(Call *call, const Value *args) {
    const BagJoin *join = call->data;
    Arena *arena = call->arena;
    Items tuples = items_joined((Items){args, call->arg_count}, arena);
    Value *keys = values_alloc(arena, tuples.count), *sorted = values_alloc(arena, tuples.count);
    size_t *owners = ARENA_ARRAY(arena, size_t, tuples.count);
    for (size_t side = 0, at = 0; side < call->arg_count; side++) {
        for (size_t end = at + args[side].length; at < end; at++) {
            keys[at] = tuple_field(tuples.at[at], join->key_columns[side], arena);
            owners[at] = side;
        }
    }
    const SortEntry *entries = sort_keys(call, (Items){keys, tuples.count}, KEY_GROUPED);
    Items *sides = ARENA_ARRAY(arena, Items, call->arg_count);
    ValueList joined = {0};
    for (size_t i = 0; i < tuples.count; i++) {
        sorted[i] = tuples.at[entry_index(entries[i])];
        Items *side = &sides[owners[entry_index(entries[i])]];
        *side = (Items){&sorted[i - side->count], side->count + 1};
        if (i + 1 < tuples.count && !entries[i + 1].starts_run)
            continue;
        if (has_match(join->kind, sides, call->arg_count) && !add_product(call, sides, &joined))
            return value_null();
        memset(sides, 0, call->arg_count * sizeof *sides);
    }
    return value_bag(joined.at, joined.count);
}

static const Schema *prefixed_fields(const Field *bag, Arena *arena) {
    Schema *schema = schema_copy(bag->inner, arena);
    for (Field *field = schema->fields; bag->name && field < schema->fields + schema->count;
         field++)
        field->name = field->name ? arena_printf(arena, "%s::%s", bag->name, field->name) : NULL;
    return schema;
}

static bool read_kind(Binding *binding, JoinKind *kind) {
    static const char *const names[] = {
        [JOIN_INNER] = "inner", [JOIN_LEFT] = "left", [JOIN_FULL] = "full"};
    JoinKind usual = (JoinKind)binding->function->variant;
    for (*kind = JOIN_INNER; *kind <= JOIN_FULL; ++*kind)
        if (text_is_word(binding_option(binding, 0, names[usual]), names[*kind]))
            return binding_expect_options(binding, 0, usual == JOIN_INNER);
    return binding_fail(binding, "DEFINE can give it 'inner', 'left' or 'full'");
}

/* The names of the keys are resolved here, which leaves only the bags as arguments. */
static bool bind_join(Binding *binding) {
    Arena *arena = binding->arena;
    BagJoin *join = ARENA_NEW(arena, BagJoin);
    join->key_columns = ARENA_ARRAY(arena, size_t, binding->arg_count);
    const Schema *fields = schema_new(0, arena);
    for (size_t i = 0; i < binding->arg_count; i += 2) {
        const Field *bag = &binding->args[i]->field;
        Text key =
            i + 1 < binding->arg_count ? expr_constant_text(binding->args[i + 1]) : (Text){0};
        if (bag->type != TYPE_BAG || !bag->inner || !key.bytes)
            return binding_fail(binding, "it takes bags with known fields, each followed by the "
                                         "name of its key in quotes");
        if (!schema_resolve(bag->inner, arena_string(arena, key), binding->span,
                            &join->key_columns[i / 2], binding->err))
            return false;
        fields = schema_joined(fields, prefixed_fields(bag, arena), arena);
        binding->args[i / 2] = binding->args[i];
    }
    binding->arg_count /= 2;
    binding->result.inner = fields;
    binding->data = join;
    return read_kind(binding, &join->kind);
}

static const Overload overloads[] = {
    {"({}, key:chararray, {}, key:chararray, any...) -> {}", join_bags}, {0}};

static const Function functions[] = {
    {.name = "BagJoin",
     .package = DATAFU_BAGS,
     .overloads = overloads,
     .takes_nulls = true,
     .variant = JOIN_INNER,
     .bind = bind_join,
     .doc = "Joins two or more bags on the named keys. DEFINE may give 'inner', 'left' or 'full'.",
     .example = "BagJoin((bag{(a:int)}){(1), (2)}, 'a', (bag{(b:int)}){(2)}, 'b')",
     .result = "{(2,2)}"},
    {.name = "BagLeftOuterJoin",
     .package = DATAFU_BAGS,
     .overloads = overloads,
     .takes_nulls = true,
     .variant = JOIN_LEFT,
     .bind = bind_join,
     .doc = "BagJoin, keeping every tuple of the first bag.",
     .example = "BagLeftOuterJoin((bag{(a:int)}){(1), (2)}, 'a', (bag{(b:int)}){(2)}, 'b')",
     .result = "{(1,),(2,2)}"},
};

const Family bag_join_family = FAMILY("Joins of bags", functions);
