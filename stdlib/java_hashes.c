#include "stdlib/java_hashes.h"

#include "base/bytes.h"
#include "stdlib/unicode.h"

static uint32_t rotate32(uint32_t word, unsigned bits) {
    return word << bits | word >> (32 - bits);
}

static uint64_t rotate64(uint64_t word, unsigned bits) {
    return word << bits | word >> (64 - bits);
}

/* Fills `block` from the start of `rest`, with zeros past its end. */
static void take_block(Text *rest, void *block, size_t size) {
    size_t length = size_min(size, rest->length);
    memset(block, 0, size);
    if (length) {
        memcpy(block, rest->bytes, length);
        *rest = text_from(*rest, length);
    }
}

static uint32_t string_hash_code(Text text) {
    uint32_t hash = 0;
    while (text.length) {
        uint32_t c = unicode_take(&text);
        if (c > 0xFFFF) {
            hash = 31 * hash + 0xD800 + ((c - 0x10000) >> 10);
            c = 0xDC00 + (c & 0x3FF);
        }
        hash = 31 * hash + c;
    }
    return hash;
}

bool java_hash_code(Value value, int32_t *hash) {
    uint32_t code = 1;
    switch (value.type) {
    case TYPE_BOOLEAN:
        code = value.integer ? 1231 : 1237;
        break;
    case TYPE_INT:
        code = (uint32_t)value.integer;
        break;
    case TYPE_FLOAT:
        code = load_u32(&(float){(float)value.real});
        break;
    case TYPE_LONG:
    case TYPE_DOUBLE:
        code = (uint32_t)(value.integer ^ value.integer >> 32);
        break;
    case TYPE_CHARARRAY:
        code = string_hash_code(value_text(value));
        break;
    case TYPE_BYTEARRAY:
        for (size_t i = 0; i < value.length; i++)
            code = 29 * code + (uint32_t)(int8_t)value.bytes[i];
        break;
    default:
        return false;
    }
    *hash = (int32_t)code;
    return true;
}

uint32_t hash_jenkins(Text bytes, uint32_t seed) {
    static const unsigned mix_turns[] = {4, 6, 8, 16, 19, 4},
                          last_turns[] = {14, 11, 25, 16, 4, 14, 24};
    uint32_t start = 0xdeadbeef + (uint32_t)bytes.length + seed, state[] = {start, start, start};
    while (bytes.length) {
        uint32_t block[3];
        take_block(&bytes, block, sizeof block);
        for (size_t i = 0; i < 3; i++)
            state[i] += block[i];
        for (size_t i = 0; bytes.length && i < COUNT_OF(mix_turns); i++) {
            uint32_t *before = &state[(i + 2) % 3];
            state[i % 3] = (state[i % 3] - *before) ^ rotate32(*before, mix_turns[i]);
            *before += state[(i + 1) % 3];
        }
        for (size_t i = 0; !bytes.length && i < COUNT_OF(last_turns); i++) {
            uint32_t *word = &state[(i + 2) % 3], before = state[(i + 1) % 3];
            *word = (*word ^ before) - rotate32(before, last_turns[i]);
        }
    }
    return state[2];
}

uint32_t hash_murmur2(Text bytes, uint32_t seed) {
    const uint32_t multiplier = 0x5bd1e995;
    uint32_t hash = seed ^ (uint32_t)bytes.length;
    for (; bytes.length >= 4; bytes = text_from(bytes, 4)) {
        uint32_t word = load_u32(bytes.bytes) * multiplier;
        hash = hash * multiplier ^ (word ^ word >> 24) * multiplier;
    }
    for (size_t i = 0; i < bytes.length; i++) /* Hadoop's bytes are signed. */
        hash ^= (uint32_t)(int8_t)bytes.bytes[i] << 8 * i;
    hash *= bytes.length ? multiplier : 1;
    hash = (hash ^ hash >> 13) * multiplier;
    return hash ^ hash >> 15;
}

uint32_t hash_murmur3_32(Text bytes, uint32_t seed) {
    uint32_t hash = seed, word;
    for (Text rest = bytes; rest.length;) {
        bool is_whole = rest.length >= sizeof word;
        take_block(&rest, &word, sizeof word);
        hash ^= rotate32(word * 0xcc9e2d51, 15) * 0x1b873593;
        if (is_whole)
            hash = rotate32(hash, 13) * 5 + 0xe6546b64;
    }
    hash ^= (uint32_t)bytes.length;
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
}

static uint64_t avalanche(uint64_t word) {
    word = (word ^ word >> 33) * 0xff51afd7ed558ccdU;
    word = (word ^ word >> 33) * 0xc4ceb9fe1a85ec53U;
    return word ^ word >> 33;
}

void hash_murmur3_128(Text bytes, uint64_t seed, uint64_t hash[2]) {
    const uint64_t first_factor = 0x87c37b91114253d5U, second_factor = 0x4cf5ad432745937fU;
    uint64_t low = seed, high = seed, block[2];
    for (Text rest = bytes; rest.length;) {
        bool is_whole = rest.length >= sizeof block;
        take_block(&rest, block, sizeof block);
        low ^= rotate64(block[0] * first_factor, 31) * second_factor;
        if (is_whole)
            low = (rotate64(low, 27) + high) * 5 + 0x52dce729;
        high ^= rotate64(block[1] * second_factor, 33) * first_factor;
        if (is_whole)
            high = (rotate64(high, 31) + low) * 5 + 0x38495ab5;
    }
    high ^= bytes.length;
    low = (low ^ bytes.length) + high;
    high = avalanche(high + low);
    hash[0] = avalanche(low) + high;
    hash[1] = high + hash[0];
}
