/* redact.h: keeps the secrets in URIs and in S3's settings out of everything that mpig prints. */
#pragma once

#include "base/buffer.h"

/* Appends `text` with each secret replaced by "***". If `marks` is given, the `mark_count` offsets
 * into `text` that it holds are changed to the matching offsets into what was appended. */
void redact(Buffer *out, Text text, size_t *marks, size_t mark_count);

/* Whether a parameter or property is named as a secret is. PASSENGERS and TOKENS_OUT are not. */
bool name_is_of_secret(const char *name);
