/* calendar.h: the Gregorian calendar, in every year and with a year 0, as Joda-Time has it.
 * An instant counts milliseconds since 1970 in UTC. A wall time counts them on a zone's clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)
#define WEEK_MS (7 * DAY_MS)

/* Instants in these years, and their wall times, fit in 64 bits. */
enum { YEAR_MIN = -292275054, YEAR_MAX = 292278993 };

typedef struct Date {
    int year, month, day;
} Date;

typedef struct WeekDate {
    int year, week, weekday; /* ISO 8601: Monday is 1, and week 1 holds 4 January. */
} WeekDate;

static inline int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static inline int64_t floor_remainder(int64_t a, int64_t b) {
    return a % b + (a % b < 0 ? b : 0);
}

extern const char *const month_names[12];
extern const char *const weekday_names[7]; /* From Monday. */

/* Days count from 1970-01-01. */
static inline int64_t day_of(int64_t wall) {
    return floor_divide(wall, DAY_MS);
}

static inline int time_of_day(int64_t wall) {
    return (int)floor_remainder(wall, DAY_MS);
}

static inline int weekday_of(int64_t day) {
    return (int)floor_remainder(day + 3, 7) + 1;
}

/* The next four are inline because a Date that is passed or returned goes through memory, and
 * stalls. They count years from March, which puts the leap day last, and in eras of 400. */
enum { ERA_DAYS = 146097, MARCH_0000_TO_1970 = 719468 };

/* Moved on by so many eras, every day of an instant is positive, and divides more quickly. */
enum { ADDED_ERAS = 1000000 };

/* The multiplications stand for divisions by the lengths of a year and of a month, as Neri and
 * Schneider show in "Euclidean affine functions and their application to calendar algorithms". */
static inline Date date_from_day(int64_t day) {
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

static inline int64_t day_from_date(Date date) {
    unsigned is_early = date.month <= 2, month = (unsigned)date.month + 12 * is_early;
    uint64_t year = (uint64_t)(date.year + (int64_t)400 * ADDED_ERAS) - is_early,
             century = year / 100;
    uint64_t days = 1461 * year / 4 - century + century / 4 + (979 * month - 2919) / 32;
    return (int64_t)days + date.day - 1 - MARCH_0000_TO_1970 - (int64_t)ADDED_ERAS * ERA_DAYS;
}

static inline int days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap = (year & (year % 25 ? 3 : 15)) == 0;
    return days[month - 1] + ((month == 2) & is_leap);
}

static inline bool date_is_valid(Date date) {
    return date.year >= YEAR_MIN && date.year <= YEAR_MAX && date.month >= 1 && date.month <= 12 &&
           date.day >= 1 && date.day <= days_in_month(date.year, date.month);
}

WeekDate week_date_from_day(int64_t day);
int64_t day_from_week_date(WeekDate date);

int weeks_in_year(int year);

/* Whether it lies in a year from YEAR_MIN to YEAR_MAX. */
bool wall_is_valid(int64_t wall);

/* Whole months from one wall time to another, cut toward zero. The last day of a month stands for
 * any later day, so 31 January to 28 February 2023 is one month. */
int64_t months_between(int64_t from, int64_t to);
