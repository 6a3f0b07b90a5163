#include "io/format/bson/bson_picks.h"

#include "io/format/bson/bson_convert.h"

static const Field untyped = {.type = TYPE_BYTEARRAY};

static Pick *new_pick(const Field *field, const Usage *usage, Arena *arena);

/* A document fills the fields by name. Anything else fills a tuple that has one field. */
static Pick *new_row_pick(const Schema *schema, const Usage *usage, Arena *arena) {
    Pick *row = ARENA_NEW(arena, Pick);
    row->field = (Field){.type = TYPE_TUPLE, .inner = schema};
    if (schema->fields->name)
        row->members = picks_of_fields(schema, NULL, usage, arena);
    const Usage *first = usage_of_position(usage, 0);
    if (schema->count == 1 && first)
        row->element = row->members ? row->members->at : new_pick(schema->fields, first, arena);
    return row;
}

static Pick *new_pick(const Field *field, const Usage *usage, Arena *arena) {
    Pick *pick = ARENA_NEW(arena, Pick);
    pick->field = *field;
    const Schema *inner = field->inner;
    if (field->type == TYPE_TUPLE && inner) {
        pick->members = picks_of_fields(inner, NULL, usage, arena);
    } else if (field->type == TYPE_BAG && inner && inner->count) {
        pick->element = new_row_pick(inner, usage, arena);
    } else if (field->type == TYPE_MAP && !usage->is_whole) {
        pick->members = picks_of_keys(inner ? inner->fields : &untyped, usage, arena);
    } else if (field->type == TYPE_MAP && inner) {
        pick->element = new_pick(inner->fields, usage, arena);
    } else if (field->type == TYPE_BYTEARRAY && !usage->is_whole) {
        const Usage *element = usage_of_position(usage, 0);
        pick->members = usage->keys.count ? picks_of_keys(&untyped, usage, arena) : NULL;
        pick->element = element ? new_pick(&untyped, element, arena) : NULL;
    }
    return pick;
}

static Picks *new_picks(Value blank, Arena *arena) {
    Picks *picks = ARENA_NEW(arena, Picks);
    picks->at = ARENA_ARRAY(arena, Pick, blank.length);
    picks->blank = blank;
    return picks;
}

static void add_pick(Picks *picks, Pick *pick, Text key, size_t slot, Arena *arena) {
    pick->key = key;
    pick->slot = slot;
    Pick *first = picks_find(picks, key);
    if (first) {
        pick->twin = first->twin;
        first->twin = pick;
        return;
    }
    picks->at[picks->count] = *pick;
    map_put(&picks->by_key, key, &picks->at[picks->count++], arena);
    picks->key_lengths |= (uint64_t)1 << key.length % 64;
}

Picks *picks_of_fields(const Schema *schema, const Text *keys, const Usage *usage, Arena *arena) {
    Picks *picks =
        new_picks(value_tuple(ARENA_ARRAY(arena, Value, schema->count), schema->count), arena);
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        const Usage *used = usage_of_position(usage, i);
        if (used && field->name)
            add_pick(picks, new_pick(field, used, arena),
                     keys ? keys[i] : bson_key_of_name(field->name), i, arena);
    }
    return picks;
}

Picks *picks_of_keys(const Field *value, const Usage *usage, Arena *arena) {
    Value *entries = ARENA_ARRAY(arena, Value, 2 * usage->keys.count);
    Picks *picks = new_picks(value_of_items(TYPE_MAP, entries, 2 * usage->keys.count), arena);
    for (size_t i = 0; i < usage->keys.count; i++) {
        const MapEntry *used = &usage->keys.entries[i];
        entries[2 * i] = value_chararray(used->key);
        add_pick(picks, new_pick(value, used->value, arena), used->key, 2 * i + 1, arena);
    }
    return picks;
}
