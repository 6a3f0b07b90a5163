/* usage.h: which parts of a value anything downstream looks at, so that the rest can be skipped.
 * The parts of a row or tuple are positions, those of a map are keys, and those of a bag are
 * positions in its tuples. A NULL Usage means that the value is not needed at all. One that is not
 * whole and has no parts still needs to know whether it is null and, for a bag, its size. */
#pragma once

#include "base/map.h"

typedef struct Usage {
    bool is_whole;
    bool is_only_double; /* It is whole, but only to be cast to a double. */
    struct Usage **positions;
    size_t position_count;
    Map keys; /* Of Usage. */
} Usage;

extern const Usage usage_whole;

/* NULL for a part that is not used. */
const Usage *usage_of_position(const Usage *usage, size_t position);

/* Where a row is one tuple: how many of its first fields hold all that is used, or SIZE_MAX. */
size_t usage_tuple_width(const Usage *row);

/* These mark a part as used, and return its Usage to be filled in. */
Usage *usage_add_position(Usage *usage, size_t position, Arena *arena);
Usage *usage_add_key(Usage *usage, Text key, Arena *arena);

/* Adds all that `from` uses. */
void usage_merge(Usage *into, const Usage *from, Arena *arena);
