#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

void buffer_grow(Buffer *buffer, size_t extra) {
    buffer->capacity = size_max(buffer->length + extra + 64, 2 * buffer->capacity);
    buffer->bytes = budget_resize(buffer->budget, buffer->bytes, buffer->capacity);
}

void buffer_repeat(Buffer *buffer, char c, size_t count) {
    memset(buffer_reserve(buffer, count), c, count);
    buffer->length += count;
}

void buffer_add_hex(Buffer *buffer, Text bytes) {
    static const char digits[] = "0123456789abcdef";
    char *out = buffer_reserve(buffer, 2 * bytes.length);
    for (size_t i = 0; i < bytes.length; i++) {
        *out++ = digits[(unsigned char)bytes.bytes[i] >> 4];
        *out++ = digits[bytes.bytes[i] & 15];
    }
    buffer->length += 2 * bytes.length;
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, args);
    va_end(args);
    va_start(args, format);
    vsnprintf(buffer_reserve(buffer, length + 1), length + 1, format, args);
    va_end(args);
    buffer->length += length;
}

const char *buffer_string(Buffer *buffer) {
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->bytes;
}

char *buffer_finish(Buffer *buffer, Arena *arena) {
    char *string = arena_string(arena, buffer_text(buffer));
    buffer_free(buffer);
    return string;
}

void buffer_free(Buffer *buffer) {
    budget_release(buffer->budget, buffer->bytes);
    *buffer = (Buffer){.budget = buffer->budget};
}
