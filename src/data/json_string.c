#include "data/json_string.h"

#include "base/utf8.h"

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
