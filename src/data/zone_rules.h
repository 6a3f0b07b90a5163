/* zone_rules.h: reads the rules of one time zone. The C library can only use one zone at a time. */
#pragma once

#include "base/arena.h"
#include "data/calendar.h"

/* The calendar repeats every 400 years, so the periods are listed up to this year only. */
enum { ZONE_RULES_LAST_YEAR = 2500 };

typedef struct ZonePeriod {
    int64_t start; /* INT64_MIN for the first. */
    int32_t offset;
    char abbreviation[12];
} ZonePeriod;

typedef struct ZonePeriods {
    ZonePeriod *at;
    size_t count;
} ZonePeriods;

/* From a TZif file (RFC 8536). */
bool zone_rules_from_file(Text contents, ZonePeriods *periods, Arena *arena);

/* Continues `periods` by a POSIX rule such as "CET-1CEST,M3.5.0,M10.5.0/3". */
bool zone_rules_from_posix(const char *rule, ZonePeriods *periods, Arena *arena);
