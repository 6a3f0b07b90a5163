/* properties.h: Java's files of "key=value" lines. */
#pragma once

#include "base/map.h"

/* The key ends at the first "=", ":" or blank. Gives the value. */
Text property_split(Text assignment, Text *key);

/* Of strings. A later line for a key wins. */
Map properties_parse(const char *text, Arena *arena);
