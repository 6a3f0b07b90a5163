#include "io/format/json_binding.h"

static Text name_to_match(const Binding *binding, Text name, Arena *arena) {
    if (!binding->is_of_table)
        return name;
    char *lower = arena_string(arena, name);
    for (size_t i = 0; i < name.length; i++)
        lower[i] = (char)(is_letter(lower[i]) ? lower[i] | 0x20 : lower[i]);
    return (Text){lower, name.length};
}

BoundField *binding_find(const Binding *binding, Json key, Arena *scratch) {
    return map_get(&binding->by_name, name_to_match(binding, json_text(key, scratch), scratch));
}

Binding *binding_new(const Schema *schema, bool is_of_table, Arena *arena) {
    Binding *binding = ARENA_NEW(arena, Binding);
    binding->is_of_table = is_of_table;
    binding->fields = ARENA_ARRAY(arena, BoundField, schema->count);
    binding->count = schema->count;
    for (size_t i = 0; i < schema->count; i++) {
        BoundField *bound = &binding->fields[i];
        bound->field = &schema->fields[i];
        if (bound->field->inner)
            bound->inner = binding_new(bound->field->inner, is_of_table, arena);
        if (bound->field->name)
            map_put(&binding->by_name, name_to_match(binding, text_of(bound->field->name), arena),
                    bound, arena);
    }
    return binding;
}

static void sample_value(const BoundField *bound, Json value, Arena *scratch) {
    Type type = bound->field->type;
    if (!bound->inner || value.kind != (type == TYPE_BAG ? JSON_ARRAY : JSON_OBJECT))
        return;
    if (type == TYPE_TUPLE) {
        binding_sample(bound->inner, value, scratch);
        return;
    }
    Json key, member;
    for (JsonWalk walk = json_walk(value.text.bytes); json_next(&walk, &key, &member);) {
        if (type == TYPE_MAP)
            sample_value(bound->inner->fields, member, scratch);
        else if (member.kind == JSON_OBJECT)
            binding_sample(bound->inner, member, scratch);
    }
}

void binding_sample(Binding *binding, Json object, Arena *scratch) {
    JsonWalk walk = json_walk(object.text.bytes);
    for (Json key = {0}, value; json_next(&walk, &key, &value);) {
        size_t position = walk.count - 1;
        BoundField *bound = binding_find(binding, key, scratch);
        if (bound) {
            bound->is_in_sample = binding->has_known_name = true;
            binding->is_out_of_line |= (size_t)(bound - binding->fields) != position;
            sample_value(bound, value, scratch);
        } else if (position < binding->count && !binding->fields[position].is_in_sample) {
            sample_value(&binding->fields[position], value, scratch);
        }
    }
    binding->is_out_of_line |= walk.count != binding->count;
    bool allows_positions =
        !binding->has_known_name /* (1) */ || !binding->is_out_of_line /* (2) */;
    binding->has_positional = false;
    for (size_t i = 0; i < binding->count; i++) {
        binding->fields[i].is_positional = allows_positions && !binding->fields[i].is_in_sample;
        binding->has_positional |= binding->fields[i].is_positional;
    }
}

void binding_save(const Binding *binding, Buffer *out) {
    buffer_add_char(out, (char)binding->has_known_name);
    for (const BoundField *at = binding->fields; at < binding->fields + binding->count; at++) {
        buffer_add_char(out, (char)at->is_positional);
        if (at->inner)
            binding_save(at->inner, out);
    }
}

void binding_load(Binding *binding, Wire *wire) {
    binding->has_known_name = wire_take_byte(wire);
    for (BoundField *at = binding->fields; at < binding->fields + binding->count; at++) {
        binding->has_positional |= at->is_positional = wire_take_byte(wire);
        if (at->inner)
            binding_load(at->inner, wire);
    }
}
