#include "data/format.h"

#include "base/utf8.h"
#include "data/iso8601.h"
#include "data/number.h"

static void format_items(Buffer *out, Value value, void (*format)(Buffer *, Value)) {
    const char *brackets = value.type == TYPE_MAP ? "[]" : value.type == TYPE_TUPLE ? "()" : "{}";
    Arena scratch = {0};
    Items items = value_items(value, &scratch);
    buffer_add_char(out, brackets[0]);
    for (size_t i = 0; i < items.count; i++) {
        if (i)
            buffer_add_char(out, value.type == TYPE_MAP && i % 2 ? '#' : ',');
        format(out, items.at[i]);
    }
    buffer_add_char(out, brackets[1]);
    arena_free(&scratch);
}

void value_format(Buffer *out, Value value) {
    switch ((Type)value.type) {
    case TYPE_NULL:
        break;
    case TYPE_BOOLEAN:
        buffer_add(out, value.integer ? "true" : "false");
        break;
    case TYPE_INT:
    case TYPE_LONG:
        number_add_integer(out, value.integer);
        break;
    case TYPE_FLOAT:
        number_add_float(out, (float)value.real);
        break;
    case TYPE_DOUBLE:
        number_add_double(out, value.real);
        break;
    case TYPE_DATETIME:
        iso8601_add(out, value);
        break;
    case TYPE_MAP:
    case TYPE_TUPLE:
    case TYPE_BAG:
        format_items(out, value, value_format);
        break;
    default:
        buffer_add_text(out, value_text(value));
    }
}

void value_format_quoted(Buffer *out, Value value) {
    Buffer text = {0};
    value_format(&text, value);
    utf8_add_quoted(out, buffer_text(&text));
    buffer_free(&text);
}

static void format_string_literal(Buffer *out, Text text) {
    buffer_add_char(out, '\'');
    for (const char *at = text.bytes; at < text_end(text); at++) {
        if (*at == '\'' || *at == '\\')
            buffer_printf(out, "\\%c", *at);
        else if (*at == '\t' || *at == '\n')
            buffer_add(out, *at == '\t' ? "\\t" : "\\n");
        else if ((unsigned char)*at < ' ')
            buffer_printf(out, "\\u%04x", *at);
        else
            buffer_add_char(out, *at);
    }
    buffer_add_char(out, '\'');
}

void value_format_literal(Buffer *out, Value value) {
    static const char *const suffixes[TYPE_COUNT] = {
        [TYPE_NULL] = "null",     [TYPE_LONG] = "L",        [TYPE_FLOAT] = "F",
        [TYPE_BIGINTEGER] = "BI", [TYPE_BIGDECIMAL] = "BD", [TYPE_DATETIME] = "')",
    };
    if (type_is_text(value.type)) {
        format_string_literal(out, value_text(value));
    } else if (type_is_nested(value.type)) {
        format_items(out, value, value_format_literal);
    } else {
        buffer_add(out, value.type == TYPE_DATETIME ? "ToDate('" : "");
        value_format(out, value);
        buffer_add(out, suffixes[value.type] ? suffixes[value.type] : "");
    }
}
