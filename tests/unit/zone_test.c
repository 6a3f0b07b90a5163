#include "seeded.h"

#include "base/file.h"
#include "data/zone.h"
#include "data/zone_rules.h"

#include <stdlib.h>
#include <time.h>

/* Between them: both hemispheres, half-hour and negative saving, and a day that was skipped. */
static const char *const names[] = {
    "Europe/Paris",      "America/New_York", "Australia/Lord_Howe", "Europe/Dublin",
    "Africa/Casablanca", "Pacific/Apia",     "Asia/Kathmandu",      "America/Sao_Paulo",
    "America/Nuuk",      "Asia/Gaza",        "Etc/GMT+5",
};

static int64_t start_of_year(int year) {
    return day_from_date((Date){year, 1, 1}) * DAY_MS;
}

static Zone use_as_process_zone(const char *name) {
    Zone zone;
    Error err;
    setenv("TZ", name, true);
    tzset();
    assert_true(zone_of_process(&zone, &err));
    return zone;
}

static int64_t c_library_offset(int64_t instant) {
    struct tm parts;
    localtime_r(&(time_t){floor_divide(instant, SECOND_MS)}, &parts);
    return parts.tm_gmtoff * SECOND_MS;
}

/* Calls `check` with the first instant of each new offset. */
static size_t for_each_change(Zone zone, int first_year, void (*check)(Zone, int64_t)) {
    const int64_t step = 9 * DAY_MS;
    size_t count = 0;
    for (int64_t at = start_of_year(first_year); at < start_of_year(2600); at += step) {
        assert_int_equal(zone_offset(zone, at), c_library_offset(at));
        int64_t low = at, high = at + step;
        if (zone_offset(zone, low) == zone_offset(zone, high))
            continue;
        while (high - low > 1) {
            int64_t middle = low + (high - low) / 2;
            *(zone_offset(zone, middle) == zone_offset(zone, at) ? &low : &high) = middle;
        }
        check(zone, high);
        count++;
    }
    return count;
}

static void check_change(Zone zone, int64_t change) {
    int32_t before = zone_offset(zone, change - 1), after = zone_offset(zone, change);
    assert_int_equal(before, c_library_offset(change - 1));
    assert_int_equal(after, c_library_offset(change));

    /* The first wall time that was skipped or repeated is read with the earlier offset... */
    int64_t first = change + (before < after ? before : after), instant;
    assert_int_equal(zone_instant(zone, first, &instant), before > after);
    assert_int_equal(instant, first - before);
    /* ...and the one after the last is read with the later. */
    int64_t next = first + abs(after - before);
    assert_true(zone_instant(zone, next, &instant));
    assert_int_equal(instant, next - after);
}

static void named_zones_agree_with_the_c_library(void **state) {
    size_t changes = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        changes += for_each_change(use_as_process_zone(names[i]), 1900, check_change);
    assert_true(changes > 5000);
}

static void posix_rules_agree_with_the_c_library(void **state) {
    static const char *const rules[] = {"AAA3BBB,M3.2.0,M11.1.0", "AAA-2BBB,J60/0,300/25:30",
                                        "<+1030>-10:30<+11>-11,M10.1.0,M4.5.6/-1"};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        assert_int_equal(for_each_change(use_as_process_zone(rules[i]), 1971, check_change),
                         2 * (2600 - 1971));
}

static void names_are_checked(void **state) {
    static const char *const bad[] = {"",       "Europe", "Europe/Atlantis", "../zoneinfo/UTC",
                                      "+24:00", "+1",     "+01:00x",         "leapseconds"};
    Zone zone, again;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(zone_find(text_of(bad[i]), &zone));
    assert_true(zone_find(text_of("-0530"), &zone));
    assert_int_equal(zone, -330 * MINUTE_MS);
    assert_true(zone_find(text_of("Asia/Tokyo"), &zone));
    assert_true(zone_find(text_of("Asia/Tokyo"), &again));
    assert_int_equal(zone, again);

    Error err = {0};
    setenv("TZ", "Europe/Atlantis", true);
    assert_false(zone_of_process(&zone, &err));
    assert_non_null(strstr(err.message, "Europe/Atlantis"));
}

static void a_file_that_is_cut_short_is_refused(void **state) {
    Buffer file = {0};
    Arena arena = {0};
    Error err;
    assert_true(file_read("/usr/share/zoneinfo/Europe/Paris", &file, &err));
    const char *rule = memrchr(file.bytes, '\n', file.length - 1);
    for (size_t length = 0; file.bytes + length < rule; length++) {
        Text cut = {arena_copy(&arena, file.bytes, length), length};
        assert_false(zone_rules_from_file(cut, &(ZonePeriods){0}, &arena));
        arena_reset(&arena);
    }
    assert_true(zone_rules_from_file(buffer_text(&file), &(ZonePeriods){0}, &arena));
    arena_free(&arena);
    buffer_free(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_zones_agree_with_the_c_library),
        cmocka_unit_test(posix_rules_agree_with_the_c_library),
        cmocka_unit_test(names_are_checked),
        cmocka_unit_test(a_file_that_is_cut_short_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
