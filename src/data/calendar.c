#include "data/calendar.h"

const char *const month_names[12] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
const char *const weekday_names[7] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                      "Friday", "Saturday", "Sunday"};

WeekDate week_date_from_day(int64_t day) {
    int64_t thursday = day + 4 - weekday_of(day);
    int year = date_from_day(thursday).year;
    int week = (int)((thursday - day_from_date((Date){year, 1, 1})) / 7) + 1;
    return (WeekDate){year, week, weekday_of(day)};
}

int64_t day_from_week_date(WeekDate date) {
    int64_t fourth = day_from_date((Date){date.year, 1, 4});
    return fourth - weekday_of(fourth) + (int64_t)(date.week - 1) * 7 + date.weekday;
}

int weeks_in_year(int year) {
    return week_date_from_day(day_from_date((Date){year, 12, 28})).week;
}

bool wall_is_valid(int64_t wall) {
    return day_of(wall) >= day_from_date((Date){YEAR_MIN, 1, 1}) &&
           day_of(wall) <= day_from_date((Date){YEAR_MAX, 12, 31});
}

int64_t months_between(int64_t from, int64_t to) {
    if (to < from)
        return -months_between(to, from);
    Date start = date_from_day(day_of(from)), end = date_from_day(day_of(to));
    if (start.day > end.day && end.day == days_in_month(end.year, end.month))
        start.day = end.day;
    bool is_short = end.day * DAY_MS + time_of_day(to) < start.day * DAY_MS + time_of_day(from);
    return ((int64_t)end.year - start.year) * 12 + end.month - start.month - is_short;
}
