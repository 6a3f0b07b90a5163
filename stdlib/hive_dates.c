/* HiveQL's functions on dates. Those that want only a day take a DATE and a TIMESTAMP alike. */
#include "data/calendar.h"
#include "data/simple_date_format.h"
#include "stdlib/hive.h"

enum { MONTH_DAYS_MAX = 31, MONTH_FRACTIONS = 100000000 };

static Date date_of(Value datetime) {
    return date_from_day(hive_day_of(datetime));
}

static int64_t wall_of(Value datetime) {
    return zone_wall_time(datetime.zone, datetime.integer);
}

static bool ends_month(Date date) {
    return date.day == days_in_month(date.year, date.month);
}

static int64_t by_day(const Expr *call) {
    return DAY_MS;
}

static Value day_as_string(Call *call, int64_t day) {
    hive_value_format(call_text(call), hive_date(day), hive_type_of(HIVE_DATE));
    return call_text_result(call);
}

static Value quarter(Call *call, const Value *args) {
    return value_int((date_of(args[0]).month + 2) / 3);
}

static Value day_of_week(Call *call, const Value *args) {
    return value_int(weekday_of(hive_day_of(args[0])) % 7 + 1);
}

static Value days_between(Call *call, const Value *args) {
    return value_int((int32_t)(hive_day_of(args[0]) - hive_day_of(args[1])));
}

/* `variant` is the direction. */
static Value add_days(Call *call, const Value *args) {
    return hive_date(hive_day_of(args[0]) + call->function->variant * args[1].integer);
}

static Value add_months(Call *call, const Value *args) {
    Date from = date_of(args[0]);
    int64_t months = (int64_t)from.year * 12 + from.month - 1 + args[1].integer;
    Date to = {(int)floor_divide(months, 12), (int)floor_remainder(months, 12) + 1};
    int last = days_in_month(to.year, to.month);
    to.day = ends_month(from) || from.day > last ? last : from.day;
    return day_as_string(call, day_from_date(to));
}

static Value last_day(Call *call, const Value *args) {
    Date date = date_of(args[0]);
    date.day = days_in_month(date.year, date.month);
    return day_as_string(call, day_from_date(date));
}

static Value next_day(Call *call, const Value *args) {
    int64_t day = hive_day_of(args[0]);
    size_t length = args[1].length;
    for (int i = 0; i < 7; i++)
        if ((length == 2 || length == 3 || length == strlen(weekday_names[i])) &&
            strncasecmp(args[1].bytes, weekday_names[i], length) == 0)
            return day_as_string(call, day + 1 + floor_remainder(i - weekday_of(day), 7));
    return call_warn(call, "got text that is not a day of the week", args[1]);
}

static Value truncate_date(Call *call, const Value *args) {
    static const struct {
        const char *name;
        int months;
    } units[] = {{"MM", 1},      {"MON", 1}, {"MONTH", 1}, {"Q", 3},
                 {"QUARTER", 3}, {"YY", 12}, {"YYYY", 12}, {"YEAR", 12}};
    Date date = date_of(args[0]);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_is_word(value_text(args[1]), units[i].name))
            return day_as_string(
                call, day_from_date(
                          (Date){date.year, date.month - (date.month - 1) % units[i].months, 1}));
    return call_warn(call, "got a unit other than a month, quarter or year", args[1]);
}

/* A part of a month is counted as if that had 31 days. */
static Value months_apart(Call *call, const Value *args) {
    Date a = date_of(args[0]), b = date_of(args[1]);
    double months = 12.0 * (a.year - b.year) + a.month - b.month;
    if (a.day == b.day || (ends_month(a) && ends_month(b)))
        return value_double(months);
    int64_t seconds = (a.day - b.day) * (DAY_MS / SECOND_MS) +
                      time_of_day(wall_of(args[0])) / SECOND_MS -
                      time_of_day(wall_of(args[1])) / SECOND_MS;
    months += (double)(seconds * SECOND_MS) / (double)(MONTH_DAYS_MAX * DAY_MS);
    return value_double(round(months * MONTH_FRACTIONS) / MONTH_FRACTIONS + 0.0);
}

/* A timestamp, or just its time of day. */
static Value time_of_text(Call *call, const Value *args) {
    Cast cast = {call->arena, call->text, ZONE_UTC};
    Text text = value_text(args[0]);
    if (memchr(text.bytes, ':', size_min(text.length, strlen("00:")))) {
        buffer_printf(call_text(call), "1970-01-01 %.*s", TEXT_ARGS(text));
        text = buffer_text(call->text);
    } else {
        cast.zone = call->context->env->zone;
    }
    Value time = hive_value_parse(text, hive_type_of(HIVE_TIMESTAMP), &cast);
    return cast.lost_value ? call_warn(call, "got text that is not a time", args[0]) : time;
}

static void *make_printer(Text text, Arena *arena, Error *err) {
    return (void *)simple_date_format_compile(text, arena, err);
}

