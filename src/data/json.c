#include "data/json.h"

#include "base/utf8.h"

enum { UNIT_ESCAPE_LENGTH = 6 };

/* What the letter after a backslash stands for, or 0. */
static const char unescaped[256] = {
    ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
    ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
};

static inline Lanes lanes_between(Lanes lanes, signed char low, signed char high) {
    return (lanes >= low) & (lanes <= high);
}

/* Text that has escapes often has little else, so this has no branch for each of them. */
const char *json_find_closing_quote(const char *at) {
    /* The bits beyond the lanes are carried to the next ones. */
    const uint32_t width = sizeof(Lanes), all = (1U << width) - 1;
    for (uint32_t escaped = 0, digits = 0;; at += width, escaped >>= width, digits >>= width) {
        Lanes lanes = lanes_load(at), backslashes = lanes == '\\', quotes = lanes == '"';
        Lanes letters = backslashes | quotes | (lanes == '/') | (lanes == 'b') | (lanes == 'f') |
                        (lanes == 'n') | (lanes == 'r') | lanes_between(lanes, 't', 'u');
        Lanes hex = lanes_between(lanes, '0', '9') | lanes_between(lanes | 0x20, 'a', 'f');
        escaped |= (uint32_t)json_escaping_bits(lanes_bits(backslashes) & ~escaped) << 1;
        uint32_t units = escaped & lanes_bits(lanes == 'u');
        digits |= units << 1 | units << 2 | units << 3 | units << 4;
        uint32_t wrong = (escaped & ~lanes_bits(letters)) | (digits & ~lanes_bits(hex)) |
                         lanes_bits((lanes & ~0x1F) == 0);
        uint32_t stops = (wrong | (lanes_bits(quotes) & ~escaped)) & all;
        if (stops)
            return stops & -stops & wrong ? NULL : at + __builtin_ctz(stops);
    }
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
    case 't':
    case 'f':
        return json_skip_word(at);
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

/* The UTF-16 unit that a "\uXXXX" stands for. */
static inline uint32_t read_unit(const char *at) {
    uint32_t digits = load_u32(at + 2);
    digits = (digits & 0x0F0F0F0F) + 9 * (digits >> 6 & 0x01010101); /* Letters have this bit. */
    digits = (digits << 4 | digits >> 8) & 0x00FF00FF;
    return (digits << 8 | digits >> 16) & 0xFFFF;
}

/* Takes one "\uXXXX", or the two of a surrogate pair. */
static inline uint32_t take_code_point(const char **at) {
    uint32_t high = read_unit(*at);
    *at += UNIT_ESCAPE_LENGTH;
    if (high < 0xD800 || high > 0xDBFF || memcmp(*at, "\\u", 2) != 0)
        return high;
    uint32_t low = read_unit(*at);
    if (low < 0xDC00 || low > 0xDFFF)
        return high;
    *at += UNIT_ESCAPE_LENGTH;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

char *json_unescape_to(char *out, Text text) {
    for (const char *at = text.bytes;;) {
        Lanes lanes = lanes_copy(out, at);
        uint32_t found = lanes_bits((lanes == '\\') | (lanes == '"'));
        size_t plain = (size_t)__builtin_ctz(found | 1U << sizeof(Lanes));
        at += plain;
        out += plain;
        while (*at == '\\') {
            if (at[1] == 'u') {
                out = utf8_put(out, take_code_point(&at));
            } else {
                *out++ = unescaped[(unsigned char)at[1]];
                at += 2;
            }
        }
        if (at == text_end(text))
            return out;
    }
}

Text json_unescape(Text text, Arena *arena) {
    char *bytes = arena_alloc(arena, text.length + sizeof(Lanes));
    return text_between(bytes, json_unescape_to(bytes, text));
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
