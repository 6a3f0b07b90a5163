#include "base/utf8.h"

#include "base/lanes.h"

#include <unistr.h>

enum { UTF8_MAX = 4, QUOTED_MAX = 60 };

/* The library takes a byte at a time, so it is given only the stretches that are not ASCII. */
bool utf8_is_valid_beyond_ascii(Text text) {
    const char *at = text.bytes, *end = text_end(text);
    while ((size_t)(end - at) >= sizeof(Lanes)) {
        uint32_t beyond = lanes_bits(lanes_load(at));
        if (!beyond) {
            at += sizeof(Lanes);
            continue;
        }
        const char *start = at + __builtin_ctz(beyond), *stop = at + (32 - __builtin_clz(beyond));
        while (stop < end && (*stop & 0x80))
            stop++;
        if (u8_check((const uint8_t *)start, (size_t)(stop - start)))
            return false;
        at = stop;
    }
    size_t left = (size_t)(end - at);
    return bytes_are_ascii(at, left) || !u8_check((const uint8_t *)at, left);
}

static bool starts_character(char byte) {
    return (byte & 0xC0) != 0x80;
}

size_t utf8_length(Text text) {
    if (bytes_are_ascii(text.bytes, text.length))
        return text.length;
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += starts_character(text.bytes[i]);
    return count;
}

size_t utf8_offset(Text text, size_t position) {
    size_t offset = size_min(position, text.length);
    if (bytes_are_ascii(text.bytes, offset))
        return offset;
    for (offset = 0; offset < text.length; offset++)
        if (starts_character(text.bytes[offset]) && position-- == 0)
            break;
    return offset;
}

Text utf8_repair(Text text, Arena *arena) {
    Buffer out = {0};
    while (text.length) {
        ucs4_t code_point;
        int length = u8_mbtouc(&code_point, (const uint8_t *)text.bytes, text.length);
        utf8_add(&out, code_point);
        text = text_from(text, (size_t)length);
    }
    size_t length = out.length;
    return (Text){buffer_finish(&out, arena), length};
}

char *utf8_put(char *out, uint32_t code_point) {
    int length = u8_uctomb((uint8_t *)out, code_point, UTF8_MAX);
    if (length <= 0)
        *out = '?';
    return out + (length > 0 ? length : 1);
}

void utf8_add(Buffer *out, uint32_t code_point) {
    buffer_end_at(out, utf8_put(buffer_reserve(out, UTF8_MAX), code_point));
}

void utf8_add_quoted(Buffer *out, Text text) {
    buffer_add_char(out, '"');
    for (size_t shown = 0; text.length && shown < QUOTED_MAX; shown++) {
        ucs4_t code_point;
        int length = u8_mbtoucr(&code_point, (const uint8_t *)text.bytes, text.length);
        bool is_plain = length > 0 && code_point >= ' ' && (code_point < 0x7F || code_point > 0x9F);
        if (is_plain)
            utf8_add(out, code_point);
        else
            buffer_printf(out, "\\x%02x", (unsigned char)text.bytes[0]);
        text = text_from(text, is_plain ? (size_t)length : 1);
    }
    buffer_add(out, text.length ? "...\"" : "\"");
}

size_t utf16_length(Text text) {
    if (bytes_are_ascii(text.bytes, text.length))
        return text.length;
    size_t units = 0;
    for (size_t i = 0; i < text.length; i++)
        units += utf16_units_started_by(text.bytes[i]);
    return units;
}

size_t utf16_offset(Text text, size_t position) {
    const size_t word = sizeof(uint64_t);
    size_t offset = 0, units = 0;
    for (; offset < text.length; units += utf16_units_started_by(text.bytes[offset++])) {
        while (units + word <= position && offset + word < text.length &&
               bytes_are_ascii(text.bytes + offset, word)) {
            offset += word;
            units += word;
        }
        if (units >= position && utf16_units_started_by(text.bytes[offset]))
            break;
    }
    return offset;
}
