/* Functions that make, print and take apart datetimes. */
#include "stdlib/dates.h"

#include "data/calendar.h"
#include "data/date_pattern.h"
#include "data/iso8601.h"

typedef enum DatePart {
    PART_YEAR,
    PART_MONTH,
    PART_DAY,
    PART_WEEK_YEAR,
    PART_WEEK,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_MILLISECOND,
} DatePart;

static void *make_pattern(Text text, Arena *arena, Error *err) {
    return (void *)date_pattern_compile(text, arena, err);
}

static void *make_zone(Text name, Arena *arena, Error *err) {
    Zone *zone = ARENA_NEW(arena, Zone);
    if (zone_find(name, zone))
        return zone;
    error_set(err, ERROR_DATA, NO_SPAN, "there is no time zone \"%.*s\"", TEXT_ARGS(name));
    return NULL;
}

const Preparer date_pattern_preparer = {make_pattern};
static const Preparer zone_preparer = {make_zone};

static Value from_milliseconds(Call *call, const Value *args) {
    return value_datetime(args[0].integer, call->context->env->zone);
}

static Value from_iso(Call *call, const Value *args) {
    Value datetime;
    if (iso8601_parse(value_text(args[0]), call->context->env->zone, &datetime))
        return datetime;
    return call_fail(call, "%s is not an ISO 8601 date", call_quote(call, args[0]));
}

/* Pig refuses this as ambiguous, but a date from MongoDB knows what it is. */
static Value from_untyped(Call *call, const Value *args) {
    if (type_is_integer(args[0].type))
        return from_milliseconds(call, args);
    if (args[0].type == TYPE_BYTEARRAY && !memchr(args[0].bytes, '-', args[0].length))
        return call_fail(call,
                         "%s could be milliseconds or a year: cast it to long or to chararray",
                         call_quote(call, args[0]));
    return call_cast(call, args[0], TYPE_DATETIME);
}

static Value from_pattern(Call *call, const Value *args) {
    const Environment *env = call->context->env;
    const DatePattern *pattern = call_prepare(call, args, 1, &date_pattern_preparer);
    const Zone *zone =
        call->arg_count > 2 ? call_prepare(call, args, 2, &zone_preparer) : &env->zone;
    Value datetime = value_null();
    if (pattern && zone &&
        !date_pattern_parse(pattern, value_text(args[0]), (DateDefaults){*zone, env->now},
                            &datetime))
        return call_fail(call, "%s is not a date of the form %s", call_quote(call, args[0]),
                         call_quote(call, args[1]));
    return datetime;
}

static Value to_iso(Call *call, const Value *args) {
    iso8601_add(call_text(call), args[0]);
    return call_text_result(call);
}

static Value to_pattern(Call *call, const Value *args) {
    const DatePattern *pattern = call_prepare(call, args, 1, &date_pattern_preparer);
    if (!pattern)
        return value_null();
    date_pattern_print(call_text(call), pattern, args[0]);
    return call_text_result(call);
}

static Value current_time(Call *call, const Value *args) {
    return value_datetime(call->context->env->now, call->context->env->zone);
}

static Value to_milliseconds(Call *call, const Value *args) {
    return value_long(args[0].integer);
}

static Value to_seconds(Call *call, const Value *args) {
    return value_long(args[0].integer / SECOND_MS);
}

static Value get_part(Call *call, const Value *args) {
    int64_t wall = zone_wall_time(args[0].zone, args[0].integer);
    switch ((DatePart)call->function->variant) {
    case PART_YEAR:
        return value_int(date_from_day(day_of(wall)).year);
    case PART_MONTH:
        return value_int(date_from_day(day_of(wall)).month);
    case PART_DAY:
        return value_int(date_from_day(day_of(wall)).day);
    case PART_WEEK_YEAR:
        return value_int(week_date_from_day(day_of(wall)).year);
    case PART_WEEK:
        return value_int(week_date_from_day(day_of(wall)).week);
    case PART_HOUR:
        return value_int(time_of_day(wall) / (int)HOUR_MS);
    case PART_MINUTE:
        return value_int(time_of_day(wall) / (int)MINUTE_MS % 60);
    case PART_SECOND:
        return value_int(time_of_day(wall) / (int)SECOND_MS % 60);
    default:
        return value_int(time_of_day(wall) % 1000);
    }
}

static int64_t part_resolution(const Expr *call) {
    DatePart part = (DatePart)call->callee->function->variant;
    return part < PART_HOUR      ? DAY_MS
           : part == PART_HOUR   ? HOUR_MS
           : part == PART_MINUTE ? MINUTE_MS
                                 : 0;
}

static int64_t pattern_resolution(const Expr *call) {
    Arena scratch = {0};
    Error ignored;
    Text text = call->arg_count == 2 ? expr_constant_text(call->args[1]) : (Text){0};
    const DatePattern *pattern = text.bytes ? date_pattern_compile(text, &scratch, &ignored) : NULL;
    int64_t resolution = pattern ? date_pattern_resolution(pattern) : 0;
    arena_free(&scratch);
    return resolution;
}

/* Reading UnixToISO(ms) back by a pattern that takes every part of it gives ToDate(ms): the offset
 * in the text fixes the instant, and the pattern form puts the result in the default zone. */
