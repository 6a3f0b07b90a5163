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

Date date_from_day(int64_t day);
int64_t day_from_date(Date date);

WeekDate week_date_from_day(int64_t day);
int64_t day_from_week_date(WeekDate date);

int days_in_month(int year, int month);
int weeks_in_year(int year);
bool date_is_valid(Date date);

/* Whether it lies in a year from YEAR_MIN to YEAR_MAX. */
bool wall_is_valid(int64_t wall);

/* Whole months from one wall time to another, cut toward zero. The last day of a month stands for
 * any later day, so 31 January to 28 February 2023 is one month. */
int64_t months_between(int64_t from, int64_t to);
