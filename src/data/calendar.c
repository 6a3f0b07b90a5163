/* Years are counted from March here, which puts the leap day last, and in eras of 400. */
#include "data/calendar.h"

enum { ERA_DAYS = 146097, MARCH_0000_TO_1970 = 719468 };

/* Moved on by so many eras, every day of an instant is positive, and divides more quickly. */
enum { ADDED_ERAS = 1000000 };

const char *const month_names[12] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
const char *const weekday_names[7] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                      "Friday", "Saturday", "Sunday"};

/* The multiplications stand for divisions by the lengths of a year and of a month, as Neri and
 * Schneider show in "Euclidean affine functions and their application to calendar algorithms". */
Date date_from_day(int64_t day) {
    uint64_t quarters =
        4 * (uint64_t)(day + MARCH_0000_TO_1970 + (int64_t)ADDED_ERAS * ERA_DAYS) + 3;
    int century = (int)(quarters / ERA_DAYS) - 4 * ADDED_ERAS;
    uint64_t years = 2939745 * (quarters % ERA_DAYS | 3);
    uint32_t in_year = (uint32_t)years / (4 * 2939745), months = 2141 * in_year + 197913;
    int is_next_year = in_year >= 306;
    return (Date){.year = 100 * century + (int)(years >> 32) + is_next_year,
                  .month = (int)(months >> 16) - 12 * is_next_year,
                  .day = (int)((months & 0xFFFF) / 2141) + 1};
}

int64_t day_from_date(Date date) {
    unsigned is_early = date.month <= 2, month = (unsigned)date.month + 12 * is_early;
    uint64_t year = (uint64_t)(date.year + (int64_t)400 * ADDED_ERAS) - is_early,
             century = year / 100;
    uint64_t days = 1461 * year / 4 - century + century / 4 + (979 * month - 2919) / 32;
    return (int64_t)days + date.day - 1 - MARCH_0000_TO_1970 - (int64_t)ADDED_ERAS * ERA_DAYS;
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
    bool is_leap = (year & (year % 25 ? 3 : 15)) == 0;
    return days[month - 1] + ((month == 2) & is_leap);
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
