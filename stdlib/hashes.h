/* hashes.h: digests, for the other families. */
#pragma once

#include "expr/function.h"

/* By OpenSSL's name for the algorithm. Empty if the call has failed. */
Text call_digest(Call *call, const char *algorithm, Text bytes);
