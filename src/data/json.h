/* json.h: walks JSON text in place, checking its syntax and converting nothing.
 * A value lies on one line. Instead of checking bounds, the walk relies on the text being ended by
 * a line break or a NUL, with JSON_PADDING readable bytes after that.
 * NaN and the infinities, which Python writes bare, count as numbers. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

enum { JSON_PADDING = 32 };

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

    /* May be empty. To check a guess at the next key is much faster than to look for its end. */
    Text likely_key;
} JsonWalk;

/* The less common paths of json_read. They give NULL for a syntax error. */
const char *json_find_closing_quote(const char *at);
const char *json_skip_other(const char *at, int depth);
JsonKind json_kind_of_other(char first);

static inline const char *json_skip_blanks(const char *at) {
    while (__builtin_expect((unsigned char)*at <= ' ', false) && (*at == ' ' || *at == '\t'))
        at++;
    return at;
}

/* The top bit is set in the first byte that is a quote, a backslash or a control character. */
static inline uint64_t json_special_bytes(uint64_t word) {
    const uint64_t ones = 0x0101010101010101U;
    uint64_t control_or_quote = (word ^ 2 * ones) - 0x21 * ones; /* '"' ^ 2 is 0x20. */
    uint64_t backslash = (word ^ '\\' * ones) - ones;
    return (control_or_quote | backslash) & ~word & 0x80 * ones;
}

static inline const char *json_find_special(const char *at) {
    uint64_t found;
    while (!(found = json_special_bytes(load_u64(at))))
        at += sizeof found;
    return at + __builtin_ctzll(found) / 8;
}

/* NULL unless there is at least one. */
static inline const char *json_skip_digits(const char *at) {
    const uint64_t ones = 0x0101010101010101U;
    if (!is_digit(*at))
        return NULL;
    for (;; at += sizeof ones) {
        uint64_t digits = load_u64(at) ^ '0' * ones; /* Any other byte is now above 9. */
        uint64_t others = ((digits + 0x76 * ones) | digits) & 0x80 * ones;
        if (others)
            return at + __builtin_ctzll(others) / 8;
    }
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

/* Whether `key` is short and plain enough to be a JsonWalk's `likely_key`. */
bool json_can_expect(const char *key);

__attribute__((always_inline)) static inline const char *json_read_key(const char *at, Text likely,
                                                                       Json *key) {
    if (*at != '"')
        return NULL;
    if (!likely.length || at[1 + likely.length] != '"' ||
        !bytes_equal(at + 1, likely.bytes, likely.length))
        return json_read_string(at, key);
    *key = (Json){likely, JSON_STRING};
    return at + likely.length + 2;
}

/* False at the end, and on a syntax error. `key` is set only for an object. */
__attribute__((always_inline)) static inline bool json_next(JsonWalk *walk, Json *key,
                                                            Json *value) {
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
        if (!(at = json_read_key(at, walk->likely_key, key)) || *(at = json_skip_blanks(at)) != ':')
            return false;
        at = json_skip_blanks(at + 1);
    }
    walk->at = json_read(at, value, walk->depth + 1);
    return walk->at != NULL;
}

Text json_unescape(Text text, Arena *arena);

/* What a string stands for, or the text of any other value. It need not be valid UTF-8. */
static inline Text json_text(Json value, Arena *arena) {
    return value.has_escapes ? json_unescape(value.text, arena) : value.text;
}

/* JSON_NULL if `object` is not one, or has no such member. */
Json json_member(Json object, const char *name);

/* In quotes, with escapes. */
void json_add_string(Buffer *out, Text text);
