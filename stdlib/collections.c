#include "stdlib/collections.h"

#include "data/compare.h"

/* Up to this many members are kept in order by insertion, which is quick since most are too late.
 */
enum { INSERTED_MAX = 32 };

Items items_joined(Items parts, Arena *arena) {
    size_t count = 0;
    for (size_t i = 0; i < parts.count; i++)
        count += value_items(parts.at[i], arena).count;
    Value *joined = values_alloc(arena, count), *out = joined;
    for (size_t i = 0; i < parts.count; i++) {
        Items items = value_items(parts.at[i], arena);
        for (size_t j = 0; j < items.count; j++)
            *out++ = items.at[j];
    }
    return (Items){joined, count};
}

Value tuple_extended(Value tuple, const Schema *schema, Value last, Arena *arena) {
    Items given = value_items(tuple, arena);
    size_t width = schema ? schema->count : given.count;
    Value *fields = values_alloc(arena, width + 1);
    for (size_t i = 0; i < width; i++)
        fields[i] = i < given.count ? given.at[i] : value_null();
    fields[width] = last;
    return value_tuple(fields, width + 1);
}

Items items_column(Items tuples, size_t index, Arena *arena) {
    Value *column = values_alloc(arena, tuples.count);
    for (size_t i = 0; i < tuples.count; i++)
        column[i] = tuple_field(tuples.at[i], index, arena);
    return (Items){column, tuples.count};
}

Items items_projected(Items tuples, const Columns *columns, Arena *arena) {
    Value *projected = values_alloc(arena, tuples.count);
    for (size_t i = 0; i < tuples.count; i++) {
        Value *fields = values_alloc(arena, columns->count);
        for (size_t j = 0; j < columns->count; j++)
            fields[j] = tuple_field(tuples.at[i], columns->at[j], arena);
        projected[i] = value_tuple(fields, columns->count);
    }
    return (Items){projected, tuples.count};
}

bool call_check_bag_size(Call *call, double count) {
    if (count > UINT32_MAX)
        call_fail(call, "a bag would have more than %u tuples", UINT32_MAX);
    return count <= UINT32_MAX;
}

SortEntry *sort_keys(Call *call, Items keys, KeyOrder order) {
    SortEntry *entries = arena_alloc(call->arena, 2 * keys.count * sizeof *entries);
    for (uint32_t i = 0; i < keys.count; i++) {
        Buffer *record = call_text(call);
        key_add(record, keys.at[i], order);
        buffer_add_bytes(record, &i, sizeof i);
        entries[i] = sort_entry(buffer_text(record), record->length - sizeof i, call->arena);
    }
    sort_entries(entries, entries + keys.count, keys.count);
    return entries;
}

static void insert_first(Items keys, int sign, uint32_t *first, size_t count) {
    for (uint32_t i = 0; i < keys.count; i++) {
        size_t at = size_min(i, count);
        for (; at > 0 && sign * value_compare(keys.at[i], keys.at[first[at - 1]]) < 0; at--)
            first[at] = first[at - 1];
        first[at] = i;
    }
}

Value first_by_key(Call *call, Items members, Items keys, KeyOrder order, int64_t most) {
    size_t count = most > 0 ? size_min((size_t)most, keys.count) : 0;
    uint32_t first[INSERTED_MAX + 1] = {0};
    const SortEntry *entries = count > INSERTED_MAX ? sort_keys(call, keys, order) : NULL;
    if (!entries)
        insert_first(keys, order == KEY_DESCENDING ? -1 : 1, first, count);
    Value *kept = values_alloc(call->arena, count);
    for (size_t i = 0; i < count; i++)
        kept[i] = members.at[entries ? entry_index(entries[i]) : first[i]];
    return value_bag(kept, count);
}

const uint32_t *find_first_equals(Call *call, Items keys) {
    const SortEntry *entries = sort_keys(call, keys, KEY_GROUPED);
    uint32_t *firsts = arena_alloc(call->arena, keys.count * sizeof *firsts);
    for (size_t i = 0, first = 0; i < keys.count; i++) {
        first = entries[i].starts_run ? entry_index(entries[i]) : first;
        firsts[entry_index(entries[i])] = (uint32_t)first;
    }
    return firsts;
}

Value keep_first_by_key(Call *call, Items members, Items keys) {
    const uint32_t *firsts = find_first_equals(call, keys);
    Value *kept = values_alloc(call->arena, keys.count);
    size_t count = 0;
    for (size_t i = 0; i < keys.count; i++)
        if (firsts[i] == i)
            kept[count++] = members.at[i];
    return value_bag(kept, count);
}

ValueList group_by_key(Call *call, Items members, Items keys) {
    const SortEntry *entries = sort_keys(call, keys, KEY_GROUPED);
    Value *sorted = values_alloc(call->arena, keys.count);
    Value *bags = ARENA_ARRAY(call->arena, Value, keys.count); /* At each first member's index. */
    for (size_t i = 0, first = 0; i < keys.count; i++) {
        sorted[i] = members.at[entry_index(entries[i])];
        if (entries[i].starts_run)
            bags[first = entry_index(entries[i])] = value_bag(&sorted[i], 0);
        bags[first].length++;
    }
    ValueList groups = {0};
    for (size_t i = 0; i < keys.count; i++) {
        if (value_is_null(bags[i]))
            continue;
        value_list_add(&groups, keys.at[i], call->arena);
        value_list_add(&groups, bags[i], call->arena);
    }
    return groups;
}

const Schema *schema_joined(const Schema *first, const Schema *second, Arena *arena) {
    return first && second ? schema_concat(first, second, arena) : NULL;
}

Field field_in_common(Field a, Field b, Arena *arena) {
    if (a.type == TYPE_NULL || b.type == TYPE_NULL)
        return a.type == TYPE_NULL ? b : a;
    if (a.type != b.type)
        return (Field){a.name, TYPE_BYTEARRAY};
    if (!a.inner || !b.inner || a.inner->count != b.inner->count)
        return (Field){a.name, a.type};
    Schema *inner = schema_new(a.inner->count, arena);
    for (size_t i = 0; i < inner->count; i++)
        inner->fields[i] = field_in_common(a.inner->fields[i], b.inner->fields[i], arena);
    a.inner = inner;
    return a;
}

Field arguments_in_common(const Binding *binding, size_t first, size_t step) {
    Field common = field_of_type(TYPE_NULL);
    for (size_t i = first; i < binding->arg_count; i += step)
        common = field_in_common(common, binding->args[i]->field, binding->arena);
    return common.type == TYPE_NULL ? field_of_type(TYPE_BYTEARRAY) : field_named(common, NULL);
}

bool bind_like_first(Binding *binding) {
    binding->result.inner = binding->args[0]->field.inner;
    return binding_expect_options(binding, 0, 0);
}

bool bind_like_bags(Binding *binding) {
    Field common = field_of_type(TYPE_NULL);
    for (size_t i = 0; i < binding->arg_count; i++) {
        Field field = binding->args[i]->field;
        if (field.type == TYPE_BAG || field.type == TYPE_TUPLE)
            common = field_in_common(common, field_of_bag(NULL, field.inner), binding->arena);
    }
    binding->result.inner = common.inner;
    return binding_expect_options(binding, 0, 0);
}
