/* nested_text.h: reads the text of a tuple, bag or map, as PigStorage wrote it.
 * Nothing is quoted in that text, so the type guides the reading. */
#pragma once

#include "data/cast.h"

/* Null if a bracket or field is missing. */
Value nested_text_parse(Text text, const Field *field, Cast *cast);
