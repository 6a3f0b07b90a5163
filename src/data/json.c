#include "data/json.h"

#include "base/utf8.h"

enum { UNIT_ESCAPE_LENGTH = 6 };

/* What the letter after a backslash stands for, or 0. */
static const char unescaped[256] = {
    ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
    ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
};

/* The UTF-16 unit that a "\uXXXX" at `at` stands for, or -1. */
static int32_t read_unit(const char *at) {
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < UNIT_ESCAPE_LENGTH; i++) {
        if (hex_digit(at[i]) < 0)
            return -1;
        unit = 16 * unit + hex_digit(at[i]);
    }
    return unit;
}

const char *json_find_closing_quote(const char *at) {
    for (; *at == '\\'; at = json_find_special(at + 2))
        if (!unescaped[(unsigned char)at[1]] && read_unit(at) < 0)
            return NULL;
    return *at == '"' ? at : NULL;
}

static const char *skip_word(const char *at, const char *word) {
    return memcmp(at, word, strlen(word)) == 0 ? at + strlen(word) : NULL;
}

static const char *skip_members(const char *at, int depth) {
    if (depth >= JSON_DEPTH_MAX)
        return NULL;
    JsonWalk walk = json_walk(at);
    walk.depth = depth;
    for (Json key, value; json_next(&walk, &key, &value);)
        continue;
    return walk.at;
}

const char *json_skip_other(const char *at, int depth) {
    switch (*at) {
    case '{':
    case '[':
        return skip_members(at, depth);
    case 'n':
        return skip_word(at, "null");
    case 't':
        return skip_word(at, "true");
    case 'f':
        return skip_word(at, "false");
    case 'N':
        return skip_word(at, "NaN");
    default:
        return skip_word(at + (*at == '-'), "Infinity");
    }
}

JsonKind json_kind_of_other(char first) {
    if (first == '{' || first == '[')
        return first == '{' ? JSON_OBJECT : JSON_ARRAY;
    if (first == 't' || first == 'f')
        return JSON_BOOLEAN;
    return first == 'n' ? JSON_NULL : JSON_NUMBER;
}

/* Takes one "\uXXXX", or the two of a surrogate pair. */
static uint32_t take_code_point(const char **at) {
    int32_t high = read_unit(*at);
    *at += UNIT_ESCAPE_LENGTH;
    int32_t low = read_unit(*at);
    if (high < 0xD800 || high > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return (uint32_t)high;
    *at += UNIT_ESCAPE_LENGTH;
    return (uint32_t)(0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00));
}

Text json_unescape(Text text, Arena *arena) {
    /* No escape is shorter than what it stands for, so this buffer never has to grow. */
    Buffer out = {.bytes = arena_alloc(arena, text.length + 1), .capacity = text.length + 1};
    for (const char *at = text.bytes; at < text_end(text);) {
        if (*at != '\\') {
            out.bytes[out.length++] = *at++;
        } else if (at[1] == 'u') {
            utf8_add(&out, take_code_point(&at));
        } else {
            out.bytes[out.length++] = unescaped[(unsigned char)at[1]];
            at += 2;
        }
    }
    return buffer_text(&out);
}

Json json_member(Json object, const char *name) {
    Json key = {0}, value;
    if (object.kind == JSON_OBJECT)
        for (JsonWalk walk = json_walk(object.text.bytes); json_next(&walk, &key, &value);)
            if (text_is(key.text, name))
                return value;
    return (Json){text_of("null"), JSON_NULL};
}

Text json_compact(Text text, Arena *arena) {
    char *bytes = arena_alloc(arena, text.length), *out = bytes;
    for (const char *at = json_skip_blanks(text.bytes); at < text_end(text);) {
        const char *end = *at == '"' ? json_read_string(at, &(Json){0}) : at + 1;
        out = mempcpy(out, at, (size_t)(end - at));
        at = json_skip_blanks(end);
    }
    return text_between(bytes, out);
}

/* Of the start that needs no escapes. */
static size_t unescaped_length(Text text) {
    size_t length = 0;
    for (; length + sizeof(Lanes) <= text.length; length += sizeof(Lanes)) {
        uint32_t found = lanes_bits(json_special_lanes(lanes_load(text.bytes + length)));
        if (found)
            return length + (size_t)__builtin_ctz(found);
    }
    while (length < text.length && (unsigned char)text.bytes[length] >= ' ' &&
           text.bytes[length] != '"' && text.bytes[length] != '\\')
        length++;
    return length;
}

bool json_add_escaped(Buffer *out, Text text) {
    static const char letters[] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                   ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    if (!utf8_is_valid(text)) {
        Arena scratch = {0};
        json_add_escaped(out, utf8_repair(text, &scratch));
        arena_free(&scratch);
        return false;
    }
    buffer_add_char(out, '"');
    for (size_t plain; (plain = unescaped_length(text)) < text.length;) {
        unsigned char special = (unsigned char)text.bytes[plain];
        buffer_add_bytes(out, text.bytes, plain);
        if (letters[special])
            buffer_add_bytes(out, (char[]){'\\', letters[special]}, 2);
        else
            buffer_printf(out, "\\u%04X", special);
        text = text_from(text, plain + 1);
    }
    buffer_add_text(out, text);
    buffer_add_char(out, '"');
    return true;
}
