/* Only mpig writes packed rows, so the input is not one. It spells values, which must come back the
 * same, and whose keys, order and hashes must agree. */
#include "data/packed.h"
#include "data/bson.h"
#include "data/cast.h"
#include "data/compare.h"
#include "tests/fuzz/fuzz.h"

enum { DEPTH_MAX = 8, FROM_DOCUMENT = TYPE_COUNT, FROM_MEMBER };

static Value take_value(Trial *trial, int depth);

static Value take_nested(Trial *trial, Type type, size_t count, int depth) {
    Arena *arena = &trial->arena;
    Value *items = values_alloc(arena, 2 * count);
    size_t taken = 0;
    for (; count-- && depth < DEPTH_MAX && trial->input.length; taken++) {
        if (type == TYPE_MAP)
            items[taken++] = value_chararray(utf8_valid_text(take_bytes(trial, 2), arena));
        items[taken] = type == TYPE_BAG
                           ? take_nested(trial, TYPE_TUPLE, take_byte(trial) % 4, depth + 1)
                           : take_value(trial, depth + 1);
    }
    return type == TYPE_MAP ? value_map(items, taken / 2) : value_of_items(type, items, taken);
}

static Value take_document(Trial *trial, bool takes_member) {
    Text document = take_bytes(trial, bson_document_size(trial->input));
    BsonElement element;
    if (!document.length || !bson_is_sound(document))
        return value_null();
    Value whole = bson_encoded(TYPE_MAP, document), *members = NULL;
    size_t count = 0;
    for (BsonWalk walk = bson_walk(document); takes_member && bson_next(&walk, &element);)
        ARENA_APPEND(&trial->arena, members, count, bson_element_value(&element, &trial->arena));
    return takes_member ? value_tuple(members, count) : whole;
}

static Value take_value(Trial *trial, int depth) {
    unsigned kind = take_byte(trial) % 16;
    if (kind >= FROM_DOCUMENT)
        return take_document(trial, kind == FROM_MEMBER);
    Type type = kind;
    size_t count = take_byte(trial);
    if (type_is_nested(type))
        return take_nested(trial, type, count, depth);
    Text text = take_bytes(trial, count);
    if (type == TYPE_NULL)
        return value_null();
    Buffer scratch = {0};
    Value value =
        value_cast(value_bytearray(text), &(Field){.type = type}, &(Cast){&trial->arena, &scratch});
    buffer_free(&scratch);
    return value;
}

static void check_same(Value a, Value b) {
    assert(a.tag_ == b.tag_);
    if (type_is_word(a.type))
        assert(a.integer == b.integer && (a.type != TYPE_DATETIME || a.zone == b.zone));
    else if (!type_is_nested(a.type) || a.is_encoded)
        assert(text_equal(value_text(a), value_text(b)));
    else
        for (size_t i = 0; assert(a.length == b.length), i < a.length; i++)
            check_same(a.items_[i], b.items_[i]);
}

static int order_by_key(Value a, Value b, KeyOrder order) {
    Buffer first = {0}, second = {0};
    key_add(&first, a, order);
    key_add(&second, b, order);
    int result = key_compare(buffer_text(&first), buffer_text(&second));
    buffer_free(&first);
    buffer_free(&second);
    return (result > 0) - (result < 0);
}

static void check_order(Value a, Value b) {
    int order = order_by_key(a, b, KEY_ASCENDING), compared = value_compare(a, b);
    assert(order == -order_by_key(a, b, KEY_DESCENDING));
    assert(a.type != b.type || order == (compared > 0) - (compared < 0));
    assert(value_equal(a, b) == (order_by_key(a, b, KEY_GROUPED) == 0));
    assert(!value_equal(a, b) || value_hash(a, 0) == value_hash(b, 0));
}

void fuzz_packed(Trial *trial) {
    Arena *arena = &trial->arena;
    Items row = value_items(take_nested(trial, TYPE_TUPLE, 16, 0), arena);
    Buffer out = {0};
    for (size_t i = 0; i < row.count; i++) {
        check_value(row.at[i], arena);
        if (i && type_is_text(row.at[i].type) && row.at[i].length <= out.length)
            packed_add_again(&out, row.at[i], out.length - row.at[i].length);
        else
            packed_add(&out, row.at[i]);
    }
    size_t length = out.length;
    buffer_repeat(&out, '1', PACKED_PADDING);
    const char *start = arena_copy(arena, out.bytes, out.length), *at = start;
    for (size_t i = 0; i < row.count; i++) {
        Value value = packed_read(&at, arena);
        check_same(value, row.at[i]);
        check_order(value, row.at[i ? i - 1 : 0]);
    }
    assert(at == start + length);
    buffer_free(&out);
}
