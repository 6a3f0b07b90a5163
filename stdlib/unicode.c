#include "stdlib/unicode.h"

#include "base/bytes.h"

#include <unicase.h>
#include <unistr.h>

/* The most that a change of case can multiply a length by, says the Unicode standard. */
enum { CASE_GROWTH_MAX = 3 };

Text utf16_slice(Text text, size_t start, size_t end, Arena *arena) {
    if (start == end)
        return text_of("");
    size_t first = utf16_offset(text, start), last = utf16_offset(text, end);
    bool cuts_start = utf16_length((Text){text.bytes, first}) > start;
    bool cuts_end = utf16_length((Text){text.bytes, last}) > end;
    Text whole = {text.bytes + first, last - first - (cuts_end ? 4 : 0)};
    if (!cuts_start && !cuts_end)
        return whole;
    size_t length = cuts_start + whole.length + cuts_end;
    char *bytes = arena_alloc(arena, length);
    bytes[0] = bytes[length - 1] = '?';
    memcpy(bytes + cuts_start, whole.bytes, whole.length);
    return (Text){bytes, length};
}

uint32_t unicode_take(Text *text) {
    ucs4_t c;
    *text = text_from(*text, (size_t)u8_mbtouc(&c, (const uint8_t *)text->bytes, text->length));
    return c;
}

/* Of four bytes. Adding carries into the top bit of each that is past a letter. */
static inline uint32_t change_ascii_case(uint32_t word, LetterCase to) {
    const uint32_t each = 0x01010101, first = to == CASE_UPPER ? 'a' : 'A';
    uint32_t is_changed =
        (word + each * (0x80 - first)) & ~(word + each * (0x80 - first - 26)) & each * 0x80;
    return word ^ is_changed >> 2;
}

static Text ascii_to_case(Text text, LetterCase to, Arena *arena) {
    char *out = arena_alloc(arena, text.length);
    if (text.length < 4) {
        for (size_t i = 0; i < text.length; i++)
            out[i] = (char)change_ascii_case((uint8_t)text.bytes[i], to);
        return (Text){out, text.length};
    }
    size_t last = text.length - 4, at = 0;
    do {
        store_u32(out + at, change_ascii_case(load_u32(text.bytes + at), to));
    } while ((at += 4) < last);
    store_u32(out + last, change_ascii_case(load_u32(text.bytes + last), to));
    return (Text){out, text.length};
}

/* Whether a character's change may depend on its neighbours, or give several characters. */
static bool has_special_case(uint32_t c, LetterCase to) {
    if (to != CASE_UPPER)
        return c == 0x130 || c == 0x3A3;
    return c == 0xDF || c == 0x149 || c == 0x1F0 || c == 0x390 || c == 0x3B0 || c == 0x587 ||
           (c >= 0x1E96 && c <= 0x1FFC) || (c >= 0xFB00 && c <= 0xFB17);
}

/* Several times as fast as the library's general way. Gives the length, or 0 if that is needed. */
static size_t change_each_character(Text text, LetterCase to, uint8_t *out) {
    size_t length = 0;
    while (text.length) {
        if (text.length >= 4 && !(load_u32(text.bytes) & 0x80808080)) {
            store_u32(out + length, change_ascii_case(load_u32(text.bytes), to));
            length += 4;
            text = text_from(text, 4);
            continue;
        }
        uint32_t c = unicode_take(&text);
        if (has_special_case(c, to))
            return 0;
        c = c < 0x80 ? change_ascii_case(c, to) : to == CASE_UPPER ? uc_toupper(c) : uc_tolower(c);
        length += (size_t)u8_uctomb(out + length, c, 4);
    }
    return length;
}

Text unicode_to_case(Text text, LetterCase to, Arena *arena) {
    if (bytes_are_ascii(text.bytes, text.length))
        return ascii_to_case(text, to, arena);
    const uint8_t *in = (const uint8_t *)text.bytes;
    /* The library wants room for one more character of any size. */
    size_t length = CASE_GROWTH_MAX * text.length + 4;
    uint8_t *out = arena_alloc(arena, length);
    size_t simple_length = change_each_character(text, to, out);
    if (!simple_length)
        memory_check((to == CASE_UPPER ? u8_toupper : u8_tolower)(in, text.length, NULL, NULL, out,
                                                                  &length));
    return (Text){(const char *)out, simple_length ? simple_length : length};
}