static void *make_reader(Text text, Arena *arena, Error *err) {
    return (void *)simple_date_format_reader(text, arena, err);
}

static Value format_date(Call *call, const Value *args) {
    static const Preparer preparer = {make_printer};
    const SimpleDateFormat *format = call_prepare(call, args, 1, &preparer);
    if (!format)
        return value_null();
    simple_date_format_print(call_text(call), format, args[0]);
    return call_text_result(call);
}

static int64_t format_resolution(const Expr *call) {
    Arena scratch = {0};
    Text text = expr_constant_text(call->args[1]);
    const SimpleDateFormat *format = text.bytes ? make_printer(text, &scratch, &(Error){0}) : NULL;
    int64_t resolution = format ? simple_date_format_resolution(format) : 0;
    arena_free(&scratch);
    return resolution;
}

static Value read_seconds(Call *call, const Value *args) {
    static const Preparer preparer = {make_reader};
    const Environment *env = call->context->env;
    const DatePattern *pattern = call_prepare(call, args, 1, &preparer);
    Value datetime;
    if (!pattern || !args[0].length)
        return value_null();
    if (!date_pattern_parse(pattern, text_trim(value_text(args[0])),
                            (DateDefaults){env->zone, env->now, .is_loose = true}, &datetime))
        return call_warn(call, "got text that does not fit its pattern", args[0]);
    return value_long(datetime.integer / SECOND_MS);
}

/* Java's own names for zones: three letters, or an offset after "GMT". */
static Text known_zone_name(Text name, Arena *arena) {
    static const char *const short_names[][2] = {
        {"PST", "America/Los_Angeles"},
        {"MST", "-07:00"},
        {"CST", "America/Chicago"},
        {"EST", "-05:00"},
        {"HST", "-10:00"},
        {"AST", "America/Anchorage"},
        {"BET", "America/Sao_Paulo"},
        {"ECT", "Europe/Paris"},
        {"IST", "Asia/Kolkata"},
        {"CTT", "Asia/Shanghai"},
        {"JST", "Asia/Tokyo"},
        {"AET", "Australia/Sydney"},
    };
    for (size_t i = 0; i < COUNT_OF(short_names); i++)
        if (text_is(name, short_names[i][0]))
            return text_of(short_names[i][1]);
    if (!text_starts_with(name, "GMT+") && !text_starts_with(name, "GMT-"))
        return name;
    Text digits = text_from(name, strlen("GMT+"));
    bool is_short = strspn(digits.bytes, "0123456789") % 2;
    return text_of(
        arena_printf(arena, "%c%s%s", digits.bytes[-1], is_short ? "0" : "", digits.bytes));
}

static void *make_zone(Text name, Arena *arena, Error *err) {
    Zone *zone = ARENA_NEW(arena, Zone);
    if (zone_find(known_zone_name(name, arena), zone))
        return zone;
    error_set(err, ERROR_DATA, NO_SPAN, "there is no time zone \"%.*s\"", TEXT_ARGS(name));
    return NULL;
}

/* Takes the wall time to be in one zone, and gives that in the other. `variant` is whether UTC is
 * the first of them. */
static Value change_zone(Call *call, const Value *args) {
    static const Preparer preparer = {make_zone};
    const Zone *zone = call_prepare(call, args, 1, &preparer);
    if (!zone)
        return value_null();
    bool from_utc = call->function->variant;
    Value instant = hive_timestamp(wall_of(args[0]), from_utc ? ZONE_UTC : *zone);
    if (value_is_null(instant))
        return instant;
    return hive_timestamp(zone_wall_time(from_utc ? *zone : ZONE_UTC, instant.integer),
                          call->context->env->zone);
}

static const Function functions[] = {
    HIVE_BODY("quarter", quarter, .resolution = by_day),
    HIVE_BODY("dayofweek", day_of_week, .resolution = by_day),
    HIVE_BODY("datediff", days_between, .resolution = by_day),
    HIVE_BODY("date_add", add_days, .variant = 1, .resolution = by_day),
    HIVE_BODY("date_sub", add_days, .variant = -1, .resolution = by_day),
    HIVE_BODY("add_months", add_months, .resolution = by_day),
    HIVE_BODY("last_day", last_day, .resolution = by_day),
    HIVE_BODY("next_day", next_day, .resolution = by_day),
    HIVE_BODY("trunc", truncate_date, .resolution = by_day),
    HIVE_BODY("months_between", months_apart),
    HIVE_BODY("time", time_of_text),
    HIVE_BODY("date_format", format_date, .resolution = format_resolution),
    HIVE_BODY("unix_timestamp", read_seconds),
    HIVE_BODY("from_utc_timestamp", change_zone, .variant = true),
    HIVE_BODY("to_utc_timestamp", change_zone),
};

const Family hive_date_family = FAMILY(NULL, functions);
