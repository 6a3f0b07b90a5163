/* secrets.h: keeps passwords out of the script text that mpig saves or repeats. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"

/* As redact, and also masks the values of parameters, settings and options named as secrets. */
void secrets_mask(Buffer *out, Text script);

/* The same after substitution, which may have put a secret among `parameters` anywhere. */
void secrets_mask_substituted(Buffer *out, Text script, const Map *parameters);
