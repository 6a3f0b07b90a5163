/* simple_date_format.h: the patterns of Java's SimpleDateFormat, in the United States' locale.
 * Most letters mean what Joda-Time's do, and are left to date_pattern.h. */
#pragma once

#include "data/date_pattern.h"

typedef struct SimpleDateFormat SimpleDateFormat;

/* NULL for a letter that means nothing. */
const SimpleDateFormat *simple_date_format_compile(Text text, Arena *arena, Error *err);

void simple_date_format_print(Buffer *out, const SimpleDateFormat *format, Value datetime);

/* As date_pattern_resolution. */
int64_t simple_date_format_resolution(const SimpleDateFormat *format);

/* The Joda pattern that reads the same text. NULL too if it has a week's number. */
const DatePattern *simple_date_format_reader(Text text, Arena *arena, Error *err);
