/* base64.h: bytes as text, with padding and no line breaks. */
#pragma once

#include "base/buffer.h"

void base64_encode(Buffer *out, Text bytes);

/* False if `text` is not Base64. What was appended then means nothing. */
bool base64_decode(Buffer *out, Text text);
