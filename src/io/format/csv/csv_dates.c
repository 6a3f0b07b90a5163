/* A date is three parts, each a number or a month's name, and perhaps a weekday before them and a
 * time after them. */
#include "io/format/csv/csv_cells.h"

#include "data/calendar.h"
#include "data/date_pattern.h"

enum { FIRST_SHORT_YEAR = 1969 }; /* As in POSIX, a year of two digits is this one or later. */

typedef struct Part {
    int number;
    size_t digits; /* 0 for a month's name. */
} Part;

static bool skip_any(Text *text, const char *bytes) {
    const char *start = text->bytes;
    for (;;) {
        if (text->length && text->bytes[0] && strchr(bytes, text->bytes[0]))
            *text = text_from(*text, 1);
        else if (strchr(bytes, ' ') && text_starts_with(*text, "\u202F")) /* Before AM, of late. */
            *text = text_from(*text, strlen("\u202F"));
        else
            return text->bytes > start;
    }
}

static Text first_word(Text text) {
    size_t length = 0;
    while (length < text.length && is_letter(text.bytes[length]))
        length++;
    return (Text){text.bytes, length};
}

static bool take_word(Text *text, const char *word) {
    bool is_there = text_is_word(first_word(*text), word);
    *text = text_from(*text, is_there ? strlen(word) : 0);
    return is_there;
}

/* Three letters or more of a name. Counts from 1, and gives 0 for none. */
static int take_name(Text *text, const char *const *names, int count) {
    Text word = first_word(*text);
    for (int i = 0; word.length >= 3 && i < count; i++) {
        if (strncasecmp(names[i], word.bytes, word.length) == 0) {
            *text = text_from(*text, word.length);
            return i + 1;
        }
    }
    return 0;
}

static bool take_part(Text *text, Part *part) {
    part->digits = number_read_digits(text, 9, &part->number);
    if (!part->digits)
        return (part->number = take_name(text, month_names, 12)) != 0;
    Text suffix = first_word(*text);
    if (suffix.length == 2 && strstr("st nd rd th", (char[]){suffix.bytes[0], suffix.bytes[1], 0}))
        *text = text_from(*text, 2);
    return true;
}

static bool date_of(Part year, Part month, Part day, Date *date) {
    *date = (Date){year.number, month.number, day.number};
    if (year.digits == 2)
        date->year = FIRST_SHORT_YEAR + (int)floor_remainder(year.number - FIRST_SHORT_YEAR, 100);
    return (year.digits == 2 || year.digits == 4) && month.digits <= 2 && day.digits - 1 < 2 &&
           date_is_valid(*date);
}

static bool take_date(Text *text, DateOrder order, Date *date) {
    Part first, second, third;
    if (take_name(text, weekday_names, 7))
        skip_any(text, "., ");
    if (!take_part(text, &first))
        return false;
    if (first.digits == strlen("yyyymmdd"))
        return date_of((Part){first.number / 10000, 4}, (Part){first.number / 100 % 100, 2},
                       (Part){first.number % 100, 2}, date);
    bool has_points = text_starts_with(*text, ".");
    Text first_gap = *text;
    skip_any(text, "/-., ");
    if (!take_part(text, &second))
        return false;
    /* Numbers alone have one mark between them, twice, which a list such as "1, 2, 30" has not. */
    bool is_marked =
        text->length && text->bytes[0] == first_gap.bytes[0] && strchr("/-.", text->bytes[0]);
    skip_any(text, "/-., ");
    if (!take_part(text, &third) || (first.digits && second.digits && !is_marked))
        return false;
    if (first.digits == 4 || (order == DATES_YMD && first.digits && third.digits == 2))
        return date_of(first, second, third, date);
    if (!first.digits ||
        (second.digits && (order == DATES_MDY || (order == DATES_AMERICAN && !has_points))))
        return second.digits && date_of(third, first, second, date);
    return (!second.digits || order == DATES_DMY) && date_of(third, second, first, date);
}

static bool take_time(Text *text, int64_t *time) {
    int hour, minute = 0, second = 0, fraction = 0;
    if (!number_read_digits(text, 2, &hour))
        return false;
    bool has_minutes = skip_any(text, ":");
    if ((has_minutes && number_read_digits(text, 2, &minute) != 2) ||
        (skip_any(text, ":") &&
         (number_read_digits(text, 2, &second) != 2 ||
          (skip_any(text, ".,") && !number_read_fraction(text, 9, SECOND_MS, &fraction)))))
        return false;
    skip_any(text, " ");
    bool is_morning = take_word(text, "am"), is_afternoon = !is_morning && take_word(text, "pm");
    if (is_morning || is_afternoon ? hour < 1 || hour > 12 : hour > 23 || !has_minutes)
        return false;
    if (is_morning || is_afternoon)
        hour = hour % 12 + 12 * is_afternoon;
    *time = hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS + fraction;
    return minute < 60 && second < 60;
}

static bool take_zone(Text *text, Zone *zone) {
    skip_any(text, " ");
    if (take_word(text, "UTC") || take_word(text, "GMT"))
        *zone = ZONE_UTC;
    return !text->length || zone_read_offset(text, zone);
}

bool cell_read_date(Text cell, DateOrder order, Zone zone, Value *datetime) {
    if (cell_starts_with_year(cell) && iso8601_parse(cell, zone, datetime))
        return true;
    Date date;
    int64_t time = 0, instant;
    if (!take_date(&cell, order, &date) ||
        (skip_any(&cell, "T, ") && !(take_time(&cell, &time) && take_zone(&cell, &zone))) ||
        cell.length || !zone_instant(zone, day_from_date(date) * DAY_MS + time, &instant))
        return false;
    *datetime = value_datetime(instant, zone);
    return true;
}

/* Spreadsheets disagree about the days before March 1900, and end with the year 9999. */
bool cell_read_serial(double days, Serials serials, Zone zone, Value *datetime) {
    Date start = serials == SERIALS_1900 ? (Date){1899, 12, 30} : (Date){1904, 1, 1};
    double day = days + (double)day_from_date(start);
    int64_t instant;
    if (!(days >= 0 && day >= (double)day_from_date((Date){1900, 3, 1}) &&
          day < (double)day_from_date((Date){10000, 1, 1})) ||
        !zone_instant(zone, llround(day * (double)DAY_MS / SECOND_MS) * SECOND_MS, &instant))
        return false;
    *datetime = value_datetime(instant, zone);
    return true;
}
