/* stored_text.h: the part of stored_values.h that is about chararrays. */
#pragma once

#include "io/mongo/selection.h"

/* The strings that start with `prefix` once they have been made valid UTF-8. */
Range stored_text_starting(Text prefix, Arena *arena);

/* The strings that lie in `wanted`, by Pig's order, once they have been made valid UTF-8. */
Ranges stored_text_ranges(Ranges wanted, Arena *arena);

/* Those strings, and the values of other types that could be printed as one of them. */
Selection stored_text_selection(Ranges strings, Arena *arena);
