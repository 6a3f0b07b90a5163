/* Piggybank's functions on dates that are kept as text. Scripts chain them, as in
 * ISOToDay(UnixToISO(ms)), so rewrites take out the text in the middle. */
#include "data/calendar.h"
#include "data/date_pattern.h"
#include "data/iso8601.h"
#include "data/number.h"
#include "stdlib/dates.h"

bool call_parse_iso(Call *call, Value text, Value *datetime) {
    if (iso8601_parse(value_text(text), call->context->env->zone, datetime) &&
        !memchr(text.bytes, ' ', text.length))
        return true;
    call_fail(call, "%s is not an ISO 8601 date", call_quote(call, text));
    return false;
}

static Value iso_result(Call *call, int64_t instant, Zone zone) {
    iso8601_add(call_text(call), value_datetime(instant, zone));
    return call_text_result(call);
}

static Value unix_to_iso(Call *call, const Value *args) {
    return iso_result(call, args[0].integer, call->context->env->zone);
}

static Value iso_to_unix(Call *call, const Value *args) {
    Value datetime;
    return call_parse_iso(call, args[0], &datetime) ? value_long(datetime.integer) : value_null();
}

static Value pattern_to_iso(Call *call, const Value *args) {
    const Environment *env = call->context->env;
    const DatePattern *pattern = call_prepare(call, args, 1, &date_pattern_preparer);
    DateDefaults defaults = {env->zone, env->now, .keeps_offset = true};
    Value datetime;
    if (!pattern)
        return value_null();
    if (!date_pattern_parse(pattern, value_text(args[0]), defaults, &datetime))
        return call_warn(call, "got text that does not fit its pattern", args[0]);
    return iso_result(call, datetime.integer, datetime.zone);
}

static int64_t start_of_unit(int64_t wall, TimeUnit unit) {
    if (unit < UNIT_WEEK)
        return wall - floor_remainder(wall, unit_milliseconds[unit]);
    int64_t day = day_of(wall);
    if (unit == UNIT_WEEK)
        return (day + 1 - weekday_of(day)) * DAY_MS;
    Date date = date_from_day(day);
    return day_from_date((Date){date.year, unit == UNIT_MONTH ? date.month : 1, 1}) * DAY_MS;
}

/* Where that wall time came twice, the result is the one with the offset of the argument. */
static Value truncate_iso(Call *call, const Value *args) {
    Value datetime;
    if (!call_parse_iso(call, args[0], &datetime))
        return value_null();
    int32_t offset = zone_offset(datetime.zone, datetime.integer);
    int64_t wall = start_of_unit(datetime.integer + offset, (TimeUnit)call->function->variant);
    int64_t instant = wall - offset;
    if (zone_offset(datetime.zone, instant) != offset)
        zone_instant(datetime.zone, wall, &instant);
    return iso_result(call, instant, datetime.zone);
}

/* Unlike DaysBetween, this counts days on the clock, so one of 23 hours is a day. */
static Value iso_between(Call *call, const Value *args) {
    TimeUnit unit = (TimeUnit)call->function->variant;
    Value ends[2];
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (!call_parse_iso(call, args[i], &ends[i]))
            return value_null();
        Zone zone = unit >= UNIT_DAY ? call->context->env->zone : ZONE_UTC;
        ends[i] = value_datetime(zone_wall_time(zone, ends[i].integer), ZONE_UTC);
    }
    return value_long(units_between(ends[0], ends[1], unit));
}

/* Java's lenient calendar carries a month or day that is too large into the next. */
static bool read_compact_date(Text text, int64_t *day) {
    int year, month, day_of_month;
    if (number_read_digits(&text, 4, &year) < 4 || number_read_digits(&text, 2, &month) < 2 ||
        !number_read_digits(&text, 9, &day_of_month))
        return false;
    Date first = {year + (int)floor_divide(month - 1, 12), (int)floor_remainder(month - 1, 12) + 1,
                  1};
    *day = day_from_date(first) + day_of_month - 1;
    return true;
}

static Value compact_days_between(Call *call, const Value *args) {
    int64_t days[2];
    for (size_t i = 0; i < COUNT_OF(days); i++)
        if (!read_compact_date(value_text(args[i]), &days[i]))
            return call_warn(call, "got text that is not of the form yyyyMMdd", args[i]);
    return value_int((int32_t)(days[0] - days[1]));
}

const Expr *iso_text_milliseconds(const Expr *text) {
    return expr_calls(text, unix_to_iso) ? text->args[0] : NULL;
}

static const Expr *cancel_round_trip(const Expr *call, Arena *arena) {
    const Expr *milliseconds = iso_text_milliseconds(call->args[0]);
    return milliseconds ? expr_with_field(arena, milliseconds, call->field) : NULL;
}

static Value default_offset(Call *call, const Value *args) {
    return value_int(zone_offset(call->context->env->zone, args[0].integer));
}

static Value at_fixed_offset(Call *call, const Value *args) {
    return value_datetime(args[0].integer, zone_offset(call->context->env->zone, args[0].integer));
}

static Value wall_start(Call *call, const Value *args) {
    int64_t wall = zone_wall_time(call->context->env->zone, args[0].integer);
    if (!wall_is_valid(wall))
        return call_fail(call, "%s is outside the calendar", call_quote(call, args[0]));
    return value_long(start_of_unit(wall, (TimeUnit)args[1].integer));
}

static Value wall_to_iso(Call *call, const Value *args) {
    return iso_result(call, args[0].integer - args[1].integer, (Zone)args[1].integer);
}

