#include "data/key.h"

#include "data/bignum.h"

#include <stdlib.h>

enum { NULL_LAST = 0xFF, TEXT_END = 0, TEXT_ESCAPE = 1 };

bool key_text_is_in_byte_order;

static void add_code(Buffer *key, Type type, unsigned detail) {
    buffer_add_char(key, (char)(type * KEY_CODES_PER_TYPE + detail));
}

/* Sets the top bit of some byte, if one of them needs escaping or renumbering. */
static uint64_t unplain_bits(uint64_t word) {
    return word | (word - EACH_BYTE(TEXT_ESCAPE + 1));
}

/* Copies text, and up to SHORT_BYTES_MAX after it. Says whether it can stay as it is. */
static bool copy_plain_text(char *out, const char *bytes, size_t length) {
    uint64_t seen = 0;
    for (; length > SHORT_BYTES_MAX; bytes += 16, out += 16, length -= 16) {
        memcpy(out, bytes, 16);
        seen |= unplain_bits(load_u64(bytes)) | unplain_bits(load_u64(bytes + 8));
    }
    ShortBytes rest = short_bytes(bytes, length), mask = short_mask(length);
    store_short(out, rest);
    seen |= (unplain_bits(rest.low) & mask.low) | (unplain_bits(rest.high) & mask.high);
    return !(seen & EACH_BYTE(0x80));
}

static void add_text(Buffer *key, Value text, KeyOrder order) {
    Type sorts_as = order == KEY_GROUPED ? TYPE_CHARARRAY : text.type;
    add_code(key, TYPE_BYTEARRAY, 0); /* Untyped text equals the same chararray. */
    uint8_t *start = (uint8_t *)buffer_reserve(key, 2 * (size_t)text.length + SHORT_BYTES_MAX),
            *out = start;
    if (copy_plain_text((char *)out, text.bytes, text.length))
        out += text.length;
    for (size_t i = (size_t)(out - start); i < text.length; i++) {
        uint8_t byte = (uint8_t)text.bytes[i];
        if (byte <= TEXT_ESCAPE)
            *out++ = TEXT_ESCAPE;
        *out++ = key_text_byte(sorts_as, byte);
    }
    *out++ = TEXT_END;
    key->length += (size_t)(out - start);
}

static void invert_from(Buffer *key, size_t start) {
    for (size_t i = start; i < key->length; i++)
        key->bytes[i] = (char)~key->bytes[i];
}

/* The sign, the place of the first digit, then the digits without zeros at the end. */
static void add_big(Buffer *key, Value number) {
    Significand parts = bignum_significand(number);
    add_code(key, number.type, (unsigned)(parts.sign + 1));
    if (!parts.sign)
        return;
    size_t start = key->length;
    key_add_integer(key, TYPE_LONG, parts.place, false);
    char *out = buffer_reserve(key, parts.digits.length + 1);
    for (const char *at = parts.digits.bytes; at < text_end(parts.digits); at++) {
        *out = *at;
        out += *at != '.';
    }
    *out++ = TEXT_END;
    buffer_end_at(key, out);
    if (parts.sign < 0)
        invert_from(key, start);
}

static int compare_keys(const void *a, const void *b) {
    return key_compare(*(const Text *)a, *(const Text *)b);
}

/* The members of a bag or map, each of `width` items, have no order of their own. */
static void add_sorted_members(Buffer *key, Items items, size_t width, KeyOrder order,
                               Arena *arena) {
    size_t count = items.count / width, start = key->length;
    Text *members = ARENA_ARRAY(arena, Text, count);
    for (size_t i = 0; i < count; i++, key->length = start) {
        for (size_t j = 0; j < width; j++)
            key_add(key, items.at[i * width + j], order);
        members[i].length = key->length - start;
        members[i].bytes = arena_copy(arena, key->bytes + start, members[i].length);
    }
    qsort(members, count, sizeof *members, compare_keys);
    for (size_t i = 0; i < count; i++)
        buffer_add_text(key, members[i]);
}

static void add_nested(Buffer *key, Value value, KeyOrder order) {
    Arena scratch = {0};
    Items items = value_items(value, &scratch);
    key_add_integer(key, value.type, (int64_t)items.count, false); /* Pig compares sizes first. */
    if (value.type == TYPE_TUPLE)
        for (size_t i = 0; i < items.count; i++)
            key_add(key, items.at[i], order);
    else
        add_sorted_members(key, items, value.type == TYPE_MAP ? 2 : 1, order, &scratch);
    arena_free(&scratch);
}

void key_add_other(Buffer *key, Value value, KeyOrder order) {
    if (order == KEY_DESCENDING) {
        size_t start = key->length;
        key_add(key, value, KEY_ASCENDING);
        invert_from(key, start);
    } else if (value_is_null(value)) {
        buffer_add_char(key, (char)(order == KEY_GROUPED ? NULL_LAST : 0));

    } else if (type_is_text(value.type)) {
        add_text(key, value, order);
    } else if (type_is_big(value.type)) {
        add_big(key, value);
    } else {
        add_nested(key, value, order);
    }
}
