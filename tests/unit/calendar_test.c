#include "seeded.h"

#include "data/calendar.h"
#include "data/date_pattern.h"
#include "data/duration.h"
#include "data/iso8601.h"

#include <stdio.h>
#include <time.h>

static Arena arena;

static Zone zone_named(const char *name) {
    Zone zone;
    assert_true(zone_find(text_of(name), &zone));
    return zone;
}

static Value parsed(const char *iso, Zone zone) {
    Value datetime;
    if (!iso8601_parse(text_of(iso), zone, &datetime))
        fail_msg("%s was refused", iso);
    return datetime;
}

static const char *iso_text(Value datetime) {
    Buffer out = {0};
    iso8601_add(&out, datetime);
    return buffer_finish(&out, &arena);
}

static const DatePattern *compiled(const char *pattern) {
    Error err;
    return date_pattern_compile(text_of(pattern), &arena, &err);
}

static const char *printed(const char *pattern, Value datetime) {
    Buffer out = {0};
    date_pattern_print(&out, compiled(pattern), datetime);
    return buffer_finish(&out, &arena);
}

/* Two-digit years are read as they would be in 2020. */
static const char *read_by(const char *pattern, const char *text) {
    DateDefaults defaults = {ZONE_UTC, parsed("2020-06-01", ZONE_UTC).integer};
    Value datetime;
    bool fits = date_pattern_parse(compiled(pattern), text_of(text), defaults, &datetime);
    return fits ? iso_text(datetime) : "refused";
}

static const char *moved(Value datetime, const char *text, int sign) {
    Duration duration;
    if (!duration_parse(text_of(text), &duration))
        return "refused";
    return duration_add(&duration, sign, &datetime) ? iso_text(datetime) : "too far";
}

static void days_agree_with_the_c_library(void **state) {
    for (int64_t day = -900000; day < 400000; day += 1 + (int64_t)next_below(12)) {
        struct tm parts;
        gmtime_r(&(time_t){day * 86400}, &parts);
        Date date = date_from_day(day);
        assert_int_equal(date.year, parts.tm_year + 1900);
        assert_int_equal(date.month, parts.tm_mon + 1);
        assert_int_equal(date.day, parts.tm_mday);
        assert_true(date_is_valid(date));
        assert_int_equal(day_from_date(date), day);

        char expected[32], actual[32];
        WeekDate week = week_date_from_day(day);
        strftime(expected, sizeof expected, "%G %V %u", &parts);
        snprintf(actual, sizeof actual, "%d %02d %d", week.year, week.week, week.weekday);
        assert_string_equal(actual, expected);
        assert_int_equal(day_from_week_date(week), day);
    }
}

static void iso_text_reads_back(void **state) {
    Zone zones[] = {ZONE_UTC, zone_named("-09:30"), zone_named("Europe/Amsterdam")};
    for (int i = 0; i < 20000; i++) {
        int64_t instant = (int64_t)next_bits() >> (1 + next_below(40));
        Value datetime = value_datetime(instant, zones[next_below(COUNT_OF(zones))]);
        assert_int_equal(parsed(iso_text(datetime), ZONE_UTC).integer, instant);
    }
}

static void iso_text_has_many_forms(void **state) {
    static const char *const forms[][2] = {
        {"2021", "2021-01-01T00:00:00.000Z"},
        {"2020-366", "2020-12-31T00:00:00.000Z"},
        {"2020-W53-7", "2021-01-03T00:00:00.000Z"},
        {"2021-3-4T5.5", "2021-03-04T05:30:00.000Z"},
        {"2021-03-04 05:06:07,0899-0230", "2021-03-04T05:06:07.089-02:30"},
        {"-0001-12-31T+01", "-0001-12-31T00:00:00.000+01:00"},
    };
    static const char *const bad[] = {"",         "2021-02-29",    "2021-366",       "2021-W53",
                                      "2021-",    "2021-01-01T24", "2021-01-01T10:", "2021-01-01Z",
                                      "999999999"};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_string_equal(iso_text(parsed(forms[i][0], ZONE_UTC)), forms[i][1]);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(iso8601_parse(text_of(bad[i]), ZONE_UTC, &(Value){0}));
}

