/* hive_value.h: Hive's conversions between its types, and the text that it prints for each.
 * Values are held as hive_type.h says. A CHAR is held without its padding, a DECIMAL with all of
 * its places, and a map's key as hive_value_format prints it. */
#pragma once

#include "data/cast.h"
#include "data/context.h"
#include "data/hive_type.h"

#define CUT_TIMESTAMPS_KEY "mpig.hive.cut_timestamps"

/* Whether CAST takes this pair. Nested types convert member by member. */
bool hive_cast_is_allowed(const HiveType *from, const HiveType *to);

/* As CAST does, for a pair that it takes. What does not fit is null. */
Value hive_value_cast(Value value, const HiveType *from, const HiveType *to, Cast *cast);

/* The same from a STRING, for text that is valid UTF-8. */
Value hive_value_parse(Text text, const HiveType *to, Cast *cast);

/* For a Cast that has `lost_digits`: a warning, or an error where timestamps are being written.
 * The cause needs only its span and subject. */
void hive_report_cut_timestamp(Context *context, Cause cause, Value written, const Batch *batch,
                               size_t row);

/* As SELECT prints it: "NULL" for a null, and JSON for a nested value. */
void hive_value_format(Buffer *out, Value value, const HiveType *type);

/* A key that is not null, as a map holds it. */
Value hive_map_key(Value key, const HiveType *type, Cast *cast);

/* The DATE that is `day` days after 1970-01-01, and the day on which a DATE or TIMESTAMP falls. */
Value hive_date(int64_t day);
int64_t hive_day_of(Value datetime);

/* The TIMESTAMP at a wall time. Null if that is out of the calendar's range. */
Value hive_timestamp(int64_t wall, Zone zone);
