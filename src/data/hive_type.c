#include "data/hive_type.h"

#include "base/map.h"

static const struct {
    const char *name;
    Type held_as;
    HiveType plain;
} kinds[HIVE_KIND_COUNT] = {
    [HIVE_VOID] = {"void", TYPE_NULL, {HIVE_VOID}},
    [HIVE_BOOLEAN] = {"boolean", TYPE_BOOLEAN, {HIVE_BOOLEAN}},
    [HIVE_TINYINT] = {"tinyint", TYPE_INT, {HIVE_TINYINT}},
    [HIVE_SMALLINT] = {"smallint", TYPE_INT, {HIVE_SMALLINT}},
    [HIVE_INT] = {"int", TYPE_INT, {HIVE_INT}},
    [HIVE_BIGINT] = {"bigint", TYPE_LONG, {HIVE_BIGINT}},
    [HIVE_DECIMAL] = {"decimal", TYPE_BIGDECIMAL, {HIVE_DECIMAL, .precision = 10}},
    [HIVE_FLOAT] = {"float", TYPE_FLOAT, {HIVE_FLOAT}},
    [HIVE_DOUBLE] = {"double", TYPE_DOUBLE, {HIVE_DOUBLE}},
    [HIVE_STRING] = {"string", TYPE_CHARARRAY, {HIVE_STRING}},
    [HIVE_VARCHAR] = {"varchar", TYPE_CHARARRAY, {HIVE_VARCHAR}},
    [HIVE_CHAR] = {"char", TYPE_CHARARRAY, {HIVE_CHAR}},
    [HIVE_BINARY] = {"binary", TYPE_BYTEARRAY, {HIVE_BINARY}},
    [HIVE_DATE] = {"date", TYPE_DATETIME, {HIVE_DATE}},
    [HIVE_TIMESTAMP] = {"timestamp", TYPE_DATETIME, {HIVE_TIMESTAMP}},
    [HIVE_ARRAY] = {"array", TYPE_BAG, {HIVE_ARRAY}},
    [HIVE_MAP] = {"map", TYPE_MAP, {HIVE_MAP}},
    [HIVE_STRUCT] = {"struct", TYPE_TUPLE, {HIVE_STRUCT}},
};

const char *hive_kind_name(HiveKind kind) {
    return kinds[kind].name;
}

const HiveType *hive_type_of(HiveKind kind) {
    return &kinds[kind].plain;
}

const HiveType *hive_type_new(HiveType model, Arena *arena) {
    return arena_copy(arena, &model, sizeof model);
}

bool hive_type_equal(const HiveType *a, const HiveType *b) {
    if (a == b)
        return true;
    if (!a || !b || a->kind != b->kind || a->precision != b->precision || a->scale != b->scale ||
        a->length != b->length || a->fields.count != b->fields.count)
        return false;
    for (size_t i = 0; i < a->fields.count; i++)
        if (!hive_type_equal(a->fields.at[i].type, b->fields.at[i].type))
            return false;
    return hive_type_equal(a->key, b->key) && hive_type_equal(a->element, b->element);
}

bool hive_type_holds(const HiveType *type, HiveKind kind) {
    for (size_t i = 0; i < type->fields.count; i++)
        if (hive_type_holds(type->fields.at[i].type, kind))
            return true;
    return type->kind == kind || (type->element && hive_type_holds(type->element, kind));
}

const HiveType *hive_type_without_void(const HiveType *type, Arena *arena) {
    if (!hive_type_is_nested(type))
        return type->kind == HIVE_VOID ? hive_type_of(HIVE_STRING) : type;
    HiveType copy = *type;
    copy.key = type->key ? hive_type_without_void(type->key, arena) : NULL;
    copy.element = type->element ? hive_type_without_void(type->element, arena) : NULL;
    copy.fields.at = ARENA_ARRAY(arena, HiveColumn, type->fields.count);
    for (size_t i = 0; i < type->fields.count; i++) {
        copy.fields.at[i] = type->fields.at[i];
        copy.fields.at[i].type = hive_type_without_void(type->fields.at[i].type, arena);
    }
    return hive_type_new(copy, arena);
}

Field hive_type_field(const HiveType *type, Arena *arena) {
    Field field = field_of_type(kinds[type->kind].held_as);
    if (type->kind == HIVE_STRUCT) {
        field.inner = hive_columns_schema(type->fields, arena);
    } else if (type->element) {
        Field element = hive_type_field(type->element, arena);
        field.inner = schema_of(&element, 1, arena);
    }
    return field;
}

const Schema *hive_columns_schema(HiveColumns columns, Arena *arena) {
    Schema *schema = schema_new(columns.count, arena);
    for (size_t i = 0; i < columns.count; i++)
        schema->fields[i] =
            field_named(hive_type_field(columns.at[i].type, arena), columns.at[i].name);
    return schema;
}

static void format_name(Buffer *out, const char *name) {
    const char *end = name;
    while (is_word_char(*end))
        end++;
    buffer_repeat(out, '`', *end != '\0');
    for (const char *at = name; *at; at++)
        buffer_repeat(out, *at, *at == '`' ? 2 : 1);
    buffer_repeat(out, '`', *end != '\0');
}

void hive_type_format(Buffer *out, const HiveType *type) {
    buffer_add(out, hive_kind_name(type->kind));
    if (type->kind == HIVE_DECIMAL)
        buffer_printf(out, "(%d,%d)", type->precision, type->scale);
    if (type->length)
        buffer_printf(out, "(%d)", type->length);
    if (!hive_type_is_nested(type))
        return;
    buffer_add_char(out, '<');
    if (type->key) {
        hive_type_format(out, type->key);
        buffer_add_char(out, ',');
    }
    if (type->element)
        hive_type_format(out, type->element);
    for (size_t i = 0; i < type->fields.count; i++) {
        buffer_add(out, i ? "," : "");
        format_name(out, type->fields.at[i].name);
        buffer_add_char(out, ':');
        hive_type_format(out, type->fields.at[i].type);
    }
    buffer_add_char(out, '>');
}

const char *hive_type_text(const HiveType *type, Arena *arena) {
    Buffer text = {0};
    hive_type_format(&text, type);
    return buffer_finish(&text, arena);
}

size_t hive_columns_find(HiveColumns columns, const char *name) {
    size_t index = 0;
    while (index < columns.count && strcmp(columns.at[index].name, name) != 0)
        index++;
    return index;
}

bool hive_columns_check_names(HiveColumns columns, Error *err) {
    Arena scratch = {0};
    Map seen = {0};
    const HiveColumn *column = columns.at, *end = columns.at + columns.count;
    for (; column < end && !map_get(&seen, text_of(column->name)); column++)
        map_put(&seen, text_of(column->name), column, &scratch);
    arena_free(&scratch);
    return column == end || error_set(err, ERROR_SCRIPT, column->span,
                                      "the name \"%s\" is used twice", column->name);
}
