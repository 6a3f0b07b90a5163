#include "data/hive_value.h"

#include "data/calendar.h"
#include "data/date_layout.h"
#include "data/fixed.h"
#include "data/format.h"
#include "data/json_string.h"

static void add_datetime(Buffer *out, Value value, bool has_time) {
    int64_t wall = zone_wall_time(value.zone, value.integer), time = time_of_day(wall);
    date_layout_print_any_year(out, has_time ? &layout_to_second : &layout_to_day, wall);
    if (!has_time || time % SECOND_MS == 0)
        return;
    buffer_add_char(out, '.');
    number_add_padded(out, time % SECOND_MS, 3);
    while (out->bytes[out->length - 1] == '0')
        out->length--;
}

static void add_scalar(Buffer *out, Value value, const HiveType *type) {
    Fixed number;
    if (type->kind == HIVE_DATE || type->kind == HIVE_TIMESTAMP)
        add_datetime(out, value, type->kind == HIVE_TIMESTAMP);
    else if (type->kind == HIVE_DECIMAL && fixed_of(value, type->scale, &number) &&
             fixed_rescale(&number, type->scale, FIXED_DOWN))
        buffer_end_at(out, fixed_put(buffer_reserve(out, FIXED_ROOM), number));
    else
        value_format(out, value);
    if (type->kind == HIVE_CHAR)
        buffer_repeat(out, ' ',
                      (size_t)type->length -
                          size_min(utf8_length(value_text(value)), (size_t)type->length));
}

/* Inside a nested value, a DECIMAL has no zeros at the end of its places. */
static void add_json_scalar(Buffer *out, Value value, const HiveType *type, Arena *arena) {
    Buffer scratch = {0};
    if (type->kind == HIVE_DECIMAL) {
        Cast cast = {arena, &scratch};
        value_format(out, hive_value_cast(value, type, hive_type_of(HIVE_STRING), &cast));
    } else if (type->kind < HIVE_STRING || type->kind == HIVE_BINARY) {
        add_scalar(out, value, type);
    } else if (type->kind == HIVE_STRING) {
        json_add_string(out, value_text(value));
    } else {
        add_scalar(&scratch, value, type);
        json_add_string(out, buffer_text(&scratch));
    }
    buffer_free(&scratch);
}

static void add_json(Buffer *out, Value value, const HiveType *type, Arena *arena) {
    if (value_is_null(value)) {
        buffer_add(out, "null");
        return;
    }
    if (!hive_type_is_nested(type)) {
        add_json_scalar(out, value, type, arena);
        return;
    }
    Items items = value_items(value, arena);
    buffer_add_char(out, type->kind == HIVE_ARRAY ? '[' : '{');
    for (size_t i = 0; type->kind == HIVE_ARRAY && i < items.count; i++) {
        buffer_add(out, i ? "," : "");
        add_json(out, tuple_field(items.at[i], 0, arena), type->element, arena);
    }
    for (size_t i = 0; type->kind == HIVE_MAP && i < items.count; i += 2) {
        buffer_add(out, i ? "," : "");
        if (type->key->kind == HIVE_DECIMAL)
            add_json_scalar(out, value_of_text(TYPE_BIGDECIMAL, value_text(items.at[i])), type->key,
                            arena);
        else if (type->key->kind < HIVE_STRING)
            value_format(out, items.at[i]);
        else
            json_add_string(out, value_text(items.at[i]));
        buffer_add_char(out, ':');
        add_json(out, items.at[i + 1], type->element, arena);
    }
    for (size_t i = 0; i < type->fields.count; i++) {
        buffer_add(out, i ? "," : "");
        json_add_string(out, text_of(type->fields.at[i].name));
        buffer_add_char(out, ':');
        add_json(out, i < items.count ? items.at[i] : value_null(), type->fields.at[i].type, arena);
    }
    buffer_add_char(out, type->kind == HIVE_ARRAY ? ']' : '}');
}

void hive_value_format(Buffer *out, Value value, const HiveType *type) {
    if (value_is_null(value)) {
        buffer_add(out, "NULL");
    } else if (hive_type_is_nested(type)) {
        Arena scratch = {0};
        add_json(out, value, type, &scratch);
        arena_free(&scratch);
    } else {
        add_scalar(out, value, type);
    }
}
