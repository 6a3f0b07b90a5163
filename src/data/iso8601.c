#include "data/iso8601.h"

#include "data/calendar.h"
#include "data/date_layout.h"
#include "data/number.h"

enum { YEAR_DIGITS_MAX = 9, DATE_LENGTH = 10 };

static const DateLayout iso_to_second = {"0000-00-00T00:00:00", 19, {4, 7, 10, 13, 16, 19}};
static const DateLayout iso_to_millisecond = {
    "0000-00-00T00:00:00.000", 23, {4, 7, 10, 13, 16, 19, 23}};

void iso8601_add(Buffer *out, Value datetime) {
    int64_t wall = zone_wall_time(datetime.zone, datetime.integer);
    date_layout_print_any_year(out, &iso_to_millisecond, wall);
    int32_t offset = zone_offset(datetime.zone, datetime.integer);
    if (offset)
        zone_add_offset(out, offset, true);
    else
        buffer_add_char(out, 'Z');
}

static bool read_week_date(Text *text, int year, int64_t *day) {
    WeekDate date = {.year = year, .weekday = 1};
    if (!number_read_digits(text, 2, &date.week) ||
        (text_skip(text, '-') && !number_read_digits(text, 1, &date.weekday)))
        return false;
    *day = day_from_week_date(date);
    return date.week >= 1 && date.week <= weeks_in_year(year) && date.weekday >= 1 &&
           date.weekday <= 7;
}

static bool read_date(Text *text, int64_t *day) {
    bool is_negative = number_skip_sign(text);
    Date date = {.month = 1, .day = 1};
    if (!number_read_digits(text, YEAR_DIGITS_MAX, &date.year))
        return false;
    date.year = is_negative ? -date.year : date.year;
    if (!date_is_valid(date))
        return false;
    if (text_skip(text, '-')) {
        if (text_skip(text, 'W') || text_skip(text, 'w'))
            return read_week_date(text, date.year, day);
        int number;
        size_t digits = number_read_digits(text, 3, &number);
        if (digits == 3) {
            *day = day_from_date(date) + number - 1;
            return date_from_day(*day).year == date.year;
        }
        date.month = number;
        if (!digits || (text_skip(text, '-') && !number_read_digits(text, 2, &date.day)) ||
            !date_is_valid(date))
            return false;
    }
    *day = day_from_date(date);
    return true;
}

static bool read_fraction(Text *text, int64_t unit, int64_t *time) {
    if (!text_skip(text, '.') && !text_skip(text, ','))
        return true;
    int fraction;
    size_t digits = number_read_fraction(text, YEAR_DIGITS_MAX, unit, &fraction);
    *time += fraction;
    return digits > 0;
}

/* Whichever of hour, minute and second comes last may have a fraction. */
static bool read_time(Text *text, int64_t *time) {
    int64_t unit = HOUR_MS;
    for (int limit = 24, number;; unit /= 60, limit = 60) {
        if (!number_read_digits(text, 2, &number))
            return unit == HOUR_MS;
        if (number >= limit)
            return false;
        *time += number * unit;
        if (unit == SECOND_MS || !text_skip(text, ':'))
            break;
    }
    return read_fraction(text, unit, time);
}

/* Only a time may have an offset after it, so without one all of the text must be read. */
static bool read_wall_time(Text *text, int64_t *wall) {
    const DateLayout *layout = text->length > DATE_LENGTH && text->bytes[DATE_LENGTH] == ' '
                                   ? &layout_to_second
                                   : &iso_to_second;
    if (date_layout_parse(layout, *text, wall)) {
        *text = text_from(*text, layout->length);
        return read_fraction(text, SECOND_MS, wall);
    }
    const char *start = text->bytes;
    int64_t day;
    if (!read_date(text, &day))
        return false;
    *wall = day * DAY_MS;
    bool has_time = text_skip(text, 'T') || text_skip(text, 't') ||
                    (text->bytes - start == DATE_LENGTH && text_skip(text, ' '));
    return has_time ? read_time(text, wall) : !text->length;
}

bool iso8601_parse(Text text, Zone zone, Value *datetime) {
    int64_t wall, instant;
    if (!read_wall_time(&text, &wall) || (text.length && !zone_read_offset(&text, &zone)) ||
        text.length || !zone_instant(zone, wall, &instant))
        return false;
    *datetime = value_datetime(instant, zone);
    return true;
}

bool iso8601_is_finer_than_milliseconds(Text text) {
    const char *at = text.bytes, *end = text_end(text);
    while (at < end && *at != '.' && *at != ',')
        at++;
    for (int place = 1; at + place < end && is_digit(at[place]); place++)
        if (place > 3 && at[place] != '0')
            return true;
    return false;
}
