/* duration.h: ISO 8601 durations, such as "P1Y2M3DT4H", as Joda-Time reads and applies them. */
#pragma once

#include "data/value.h"

/* Years to days follow the calendar and the zone's clock. `time` is elapsed milliseconds. */
typedef struct Duration {
    int64_t years, months, weeks, days, time;
} Duration;

/* Each number may be negative, and seconds may have a fraction. */
bool duration_parse(Text text, Duration *duration);

/* Moves `datetime` by `sign` times the duration, one field at a time from the years down. False if
 * it would leave the calendar. */
bool duration_add(const Duration *duration, int sign, Value *datetime);
