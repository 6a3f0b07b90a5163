/* dates.h: what the families of date functions share. */
#pragma once

#include "stdlib/hooks.h"
#include "stdlib/packages.h"

typedef enum TimeUnit {
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_YEAR,
} TimeUnit;

/* Of the units up to a week. */
extern const int64_t unit_milliseconds[];

extern const Preparer date_pattern_preparer;

/* Whole units from `b` to `a`, cut toward zero. Months and years are counted in the zone of `b`. */
int64_t units_between(Value a, Value b, TimeUnit unit);

/* Reads ISO 8601 as Piggybank and DataFu do, with no space for the "T". Bad text fails the call. */
bool call_parse_iso(Call *call, Value text, Value *datetime);

/* The x of UnixToISO(x), or NULL for any other expression. */
const Expr *iso_text_milliseconds(const Expr *text);

/* The `simplify` hook of SUBSTRING. Where it keeps only the start of a datetime's ISO text, no more
 * than that is printed, by a pattern whose coarseness the planner can see. */
const Expr *simplify_iso_prefix(const Expr *substring, Arena *arena);

/* Gives what ToDate(UnixToISO(x)) does. Only rewrites call it. */
extern const Function date_at_fixed_offset;
