/* iso8601.h: the text form of a datetime. */
#pragma once

#include "data/value.h"

/* As in "2021-03-04T05:06:07.089+02:00", with "Z" for UTC. */
void iso8601_add(Buffer *out, Value datetime);

/* Takes calendar, ordinal and week dates, cut short anywhere after the year, and a space for "T".
 * A written offset becomes the value's zone; otherwise it is `zone`. */
bool iso8601_parse(Text text, Zone zone, Value *datetime);

/* Of text that parses: whether its fraction has more than three digits that count. */
bool iso8601_is_finer_than_milliseconds(Text text);
