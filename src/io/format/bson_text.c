#include "io/format/bson_text.h"

#include "data/format.h"

static void add_string(Buffer *out, Text text) {
    static const char plain[] = "\"\\\b\n\r\t", escaped[] = "\"\\bnrt";
    buffer_add_char(out, '"');
    for (const char *at = text.bytes; at < text_end(text); at++) {
        const char *special = memchr(plain, *at, strlen(plain));
        if (special)
            buffer_printf(out, "\\%c", escaped[special - plain]);
        else if ((unsigned char)*at < ' ')
            buffer_printf(out, "\\u%04x", *at);
        else
            buffer_add_char(out, *at);
    }
    buffer_add_char(out, '"');
}

static void add_members(Buffer *out, const BsonElement *parent, Arena *arena) {
    bool is_array = parent->type == BSON_TYPE_ARRAY;
    buffer_add(out, is_array ? "[ " : "{ ");
    const char *separator = "";
    BsonElement member;
    for (BsonWalk walk = bson_walk(parent->value); bson_next(&walk, &member); separator = " , ") {
        buffer_add(out, separator);
        if (!is_array) {
            add_string(out, member.key);
            buffer_add(out, " : ");
        }
        bson_add_legacy_json(out, &member, arena);
    }
    buffer_add(out, is_array ? "]" : "}");
}

static void add_wrapped(Buffer *out, const char *wrapper, Value value) {
    buffer_printf(out, "{ \"%s\" : \"", wrapper);
    if (value.type == TYPE_BYTEARRAY)
        buffer_add_hex(out, value_text(value));
    else
        value_format(out, value);
    buffer_add(out, "\"}");
}

void bson_add_legacy_json(Buffer *out, const BsonElement *element, Arena *arena) {
    Value value = bson_element_value(element, arena);
    if (bson_is_nested(element->type))
        add_members(out, element, arena);
    else if (element->type == BSON_TYPE_OID)
        add_wrapped(out, "$oid", value);
    else if (element->type == BSON_TYPE_DATE_TIME)
        add_wrapped(out, "$date", value_datetime(value.integer, ZONE_UTC));
    else if (element->type == BSON_TYPE_DECIMAL128)
        add_wrapped(out, "$numberDecimal", value);
    else if (value.type == TYPE_BYTEARRAY)
        add_wrapped(out, "$hex", value);
    else if (element->type == BSON_TYPE_BINARY)
        add_wrapped(out, "$uuid", value);
    else if (value.type == TYPE_CHARARRAY)
        add_string(out, value_text(value));
    else if (value_is_null(value))
        buffer_add(out, "null");
    else
        value_format(out, value);
}

/* Returns the end of the string that starts at `at`, having added it in double quotes. */
static const char *requote_string(Buffer *out, const char *at) {
    char quote = *at++;
    buffer_add_char(out, '"');
    for (; *at && *at != quote; at++) {
        bool is_escaped = at[0] == '\\' && at[1];
        at += is_escaped;
        if (*at == '"' || (is_escaped && *at != '\''))
            buffer_add_char(out, '\\');
        buffer_add_char(out, *at);
    }
    buffer_add(out, *at ? "\"" : "");
    return at + (*at != '\0');
}

/* Rewrites `at` as standard JSON. False unless it is one object, with nothing after it. */
static bool standardise(Buffer *out, const char *at) {
    static const char blanks[] = " \t\r\n", word_ends[] = " \t\r\n{}[],:'\"";
    at += strspn(at, blanks);
    if (*at != '{')
        return false;
    int depth = 0;
    do {
        Text word = {at, strcspn(at, word_ends)};
        if (*at == '"' || *at == '\'') {
            at = requote_string(out, at);
        } else if (word.length) {
            at += word.length;
            const char *quote = at[strspn(at, blanks)] == ':' ? "\"" : "";
            buffer_printf(out, "%s%.*s%s", quote, TEXT_ARGS(word), quote);
        } else {
            depth += (*at == '{') - (*at == '}');
            buffer_add_char(out, *at++);
        }
    } while (depth && *at);
    return depth == 0 && !at[strspn(at, blanks)];
}

bool bson_parse_legacy_json(const char *json, const char *name, Arena *arena, Text *document,
                            Error *err) {
    Buffer standard = {0};
    bson_error_t error = {.message = "it is not one whole object"};
    bson_t *parsed = standardise(&standard, json)
                         ? bson_new_from_json((const uint8_t *)buffer_string(&standard), -1, &error)
                         : NULL;
    buffer_free(&standard);
    if (!parsed)
        return error_set(err, ERROR_SCRIPT, NO_SPAN, "cannot read %s as JSON: %s", name,
                         error.message);
    *document = (Text){arena_copy(arena, bson_get_data(parsed), parsed->len), parsed->len};
    bson_destroy(parsed);
    return true;
}
