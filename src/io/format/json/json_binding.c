#include "io/format/json/json_binding.h"

static Text name_to_match(const JsonBinding *binding, Text name, Arena *arena) {
    if (!binding->is_of_table)
        return name;
    char *lower = arena_string(arena, name);
    for (size_t i = 0; i < name.length; i++)
        lower[i] = (char)(is_letter(lower[i]) ? lower[i] | 0x20 : lower[i]);
    return (Text){lower, name.length};
}

BoundField *json_binding_find(const JsonBinding *binding, Json key, Arena *scratch) {
    return map_get(&binding->by_name, name_to_match(binding, json_text(key, scratch), scratch));
}

JsonBinding *json_binding_new(const Schema *schema, bool is_of_table, Arena *arena) {
    JsonBinding *binding = ARENA_NEW(arena, JsonBinding);
    binding->is_of_table = is_of_table;
    binding->fields = ARENA_ARRAY(arena, BoundField, schema->count);
    binding->count = schema->count;
    for (size_t i = 0; i < schema->count; i++) {
        BoundField *bound = &binding->fields[i];
        bound->field = &schema->fields[i];
        if (bound->field->inner)
            bound->inner = json_binding_new(bound->field->inner, is_of_table, arena);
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
        json_binding_sample(bound->inner, value, scratch);
        return;
    }
    Json key, member;
    for (JsonWalk walk = json_walk(value.text.bytes); json_next(&walk, &key, &member);) {
        if (type == TYPE_MAP)
            sample_value(bound->inner->fields, member, scratch);
        else if (member.kind == JSON_OBJECT)
            json_binding_sample(bound->inner, member, scratch);
    }
}

void json_binding_sample(JsonBinding *binding, Json object, Arena *scratch) {
    JsonWalk walk = json_walk(object.text.bytes);
    for (Json key = {0}, value; json_next(&walk, &key, &value);) {
        size_t position = walk.count - 1;
        BoundField *bound = json_binding_find(binding, key, scratch);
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

void json_binding_save(const JsonBinding *binding, Buffer *out) {
    buffer_add_char(out, (char)binding->has_known_name);
    for (const BoundField *at = binding->fields; at < binding->fields + binding->count; at++) {
        buffer_add_char(out, (char)at->is_positional);
        if (at->inner)
            json_binding_save(at->inner, out);
    }
}

void json_binding_load(JsonBinding *binding, Wire *wire) {
    binding->has_known_name = wire_take_byte(wire);
    for (BoundField *at = binding->fields; at < binding->fields + binding->count; at++) {
        binding->has_positional |= at->is_positional = wire_take_byte(wire);
        if (at->inner)
            json_binding_load(at->inner, wire);
    }
}