static const Expr *cancel_round_trip(const Expr *call, Arena *arena) {
    const Expr *milliseconds = iso_text_milliseconds(call->args[0]);
    if (milliseconds && call->arg_count == 1)
        return expr_call(&date_at_fixed_offset, EXPRS(milliseconds), call, arena);
    if (!milliseconds || call->arg_count != 2)
        return NULL;
    Text pattern = expr_constant_text(call->args[1]);
    if (!text_is(pattern, "yyyy-MM-dd'T'HH:mm:ss.SSSZ") &&
        !text_is(pattern, "yyyy-MM-dd'T'HH:mm:ss.SSSZZ"))
        return NULL;
    return expr_call(call->callee->function, EXPRS(milliseconds), call, arena);
}

static const Expr *cancel_to_date(const Expr *call, Arena *arena) {
    if (!expr_calls(call->args[0], from_milliseconds))
        return NULL;
    return expr_with_field(arena, call->args[0]->args[0], call->field);
}

const Expr *simplify_iso_prefix(const Expr *substring, Arena *arena) {
    const Expr *text = substring->args[0], *end = substring->args[2];
    const Expr *milliseconds = iso_text_milliseconds(text);
    if ((!milliseconds && !expr_calls(text, to_iso)) || end->kind != EXPR_CONSTANT ||
        end->constant.integer > (int64_t)strlen("2000-01-01T00:00"))
        return NULL;
    size_t length = (size_t)end->constant.integer;
    const char *pattern = length <= strlen("2000-01-01")      ? "yyyy-MM-dd"
                          : length <= strlen("2000-01-01T00") ? "yyyy-MM-dd'T'HH"
                                                              : "yyyy-MM-dd'T'HH:mm";
    const Expr *datetime = milliseconds
                               ? expr_call(library_find("ToDate"), EXPRS(milliseconds), text, arena)
                               : text->args[0];
    const Expr *form = expr_constant(arena, text->span, value_chararray(text_of(pattern)));
    text = expr_call(library_find("ToString"), EXPRS(datetime, form), text, arena);
    return expr_call(substring->callee->function, EXPRS(text, substring->args[1], end), substring,
                     arena);
}

static const Overload part_overloads[] = {{"(datetime) -> int", get_part}, {0}};

#define PART_FUNCTION(function_name, part, description, example_result)                            \
    {                                                                                              \
        .name = function_name, .overloads = part_overloads, .variant = (part),                     \
        .resolution = part_resolution, .doc = description " in the datetime's own zone.",          \
        .example = function_name "(ToDate('2021-01-03T04:05:06.789+02:00'))",                      \
        .result = (example_result)                                                                 \
    }

static const Function functions[] = {
    PART_FUNCTION("GetYear", PART_YEAR, "The year", "2021"),
    PART_FUNCTION("GetMonth", PART_MONTH, "The month, from 1,", "1"),
    PART_FUNCTION("GetDay", PART_DAY, "The day of the month", "3"),
    PART_FUNCTION("GetHour", PART_HOUR, "The hour", "4"),
    PART_FUNCTION("GetMinute", PART_MINUTE, "The minute", "5"),
    PART_FUNCTION("GetSecond", PART_SECOND, "The second", "6"),
    PART_FUNCTION("GetMilliSecond", PART_MILLISECOND, "The millisecond", "789"),
    PART_FUNCTION("GetWeek", PART_WEEK, "The ISO week", "53"),
    PART_FUNCTION("GetWeekYear", PART_WEEK_YEAR, "The year of the ISO week", "2020"),
    {.name = "ToDate",
     .overloads = OVERLOADS(
         {"(milliseconds:long) -> datetime", from_milliseconds},
         {"(iso:chararray) -> datetime", from_iso}, {"(bytearray) -> datetime", from_untyped},
         {"(text:chararray, pattern:chararray) -> datetime", from_pattern},
         {"(text:chararray, pattern:chararray, zone:chararray) -> datetime", from_pattern}),
     .simplify = cancel_round_trip,
     .doc = "A datetime from milliseconds since 1970, from ISO 8601 text, or from text in a Joda "
            "pattern. Text that does not fit stops the run.",
     .example = "ToDate('5 Sep 2016', 'd MMM yyyy', 'Europe/Paris')",
     .result = "2016-09-05T00:00:00.000+02:00"},
    {.name = "ToString",
     .overloads = OVERLOADS({"(datetime) -> chararray", to_iso},
                            {"(datetime, pattern:chararray) -> chararray", to_pattern}),
     .resolution = pattern_resolution,
     .doc = "A datetime as ISO 8601 text, or in a Joda pattern.",
     .example = "ToString(ToDate(0L), 'EEE d MMM yyyy')",
     .result = "Thu 1 Jan 1970"},
    {.name = "ToMilliSeconds",
     .overloads = OVERLOADS({"(datetime) -> long", to_milliseconds}),
     .simplify = cancel_to_date,
     .doc = "The milliseconds since 1970.",
     .example = "ToMilliSeconds(ToDate('1970-01-02'))",
     .result = "86400000"},
    {.name = "ToUnixTime",
     .overloads = OVERLOADS({"(datetime) -> long", to_seconds}),
     .doc = "The seconds since 1970, cut toward zero.",
     .example = "ToUnixTime(ToDate('1970-01-02'))",
     .result = "86400"},
    {.name = "CurrentTime",
     .overloads = OVERLOADS({"() -> datetime", current_time}),
     .doc = "The time at which the run started, which is the same for every row.",
     .example = "GetYear(CurrentTime()) > 2000",
     .result = "true"},
};

const Family date_family = FAMILY("Dates and times", functions);
