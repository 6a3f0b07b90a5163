#include "base/bytes.h"

ShortBytes short_bytes_exactly(const char *bytes, size_t length) {
    ShortBytes words = {0};
    memcpy(&words, bytes, length);
    return words;
}
