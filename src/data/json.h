/* json.h: walks JSON text in place, checking its syntax and converting nothing.
 * Instead of checking bounds, the walk relies on the text being ended by a NUL, with JSON_PADDING
 * readable bytes after that.
 * NaN and the infinities, which Python writes bare, count as numbers. */
#pragma once

#include "base/buffer.h"
#include "base/lanes.h"
#include "data/digits.h"
#include "data/value.h"

enum {
    JSON_PADDING = 32,
    JSON_DEPTH_MAX = NESTING_MAX / 2, /* An array becomes a bag of tuples, which is two levels. */
};

typedef enum JsonKind {
    JSON_NULL,
    JSON_BOOLEAN,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonKind;

typedef struct Json {
    Text text; /* As written, less a string's quotes. */
    JsonKind kind;
    bool has_escapes;
} Json;

/* The members of an object or the elements of an array, in turn. */
typedef struct JsonWalk {
    const char *at; /* At the end, past the closing bracket. NULL after a syntax error. */
    char closer;
    int depth;
    size_t count; /* Of the members so far. */
} JsonWalk;

/* The less common paths of json_read. They give NULL for a syntax error. */
const char *json_find_closing_quote(const char *at);
const char *json_skip_other(const char *at, int depth);
JsonKind json_kind_of_other(char first);

/* Of some backslashes, the first of which is not escaped: those that escape the next byte. */
static inline uint64_t json_escaping_bits(uint64_t backslashes) {
    for (uint64_t pairs; (pairs = backslashes & backslashes << 1);)
        backslashes ^= pairs & -pairs;
    return backslashes;
}

static inline bool json_is_blank(char c) {
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static inline const char *json_skip_blanks(const char *at) {
    while (__builtin_expect((unsigned char)*at <= ' ', false) && json_is_blank(*at))
        at++;
    return at;
}

/* Marks the quotes, backslashes and control characters. */
static inline Lanes json_special_lanes(Lanes lanes) {
    return (lanes == '"') | (lanes == '\\') | ((lanes & ~0x1F) == 0);
}

/* Marks those, and the bytes beyond ASCII. */
static inline Lanes json_unplain_lanes(Lanes lanes) {
    return (lanes == '"') | (lanes == '\\') | (lanes < ' ');
}

__attribute__((always_inline)) static inline const char *json_find(const char *at,
                                                                   Lanes (*mark)(Lanes)) {
    uint32_t found;
    while (!(found = lanes_bits(mark(lanes_load(at)))))
        at += sizeof(Lanes);
    return at + __builtin_ctz(found);
}

static inline const char *json_find_special(const char *at) {
    return json_find(at, json_special_lanes);
}

/* If this is a string's closing quote, the string needs neither unescaping nor a check of UTF-8. */
static inline const char *json_find_unplain(const char *at) {
    return json_find(at, json_unplain_lanes);
}

/* Its lowest bit is in the first byte of `word` that is not a digit. */
static inline uint64_t json_non_digits(uint64_t word) {
    word ^= EACH_BYTE('0'); /* Any other byte is now above 9. */
    return ((word + EACH_BYTE(0x80 - 10)) | word) & EACH_BYTE(0x80);
}

/* NULL unless there is at least one. */
static inline const char *json_skip_digits(const char *at) {
    if (!is_digit(*at))
        return NULL;
    uint64_t others;
    while (!(others = json_non_digits(load_u64(at))))
        at += sizeof others;
    return at + __builtin_ctzll(others) / 8;
}

static inline const char *json_skip_number(const char *at) {
    at += *at == '-';
    at = *at == '0' ? at + 1 : json_skip_digits(at);
    if (at && *at == '.')
        at = json_skip_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = json_skip_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

__attribute__((always_inline)) static inline const char *json_read_string(const char *at,
                                                                          Json *value) {
    const char *end = json_find_special(at + 1);
    bool has_escapes = *end != '"';
    if (has_escapes && !(end = json_find_closing_quote(end)))
        return NULL;
    *value = (Json){text_between(at + 1, end), JSON_STRING, has_escapes};
    return end + 1;
}

/* NULL unless it is null, true or false. */
static inline const char *json_skip_word(const char *at) {
    uint32_t word = load_u32(at);
    unsigned is_false = (word == load_u32("fals")) & (at[4] == 'e');
    unsigned is_short = (unsigned)(word == load_u32("null")) + (word == load_u32("true"));
    return is_short + is_false ? at + 4 + is_false : NULL;
}

/* Takes a value's first character and gives the one after its last, or NULL if it is malformed or
 * nested too deeply. */
__attribute__((always_inline)) static inline const char *json_read(const char *at, Json *value,
                                                                   int depth) {
    if (*at == '"')
        return json_read_string(at, value);
    const char *end = is_digit(at[*at == '-']) ? json_skip_number(at) : json_skip_other(at, depth);
    JsonKind kind = *at <= '9' ? JSON_NUMBER : json_kind_of_other(*at);
    *value = (Json){text_between(at, end ? end : at), kind};
    return end;
}

/* `at` is an opening bracket. */
static inline JsonWalk json_walk(const char *at) {
    return (JsonWalk){.at = at + 1, .closer = *at == '{' ? '}' : ']'};
}

/* Moves to the start of the next value, for a caller that reads it and sets `walk->at` to its end.
 * False at the end, and on a syntax error. `key` is set only for an object. */
__attribute__((always_inline)) static inline bool json_advance(JsonWalk *walk, Json *key) {
    if (!walk->at)
        return false;
    const char *at = json_skip_blanks(walk->at);
    if (*at == walk->closer) {
        walk->at = at + 1;
        return false;
    }
    walk->at = NULL;
    if (walk->count++) {
        if (*at != ',')
            return false;
        at = json_skip_blanks(at + 1);
    }
    if (walk->closer == '}') {
        if (*at != '"' || !(at = json_read_string(at, key)) || *(at = json_skip_blanks(at)) != ':')
            return false;
        at = json_skip_blanks(at + 1);
    }
    walk->at = at;
    return true;
}

/* As json_advance, and reads the value. */
__attribute__((always_inline)) static inline bool json_next(JsonWalk *walk, Json *key,
                                                            Json *value) {
    return json_advance(walk, key) && (walk->at = json_read(walk->at, value, walk->depth + 1));
}

/* Of a string that has been read. `out` needs room for its text and sizeof(Lanes) more. Gives the
 * end of what it wrote. */
char *json_unescape_to(char *out, Text text);
Text json_unescape(Text text, Arena *arena);

/* What a string stands for, or the text of any other value. It need not be valid UTF-8. */
static inline Text json_text(Json value, Arena *arena) {
    return value.has_escapes ? json_unescape(value.text, arena) : value.text;
}

/* JSON_NULL if `object` is not one, or has no such member. */
Json json_member(Json object, const char *name);

/* An object or array that has been read, less the blanks between its parts. */
Text json_compact(Text text, Arena *arena);
