/* json_string.h: writes text as a JSON string. */
#pragma once

#include "data/json.h"

/* Copies `text`, and says whether it is all ASCII that needs no escapes. */
static inline bool json_copy_plain(char *out, Text text) {
    const char *in = text.bytes;
    if (text.length <= SHORT_BYTES_MAX)
        return !lanes_bits(json_unplain_lanes(lanes_copy_short(out, in, text.length, ' ')));
    size_t last = text.length - sizeof(Lanes);
    Lanes marks = json_unplain_lanes(lanes_copy(out + last, in + last));
    for (size_t at = 0; at < last; at += sizeof(Lanes))
        marks |= json_unplain_lanes(lanes_copy(out + at, in + at));
    return !lanes_bits(marks);
}

/* The less common path of json_add_string. */
bool json_add_escaped(Buffer *out, Text text);

/* In quotes, with escapes. False if it is not UTF-8, so that U+FFFD was written for some bytes. */
__attribute__((always_inline)) static inline bool json_add_string(Buffer *out, Text text) {
    char *at = buffer_reserve(out, text.length + 2);
    if (!json_copy_plain(at + 1, text))
        return json_add_escaped(out, text);
    at[0] = at[text.length + 1] = '"';
    out->length += text.length + 2;
    return true;
}
