#include "data/duration.h"

#include "data/calendar.h"
#include "data/number.h"

static bool skip_letter(Text *text, char capital) {
    return text_skip(text, capital) || text_skip(text, (char)(capital | 0x20));
}

/* The next field times `unit`, if it ends in `letter`. Otherwise 0, and nothing is taken. */
static int64_t read_field(Text *text, char letter, int64_t unit) {
    Text rest = *text;
    bool is_negative = number_skip_sign(&rest);
    Text digits = number_take_digits(&rest);
    int fraction = 0;
    if (letter == 'S' && (text_skip(&rest, '.') || text_skip(&rest, ',')))
        number_read_fraction(&rest, SIZE_MAX, unit, &fraction);
    int64_t number;
    if (!number_parse_integer(digits, &number) || number > INT32_MAX || !skip_letter(&rest, letter))
        return 0;
    *text = rest;
    return (is_negative ? -1 : 1) * (number * unit + fraction);
}

bool duration_parse(Text text, Duration *duration) {
    if (!skip_letter(&text, 'P'))
        return false;
    duration->years = read_field(&text, 'Y', 1);
    duration->months = read_field(&text, 'M', 1);
    duration->weeks = read_field(&text, 'W', 1);
    duration->days = read_field(&text, 'D', 1);
    duration->time = 0;
    if (text.length > 1 && skip_letter(&text, 'T')) {
        duration->time += read_field(&text, 'H', HOUR_MS);
        duration->time += read_field(&text, 'M', MINUTE_MS);
        duration->time += read_field(&text, 'S', SECOND_MS);
    }
    return text.length == 0;
}

/* The day of the month is clamped, and a time that the clocks skipped is stepped over. */
static bool move_on_calendar(Value *datetime, int64_t months, int64_t days) {
    if (months == 0 && days == 0)
        return true;
    int64_t wall = zone_wall_time(datetime->zone, datetime->integer), day = day_of(wall);
    if (months) {
        Date date = date_from_day(day);
        months += (int64_t)date.year * 12 + date.month - 1;
        int64_t year = floor_divide(months, 12);
        if (year < YEAR_MIN || year > YEAR_MAX)
            return false;
        int month = (int)floor_remainder(months, 12) + 1, last = days_in_month((int)year, month);
        day = day_from_date((Date){(int)year, month, date.day < last ? date.day : last});
    }
    int64_t midnight;
    if (__builtin_mul_overflow(day + days, DAY_MS, &midnight) || !wall_is_valid(midnight))
        return false;
    zone_instant(datetime->zone, midnight + time_of_day(wall), &datetime->integer);
    return true;
}

bool duration_add(const Duration *duration, int sign, Value *datetime) {
    return move_on_calendar(datetime, sign * duration->years * 12, 0) &&
           move_on_calendar(datetime, sign * duration->months, 0) &&
           move_on_calendar(datetime, 0, sign * duration->weeks * 7) &&
           move_on_calendar(datetime, 0, sign * duration->days) &&
           !__builtin_add_overflow(datetime->integer, sign * duration->time, &datetime->integer);
}
