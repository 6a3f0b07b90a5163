/* utf8.h: keeps the promise that a chararray is valid UTF-8. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

bool utf8_is_valid_beyond_ascii(Text text);

static inline bool utf8_is_valid(Text text) {
    bool is_short = text.length <= 4 * SHORT_BYTES_MAX;
    return (is_short && bytes_are_ascii(text.bytes, text.length)) ||
           utf8_is_valid_beyond_ascii(text);
}

/* The number of characters, and the byte offset of one of them, which is the length past the end.
 */
size_t utf8_length(Text text);
size_t utf8_offset(Text text, size_t position);

/* A copy in which each invalid sequence is U+FFFD. */
Text utf8_repair(Text text, Arena *arena);

/* The text itself if it is valid, or else that copy. */
static inline Text utf8_valid_text(Text text, Arena *arena) {
    return utf8_is_valid(text) ? text : utf8_repair(text, arena);
}

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static inline Text utf8_without_mark(Text text) {
    return text_from(text, text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

/* Half of a surrogate pair is written as "?", as Java writes it. */
void utf8_add(Buffer *out, uint32_t code_point);
char *utf8_put(char *out, uint32_t code_point); /* Gives the end of its four bytes or fewer. */

/* For showing data in a message: in double quotes, with control characters and invalid bytes
 * escaped, and cut short if it is long. */
void utf8_add_quoted(Buffer *out, Text text);

/* Java's positions count UTF-16 units, of which a character beyond U+FFFF takes two. */
static inline size_t utf16_units_started_by(char byte) {
    return ((byte & 0xC0) != 0x80) + ((unsigned char)byte >= 0xF0);
}

size_t utf16_length(Text text);

/* The byte offset of the first character that starts at or after `position`, or the length. */
size_t utf16_offset(Text text, size_t position);
