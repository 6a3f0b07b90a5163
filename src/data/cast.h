/* cast.h: Pig's conversions between types. */
#pragma once

#include "data/schema.h"

typedef struct Cast {
    Arena *arena; /* For new text and items. */
    Buffer *scratch;
    Zone zone;       /* For a datetime that has none. */
    bool lost_value; /* Set when something that was not null became null. */
    bool lost_bytes; /* Set when bytes that are not UTF-8 became U+FFFD. */
} Cast;

/* Whether a script may ask for this conversion. */
bool cast_is_allowed(const Field *from, const Field *to);

/* Converts by the type that the value really has. The result is null if it does not fit; inside a
 * tuple, bag or map, a bad member nulls only itself. */
Value value_cast(Value value, const Field *to, Cast *cast);

/* "is not an int", and so on, for a warning. */
const char *cast_problem(Type to);
