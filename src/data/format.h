/* format.h: the text that Pig prints for a value. A null is no text at all. */
#pragma once

#include "base/buffer.h"
#include "data/value.h"

void value_format(Buffer *out, Value value);

/* For a message: in quotes, escaped, and cut short if it is long. */
void value_format_quoted(Buffer *out, Value value);

/* As it would be written in a script, for EXPLAIN. */
void value_format_literal(Buffer *out, Value value);
