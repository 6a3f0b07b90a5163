#include "data/compare.h"

#include "data/bignum.h"

int value_compare_text(Value a, Value b) {
    size_t shared = size_min(a.length, b.length), at = 0;
    while (at + 8 <= shared && load_u64(a.bytes + at) == load_u64(b.bytes + at))
        at += 8;
    while (at < shared && a.bytes[at] == b.bytes[at])
        at++;
    if (at == shared)
        return (a.length > b.length) - (a.length < b.length);
    Type type = a.type == b.type ? a.type : TYPE_BYTEARRAY;
    return key_text_byte(type, (uint8_t)a.bytes[at]) - key_text_byte(type, (uint8_t)b.bytes[at]);
}

int value_compare_by_key(Value a, Value b, KeyOrder key_order) {
    if (a.type == b.type && type_is_big(a.type) && key_order != KEY_DESCENDING)
        return bignum_compare(a, b);
    Buffer keys = {0};
    key_add(&keys, a, key_order);
    size_t split = keys.length;
    key_add(&keys, b, key_order);
    int order = key_compare((Text){keys.bytes, split}, text_from(buffer_text(&keys), split));
    buffer_free(&keys);
    return order;
}

uint64_t value_hash_by_key(Value value) {
    Buffer key = {0};
    key_add(&key, value, KEY_GROUPED);
    uint64_t hash = hash_bytes(key.bytes, key.length);
    buffer_free(&key);
    return hash;
}

void batch_hash(const Batch *keys, size_t key_count, uint64_t *hashes) {
    size_t count = keys->count;
    memset(hashes, 0, count * sizeof *hashes);
    for (size_t k = 0; k < key_count; k++) {
        const Value *column = keys->columns[k];
        for (size_t row = 0; row < count; row++)
            hashes[row] = value_hash(column[row], hashes[row]);
    }
}
