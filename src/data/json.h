/* json.h: walks JSON text in place, checking its syntax and converting nothing.
 * A value lies on one line. Instead of checking bounds, the walk relies on the text being ended by
 * a line break or a NUL, with JSON_PADDING readable bytes after that. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

enum { JSON_PADDING = 8 };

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

/* These take the first character of a value and give the one after its last, or NULL if it is
 * malformed or nested too deeply. `json_read` is the one to call. */
const char *json_read_escaped_string(const char *at, Json *value);
const char *json_read_other(const char *at, Json *value, int depth);

static inline const char *json_skip_blanks(const char *at) {
    while (*at == ' ' || *at == '\t')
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

static inline const char *json_read_string(const char *at, Json *value) {
    const char *end = json_find_special(at + 1);
    if (*end != '"')
        return json_read_escaped_string(at, value);
    *value = (Json){text_between(at + 1, end), JSON_STRING};
    return end + 1;
}

static inline const char *json_read(const char *at, Json *value, int depth) {
    return *at == '"' ? json_read_string(at, value) : json_read_other(at, value, depth);
}

/* `at` is an opening bracket. */
static inline JsonWalk json_walk(const char *at) {
    return (JsonWalk){.at = at + 1, .closer = *at == '{' ? '}' : ']'};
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
        if (*at != '"' || !(at = json_read_string(at, key)) || *(at = json_skip_blanks(at)) != ':')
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
