/* date_pattern.h: Joda-Time's patterns, such as "yyyy-MM-dd'T'HH", compiled once.
 * date_pattern_print.c and date_pattern_parse.c hold the two directions. Names are English. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "data/date_layout.h"
#include "data/value.h"

typedef struct DateToken {
    char letter; /* 0 for literal text. */
    bool is_number;
    size_t repeats; /* How many times the letter was written. */
    Text literal;
} DateToken;

typedef struct DatePattern {
    DateToken *tokens;
    size_t count;
    DateLayout layout; /* Of all the tokens but an offset at the end, if they have one. */
    size_t laid_out_count;
} DatePattern;

/* NULL for a letter that means nothing. */
const DatePattern *date_pattern_compile(Text text, Arena *arena, Error *err);

/* The longest of a day, hour and minute such that the pattern prints the same for any two times
 * that are in one of them on the wall clock. 0 if it shows seconds or a zone. */
int64_t date_pattern_resolution(const DatePattern *pattern);

void date_pattern_print(Buffer *out, const DatePattern *pattern, Value datetime);

typedef struct DateDefaults {
    Zone zone;         /* Of the result, unless the text names one. */
    int64_t now;       /* Two-digit years are near it. */
    bool keeps_offset; /* An offset in the text becomes the zone of the result. */
    bool is_loose; /* As in SimpleDateFormat: more text may follow, the clocks may have skipped the
                    * time, and the year is 1970 unless it is given. */
} DateDefaults;

bool date_pattern_parse(const DatePattern *pattern, Text text, DateDefaults defaults,
                        Value *datetime);
