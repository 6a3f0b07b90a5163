/* Functions that move a datetime, or measure the time between two. */
#include "data/calendar.h"
#include "data/duration.h"
#include "stdlib/dates.h"

const int64_t unit_milliseconds[] = {
    [UNIT_MILLISECOND] = 1, [UNIT_SECOND] = SECOND_MS, [UNIT_MINUTE] = MINUTE_MS,
    [UNIT_HOUR] = HOUR_MS,  [UNIT_DAY] = DAY_MS,       [UNIT_WEEK] = WEEK_MS,
};

int64_t units_between(Value a, Value b, TimeUnit unit) {
    if (unit >= UNIT_MONTH) {
        int64_t months =
            months_between(zone_wall_time(b.zone, b.integer), zone_wall_time(b.zone, a.integer));
        return unit == UNIT_YEAR ? months / 12 : months;
    }
    bool is_later = a.integer >= b.integer;
    uint64_t distance = (uint64_t)a.integer - (uint64_t)b.integer; /* It may need all 64 bits. */
    uint64_t units = (is_later ? distance : -distance) / (uint64_t)unit_milliseconds[unit];
    return (int64_t)(is_later ? units : -units);
}

static Value between(Call *call, const Value *args) {
    return value_long(units_between(args[0], args[1], (TimeUnit)call->function->variant));
}

static void *make_duration(Text text, Arena *arena, Error *err) {
    Duration *duration = ARENA_NEW(arena, Duration);
    if (duration_parse(text, duration))
        return duration;
    error_set(err, ERROR_DATA, NO_SPAN, "\"%.*s\" is not an ISO 8601 duration", TEXT_ARGS(text));
    error_hint(err, "three days is 'P3D', and an hour and a half is 'PT1H30M'");
    return NULL;
}

static Value move(Call *call, const Value *args) {
    static const Preparer preparer = {make_duration};
    const Duration *duration = call_prepare(call, args, 1, &preparer);
    Value datetime = value_datetime(args[0].integer, args[0].zone);
    if (!duration)
        return value_null();
    if (!duration_add(duration, call->function->variant, &datetime))
        return call_fail(call, "%s leads out of the calendar", call_quote(call, args[1]));
    return datetime;
}

static const Overload move_overloads[] = {{"(datetime, duration:chararray) -> datetime", move},
                                          {0}};
static const Overload between_overloads[] = {{"(a:datetime, b:datetime) -> long", between}, {0}};

#define BETWEEN(function_name, unit, description, example_result)                                  \
    {                                                                                              \
        .name = function_name, .overloads = between_overloads, .variant = (unit),                  \
        .doc = "a minus b in " description ", cut toward zero.",                                   \
        .example = function_name "(ToDate('2024-03-01'), ToDate('2023-01-01'))",                   \
        .result = (example_result)                                                                 \
    }

static const Function functions[] = {
    {.name = "AddDuration",
     .overloads = move_overloads,
     .variant = 1,
     .doc = "The datetime plus an ISO 8601 duration. Days and longer units follow the calendar in "
            "the datetime's own zone.",
     .example = "AddDuration(ToDate('2024-01-31'), 'P1MT6H')",
     .result = "2024-02-29T06:00:00.000Z"},
    {.name = "SubtractDuration",
     .overloads = move_overloads,
     .variant = -1,
     .doc = "The datetime minus an ISO 8601 duration.",
     .example = "SubtractDuration(ToDate('2024-01-01'), 'P1W')",
     .result = "2023-12-25T00:00:00.000Z"},
    BETWEEN("YearsBetween", UNIT_YEAR, "calendar years", "1"),
    BETWEEN("MonthsBetween", UNIT_MONTH, "calendar months", "14"),
    BETWEEN("WeeksBetween", UNIT_WEEK, "weeks of 168 hours", "60"),
    BETWEEN("DaysBetween", UNIT_DAY, "days of 24 hours", "425"),
    BETWEEN("HoursBetween", UNIT_HOUR, "hours", "10200"),
    BETWEEN("MinutesBetween", UNIT_MINUTE, "minutes", "612000"),
    BETWEEN("SecondsBetween", UNIT_SECOND, "seconds", "36720000"),
    BETWEEN("MilliSecondsBetween", UNIT_MILLISECOND, "milliseconds", "36720000000"),
};

const Family date_arithmetic_family = FAMILY("Date arithmetic", functions);
