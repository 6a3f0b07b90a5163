/* Years are counted from March here, which puts the leap day last, and in eras of 400. */
#include "data/calendar.h"

enum { ERA_DAYS = 146097, MARCH_0000_TO_1970 = 719468 };

Date date_from_day(int64_t day) {
    int64_t era = floor_divide(day + MARCH_0000_TO_1970, ERA_DAYS);
    unsigned in_era = (unsigned)(day + MARCH_0000_TO_1970 - era * ERA_DAYS);
    unsigned year = (in_era - in_era / 1460 + in_era / 36524 - in_era / (ERA_DAYS - 1)) / 365;
    unsigned in_year = in_era - (365 * year + year / 4 - year / 100);
    unsigned from_march = (5 * in_year + 2) / 153;
    return (Date){.year = (int)(era * 400 + year + (from_march >= 10)),
                  .month = (int)(from_march < 10 ? from_march + 3 : from_march - 9),
                  .day = (int)(in_year - (153 * from_march + 2) / 5 + 1)};
}

int64_t day_from_date(Date date) {
    int64_t march_year = (int64_t)date.year - (date.month <= 2);
    int64_t era = floor_divide(march_year, 400), year = march_year - era * 400;
    int in_year = (153 * (date.month > 2 ? date.month - 3 : date.month + 9) + 2) / 5 + date.day - 1;
    return era * ERA_DAYS + 365 * year + year / 4 - year / 100 + in_year - MARCH_0000_TO_1970;
}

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

int days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month - 1] + (month == 2 && is_leap);
}

int weeks_in_year(int year) {
    return week_date_from_day(day_from_date((Date){year, 12, 28})).week;
}

bool date_is_valid(Date date) {
    return date.year >= YEAR_MIN && date.year <= YEAR_MAX && date.month >= 1 && date.month <= 12 &&
           date.day >= 1 && date.day <= days_in_month(date.year, date.month);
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