static void patterns_read_back(void **state) {
    static const char *const patterns[] = {
        "yyyyMMddHHmmssSSS", "xxxx-'W'ww-e kk:mm:ss.SSS", "yyyy DDD KK mm ss SSS a",
        "EEEE, d MMMM YYYY G h:m:s.SSSSSS a ZZ", "yyyy-MM-dd ww HH:mm:ss.SSS ZZZ"};
    for (int i = 0; i < 5000; i++) {
        Value datetime = value_datetime((int64_t)next_below(1ULL << 44) - (1LL << 43), ZONE_UTC);
        const char *pattern = patterns[next_below(COUNT_OF(patterns))];
        assert_string_equal(read_by(pattern, printed(pattern, datetime)), iso_text(datetime));
    }
}

/* With and without its layout, a pattern prints the same and reads the same, even damaged text. */
static void layouts_change_nothing(void **state) {
    static const char *const patterns[] = {"yyyy-MM",
                                           "yyyyMMdd",
                                           "YYYY-MM-dd HH:mm:ss",
                                           "HH:mm",
                                           "dd/MMM/yyyy:HH:mm:ss Z",
                                           "yyyy-MM-dd'T'HH:mm:ss.SSSZZ",
                                           "ddMMMyyyyHHmmssSSSZ"};
    static const char damage[] = "0123459 :+-TtZaM\x01\xC1";
    DateDefaults defaults = {zone_named("Europe/Paris"), .keeps_offset = true};
    for (int i = 0; i < 50000; i++) {
        const DatePattern *quick = compiled(patterns[next_below(COUNT_OF(patterns))]);
        const DatePattern general = {quick->tokens, quick->count};
        assert_true(quick->layout.length);
        Value datetime =
            value_datetime((int64_t)next_bits() >> (14 + next_below(10)), defaults.zone);
        Buffer text = {0}, expected = {0};
        date_pattern_print(&text, quick, datetime);
        date_pattern_print(&expected, &general, datetime);
        assert_string_equal(buffer_string(&text), buffer_string(&expected));
        if (i % 2)
            text.bytes[next_below(text.length)] = damage[next_below(strlen(damage))];
        text.length -= i % 7 == 0;
        Value a = {0}, b = {0};
        assert_int_equal(date_pattern_parse(quick, buffer_text(&text), defaults, &a),
                         date_pattern_parse(&general, buffer_text(&text), defaults, &b));
        assert_true(a.integer == b.integer && a.zone == b.zone);
        buffer_free(&text);
        buffer_free(&expected);
        arena_reset(&arena);
    }
}

static void patterns_follow_joda(void **state) {
    assert_string_equal(read_by("yyyy-ww", "2021-10"), "2021-03-08T00:00:00.000Z");
    assert_string_equal(read_by("yyyy-ww", "2020-01"), "2019-12-30T00:00:00.000Z");
    assert_string_equal(read_by("xxxx-ww", "2021-53"), "refused");
    assert_string_equal(read_by("yyMMdd", "400102"), "1940-01-02T00:00:00.000Z");
    assert_string_equal(read_by("yyMMdd", "390102"), "2039-01-02T00:00:00.000Z");
    assert_string_equal(read_by("yyMMdd", "-390102"), "refused");
    assert_string_equal(read_by("yy-MM", "1899-03"), "1899-03-01T00:00:00.000Z");
    Value before_standard_time = parsed("1890-01-01", zone_named("Europe/Paris"));
    assert_string_equal(iso_text(before_standard_time), "1890-01-01T00:00:00.000+00:09:21");
    assert_string_equal(printed("Z ZZ", before_standard_time), "+0009 +00:09");
    assert_string_equal(printed("YY YYYY G", parsed("-0005", ZONE_UTC)), "05 0006 BC");
}

