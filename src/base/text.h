/* text.h: a borrowed run of bytes, which need not end in a NUL. */
#pragma once

#include "base/bytes.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

typedef struct Text {
    const char *bytes;
    size_t length;
} Text;

/* The two arguments of a "%.*s" conversion. */
#define TEXT_ARGS(text) (int)(text).length, (text).bytes

static inline Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}

static inline Text text_between(const char *start, const char *end) {
    return (Text){start, (size_t)(end - start)};
}

static inline const char *text_end(Text text) {
    return text.bytes + text.length;
}

static inline Text text_from(Text text, size_t start) {
    return (Text){text.bytes + start, text.length - start};
}

static inline bool text_equal(Text a, Text b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

static inline bool text_is(Text text, const char *string) {
    return text_equal(text, text_of(string));
}

/* Ignores the case of ASCII letters. */
static inline bool text_is_word(Text text, const char *word) {
    return text.length == strlen(word) && strncasecmp(text.bytes, word, text.length) == 0;
}

static inline bool text_starts_with(Text text, const char *prefix) {
    size_t length = strlen(prefix);
    return text.length >= length && memcmp(text.bytes, prefix, length) == 0;
}

static inline bool text_ends_with(Text text, const char *suffix) {
    size_t length = strlen(suffix);
    return text.length >= length && memcmp(text_end(text) - length, suffix, length) == 0;
}

/* Takes `c` from the start, if it is there. */
static inline bool text_skip(Text *text, char c) {
    bool is_there = text->length && text->bytes[0] == c;
    *text = text_from(*text, is_there);
    return is_there;
}

/* As memmem, which spends longer on getting ready than a short text takes to search. */
static inline const char *text_find(Text text, Text part) {
    if (part.length > text.length)
        return NULL;
    if (text.length > 256 || !part.length)
        return memmem(text.bytes, text.length, part.bytes, part.length);
    const char *at = text.bytes, *end = text_end(text) - part.length + 1;
    for (; (at = memchr(at, part.bytes[0], (size_t)(end - at))); at++)
        if (at[part.length - 1] == part.bytes[part.length - 1] &&
            bytes_equal(at, part.bytes, part.length))
            return at;
    return NULL;
}

/* Drops spaces and control characters from both ends, as Java's String.trim does. */
static inline Text text_trim(Text text) {
    while (text.length && (unsigned char)text.bytes[0] <= ' ')
        text = text_from(text, 1);
    while (text.length && (unsigned char)text.bytes[text.length - 1] <= ' ')
        text.length--;
    return text;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static inline bool is_word_char(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

static inline bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* The value of a hexadecimal digit, or -1. */
static inline int hex_digit(char c) {
    if (is_digit(c))
        return c - '0';
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}
