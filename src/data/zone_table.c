#include "data/zone_table.h"

void zone_table_add(Buffer *out) {
    size_t count = zone_named_count();
    wire_add_long(out, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        wire_add_string(out, zone_name_at(i));
}

bool zone_table_take(Wire *wire, ZoneTable *table, Arena *arena, Error *err) {
    *table = (ZoneTable){.count = wire_take_count(wire)};
    Zone *own = ARENA_ARRAY(arena, Zone, table->count);
    for (size_t i = 0; i < table->count; i++) {
        Text name = wire_take_text(wire);
        if (!zone_find_loaded(name, &own[i]) && !zone_find(name, &own[i])) {
            error_set(err, ERROR_IO, NO_SPAN, "not every machine has the time zone \"%.*s\"",
                      TEXT_ARGS(name));
            return error_hint(err, "install the same tzdata package on all of them");
        }
        if (!zone_is_fixed(own[i]) && own[i] != ZONE_FIRST_NAMED + (Zone)i)
            table->own = own;
    }
    return true;
}

void zone_table_translate(const ZoneTable *table, Value *values, size_t count) {
    for (Value *value = values; table->own && value < values + count; value++) {
        if (value->type == TYPE_DATETIME && !zone_is_fixed(value->zone))
            value->zone = table->own[value->zone - ZONE_FIRST_NAMED];
        else if (type_is_nested(value->type) && !value->is_encoded)
            zone_table_translate(table, (Value *)value->items_, value->length);
    }
}