static void durations_follow_the_calendar(void **state) {
    Value leap_day = parsed("2020-02-29", ZONE_UTC);
    assert_string_equal(moved(leap_day, "P1Y1M", 1), "2021-03-28T00:00:00.000Z");
    assert_string_equal(moved(leap_day, "p13m", 1), "2021-03-29T00:00:00.000Z");
    assert_string_equal(moved(leap_day, "P-1DT-0.25S", -1), "2020-03-01T00:00:00.250Z");
    Value eve = parsed("2021-03-27T02:30", zone_named("Europe/Paris"));
    assert_string_equal(moved(eve, "P1D", 1), "2021-03-28T03:30:00.000+02:00");
    assert_string_equal(moved(eve, "P2D", 1), "2021-03-29T02:30:00.000+02:00");
    assert_string_equal(moved(eve, "PT48H", 1), "2021-03-29T03:30:00.000+02:00");
    static const char *const bad[] = {"",      "1D",   "P1",    "P1H",
                                      "P1D1M", "P1DT", "P1.5D", "P9999999999D"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_string_equal(moved(leap_day, bad[i], 1), "refused");
}

/* Moving by that many months stays within the span, and one more month leaves it. */
static void months_between_undoes_a_duration(void **state) {
    for (int i = 0; i < 20000; i++) {
        int64_t from = (int64_t)next_below(3000) * DAY_MS;
        int64_t to = from + (int64_t)next_below(3000) * DAY_MS / 2;
        int64_t months = months_between(from, to);
        Value within = value_datetime(from, ZONE_UTC), beyond = within;
        duration_add(&(Duration){.months = months}, 1, &within);
        duration_add(&(Duration){.months = months + 1}, 1, &beyond);
        assert_true(within.integer <= to && to < beyond.integer);
        assert_int_equal(months_between(to, from), -months);
    }
}

static void the_ends_of_time_do_not_overflow(void **state) {
    assert_string_equal(iso_text(value_datetime(INT64_MAX, ZONE_UTC)),
                        "292278994-08-17T07:12:55.807Z");
    assert_string_equal(iso_text(value_datetime(INT64_MIN, ZONE_UTC)),
                        "-292275055-05-16T16:47:04.192Z");
    assert_int_equal(months_between(INT64_MIN, INT64_MAX), INT64_C(584554049) * 12 + 3);
    Zone zones[] = {zone_named("+23:59"), zone_named("-23:59"), zone_named("America/New_York")};
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        Value last = value_datetime(INT64_MAX, zones[i]),
              first = value_datetime(INT64_MIN, zones[i]);
        assert_string_equal(printed("yyyy xxxx C", last), "292278994 292278994 2922789");
        assert_string_equal(printed("yyyy YYYY", first), "-292275055 292275056");
        assert_string_equal(moved(last, "PT1S", 1), "too far");
        assert_string_equal(moved(last, "P2147483647W", 1), "too far");
        assert_string_equal(moved(first, "P2147483647Y", -1), "too far");
        assert_true(parsed("292278993-12-31T23:59:59.999", zones[i]).integer > 0);
        assert_true(parsed("-292275054-W01-1", zones[i]).integer < 0);
    }
}

static int free_arena(void **state) {
    arena_free(&arena);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(days_agree_with_the_c_library),
        cmocka_unit_test(iso_text_reads_back),
        cmocka_unit_test(iso_text_has_many_forms),
        cmocka_unit_test(patterns_read_back),
        cmocka_unit_test(layouts_change_nothing),
        cmocka_unit_test(patterns_follow_joda),
        cmocka_unit_test(durations_follow_the_calendar),
        cmocka_unit_test(months_between_undoes_a_duration),
        cmocka_unit_test(the_ends_of_time_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