const Function date_at_fixed_offset = {
    "date_at_fixed_offset", .overloads = OVERLOADS({"(long) -> datetime", at_fixed_offset})};

static const Function offset_function = {"zone_offset",
                                         .overloads = OVERLOADS({"(long) -> int", default_offset})};

static const Function start_function = {
    "wall_time_start", .overloads = OVERLOADS({"(long, unit:int) -> long", wall_start})};

static const Function text_function = {
    "wall_time_text", .overloads = OVERLOADS({"(long, offset:int) -> chararray", wall_to_iso}),
    .glues_text = true};

/* The result is the start of the unit on the clock, with the offset that held at the instant
 * itself. Both are cheap and coarse, so a GROUP makes the text once for each pair of them. */
static const Expr *truncate_without_text(const Expr *call, Arena *arena) {
    const Expr *milliseconds = iso_text_milliseconds(call->args[0]);
    if (!milliseconds || milliseconds->is_volatile)
        return NULL;
    const Expr *unit = expr_constant(arena, call->span, value_int(call->callee->function->variant));
    const Expr *start = expr_call(&start_function, EXPRS(milliseconds, unit), call, arena);
    const Expr *offset = expr_call(&offset_function, EXPRS(milliseconds), call, arena);
    return expr_call(&text_function, EXPRS(start, offset), call, arena);
}

static const Overload truncate_overloads[] = {{"(iso:chararray) -> chararray", truncate_iso}, {0}};
static const Overload between_overloads[] = {{"(a:chararray, b:chararray) -> long", iso_between},
                                             {0}};

#define TRUNCATE(function_name, unit, description, example_result)                                 \
    {                                                                                              \
        .name = function_name, .package = PIGGYBANK_DATETIME ".truncate",                          \
        .overloads = truncate_overloads, .variant = (unit), .simplify = truncate_without_text,     \
        .doc = "The start of the " description ", with the offset that the text has.",             \
        .example = function_name "('2021-08-19T17:43:21.987Z')", .result = (example_result)        \
    }

#define BETWEEN(function_name, unit, description, example_result)                                  \
    {                                                                                              \
        .name = function_name, .package = PIGGYBANK_DATETIME ".diff",                              \
        .overloads = between_overloads, .variant = (unit),                                         \
        .doc = "a minus b in " description ", cut toward zero.",                                   \
        .example = function_name "('2024-03-01', '2023-01-01')", .result = (example_result)        \
    }

static const Function functions[] = {
    {.name = "UnixToISO",
     .package = PIGGYBANK_DATETIME ".convert",
     .overloads = OVERLOADS({"(milliseconds:long) -> chararray", unix_to_iso}),
     .doc = "Milliseconds since 1970 as ISO 8601 text, in the default zone.",
     .example = "UnixToISO(1700000000123L)",
     .result = "2023-11-14T22:13:20.123Z"},
    {.name = "ISOToUnix",
     .package = PIGGYBANK_DATETIME ".convert",
     .overloads = OVERLOADS({"(iso:chararray) -> long", iso_to_unix}),
     .simplify = cancel_round_trip,
     .doc = "ISO 8601 text as milliseconds since 1970. Other text stops the run.",
     .example = "ISOToUnix('1970-01-01T00:01Z')",
     .result = "60000"},
    {.name = "CustomFormatToISO",
     .package = PIGGYBANK_DATETIME ".convert",
     .overloads = OVERLOADS({"(text:chararray, pattern:chararray) -> chararray", pattern_to_iso}),
     .doc = "Text in a Joda pattern as ISO 8601 text, keeping its offset. Null if it does not fit.",
     .example = "CustomFormatToISO('5/9/2016 -0400', 'd/M/yyyy Z')",
     .result = "2016-09-05T00:00:00.000-04:00"},
    TRUNCATE("ISOToYear", UNIT_YEAR, "year", "2021-01-01T00:00:00.000Z"),
    TRUNCATE("ISOToMonth", UNIT_MONTH, "month", "2021-08-01T00:00:00.000Z"),
    TRUNCATE("ISOToWeek", UNIT_WEEK, "week, on Monday", "2021-08-16T00:00:00.000Z"),
    TRUNCATE("ISOToDay", UNIT_DAY, "day", "2021-08-19T00:00:00.000Z"),
    TRUNCATE("ISOToHour", UNIT_HOUR, "hour", "2021-08-19T17:00:00.000Z"),
    TRUNCATE("ISOToMinute", UNIT_MINUTE, "minute", "2021-08-19T17:43:00.000Z"),
    TRUNCATE("ISOToSecond", UNIT_SECOND, "second", "2021-08-19T17:43:21.000Z"),
    BETWEEN("ISOYearsBetween", UNIT_YEAR, "calendar years of the default zone", "1"),
    BETWEEN("ISOMonthsBetween", UNIT_MONTH, "calendar months of the default zone", "14"),
    BETWEEN("ISODaysBetween", UNIT_DAY, "calendar days of the default zone", "425"),
    BETWEEN("ISOHoursBetween", UNIT_HOUR, "hours", "10200"),
    BETWEEN("ISOMinutesBetween", UNIT_MINUTE, "minutes", "612000"),
    BETWEEN("ISOSecondsBetween", UNIT_SECOND, "seconds", "36720000"),
    {.name = "DiffDate",
     .package = PIGGYBANK_DATETIME,
     .overloads = OVERLOADS({"(a:chararray, b:chararray) -> int", compact_days_between}),
     .doc = "a minus b in days, where both are written as yyyyMMdd. Null for other text.",
     .example = "DiffDate('20240301', '20240228')",
     .result = "2"},
};

const Family iso_date_family = FAMILY("Dates as text", functions);
