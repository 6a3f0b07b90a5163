#include "base/base64.h"

#include <openssl/evp.h>

void base64_encode(Buffer *out, Text bytes) {
    unsigned char *text = (unsigned char *)buffer_reserve(out, bytes.length / 3 * 4 + 5);
    out->length +=
        (size_t)EVP_EncodeBlock(text, (const unsigned char *)bytes.bytes, (int)bytes.length);
}

bool base64_decode(Buffer *out, Text text) {
    size_t room = text.length / 4 * 3;
    if (text.length % 4 ||
        EVP_DecodeBlock((unsigned char *)buffer_reserve(out, room),
                        (const unsigned char *)text.bytes, (int)text.length) != (int)room)
        return false;
    out->length += room - text_ends_with(text, "=") - text_ends_with(text, "==");
    return true;
}
