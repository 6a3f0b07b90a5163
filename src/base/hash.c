#include "base/hash.h"

#include <xxhash.h>

uint64_t hash_long_bytes(const char *bytes, size_t length) {
    return XXH3_64bits(bytes, length);
}
