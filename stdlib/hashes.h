/* hashes.h: digests, for the other families. */
#pragma once

#include "expr/function.h"

/* By OpenSSL's name for the algorithm. Empty if the call has failed. */
Text call_digest(Call *call, const char *algorithm, Text bytes);

Value hex_of(Call *call, Text bytes);
Value base64_of(Call *call, Text bytes);

/* A body that decodes Base64. Other text gives null, with a warning. */
Value base64_bytes(Call *call, const Value *args);
