/* packed.h: values as compact bytes with no pointers, for operators that keep rows.
 * A packed row is its values one after another. Nothing is lost: not a datetime's zone, nor the
 * BSON type that a value was read as. */
#pragma once

#include "base/buffer.h"
#include "data/value.h"

void packed_add(Buffer *out, Value value);

/* Reads what packed_add wrote at `*at`, and moves past it. Text is borrowed from there. */
Value packed_read(const char **at, Arena *arena);
