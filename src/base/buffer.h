/* buffer.h: a growing run of bytes. A zeroed Buffer is empty and ready to use. */
#pragma once

#include "base/arena.h"

typedef struct Buffer {
    char *bytes;
    size_t length;
    size_t capacity;
    Budget *budget; /* Optional. Set it while the buffer is empty. */
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra);

/* Where the next `extra` bytes go. The caller adds what it wrote to `length`. */
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
    if (extra >= buffer->capacity - buffer->length)
        buffer_grow(buffer, extra);
    return buffer->bytes + buffer->length;
}

/* The other way to do that. */
static inline void buffer_end_at(Buffer *buffer, const char *end) {
    buffer->length = (size_t)(end - buffer->bytes);
}

static inline void buffer_add_bytes(Buffer *buffer, const void *bytes, size_t length) {
    char *at = buffer_reserve(buffer, length);
    if (length)
        memcpy(at, bytes, length);
    buffer->length += length;
}

static inline void buffer_add_text(Buffer *buffer, Text text) {
    buffer_add_bytes(buffer, text.bytes, text.length);
}

static inline void buffer_add(Buffer *buffer, const char *string) {
    buffer_add_bytes(buffer, string, strlen(string));
}

static inline void buffer_add_char(Buffer *buffer, char c) {
    *buffer_reserve(buffer, 1) = c;
    buffer->length++;
}

static inline Text buffer_text(const Buffer *buffer) {
    return (Text){buffer->bytes ? buffer->bytes : "", buffer->length};
}

void buffer_repeat(Buffer *buffer, char c, size_t count);
void buffer_add_hex(Buffer *buffer, Text bytes);
void buffer_printf(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The contents with a NUL after them, valid until the buffer changes. */
const char *buffer_string(Buffer *buffer);

/* Moves the contents into `arena` as a string, and frees the buffer. */
char *buffer_finish(Buffer *buffer, Arena *arena);

void buffer_free(Buffer *buffer);
