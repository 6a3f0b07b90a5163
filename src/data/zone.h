/* zone.h: time zones, from the system's database.
 * A Zone is a number, so that it fits in a Value: either a fixed offset in milliseconds, or the
 * index of a named zone's rules. Those are loaded once and kept. Any thread may call anything. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

typedef int32_t Zone;

enum { ZONE_UTC = 0, ZONE_FIRST_NAMED = 1 << 28 };

static inline bool zone_is_fixed(Zone zone) {
    return zone < ZONE_FIRST_NAMED;
}

/* By a name such as "Europe/Paris", or an offset such as "+05:30". */
bool zone_find(Text name, Zone *zone);

/* The zone that TZ names, or else the machine's. */
bool zone_of_process(Zone *zone, Error *err);

/* The named zones that this process has loaded, which count from ZONE_FIRST_NAMED. */
size_t zone_named_count(void);
const char *zone_name_at(size_t index);
bool zone_find_loaded(Text name, Zone *zone);

int32_t zone_named_offset(Zone zone, int64_t instant);

/* Milliseconds east of UTC. */
static inline int32_t zone_offset(Zone zone, int64_t instant) {
    return zone_is_fixed(zone) ? zone : zone_named_offset(zone, instant);
}

/* Within hours of either end of time, where that would overflow, it is the time in UTC. */
static inline int64_t zone_wall_time(Zone zone, int64_t instant) {
    int64_t wall;
    return __builtin_add_overflow(instant, zone_offset(zone, instant), &wall) ? instant : wall;
}

/* A wall time that came twice gives the earlier instant. One that the clocks skipped returns false,
 * and gives the instant that is as far past the change. `wall` is between YEAR_MIN and YEAR_MAX. */
bool zone_instant(Zone zone, int64_t wall, int64_t *instant);

/* "Europe/Paris", "UTC" or "+05:30". */
void zone_add_name(Buffer *out, Zone zone);

/* "CEST", or the offset where a zone has no letters. */
void zone_add_abbreviation(Buffer *out, Zone zone, int64_t instant);

/* "+05:30" or "+0530", with seconds only where there are any. */
void zone_add_offset(Buffer *out, int32_t offset, bool with_colons);

/* Reads such an offset, or "Z", from the start of `text`. */
bool zone_read_offset(Text *text, int32_t *offset);
