#include "data/date_pattern.h"

#include "data/calendar.h"
#include "data/number.h"

#include <stdlib.h>

typedef struct Moment {
    Value datetime;
    int64_t day;
    Date date;
    int time;
} Moment;

static int number_for(char letter, const Moment *moment) {
    int year = moment->date.year, hour = moment->time / (int)HOUR_MS;
    switch (letter) {
    case 'C':
        return abs(year) / 100;
    case 'Y':
        return year > 0 ? year : 1 - year;
    case 'y':
        return year;
    case 'x':
        return week_date_from_day(moment->day).year;
    case 'w':
        return week_date_from_day(moment->day).week;
    case 'e':
        return weekday_of(moment->day);
    case 'D':
        return (int)(moment->day - day_from_date((Date){year, 1, 1})) + 1;
    case 'M':
        return moment->date.month;
    case 'd':
        return moment->date.day;
    case 'H':
        return hour;
    case 'k':
        return hour ? hour : 24;
    case 'K':
        return hour % 12;
    case 'h':
        return hour % 12 ? hour % 12 : 12;
    case 'm':
        return moment->time / (int)MINUTE_MS % 60;
    default:
        return moment->time / (int)SECOND_MS % 60;
    }
}

static void add_number(Buffer *out, const DateToken *token, const Moment *moment) {
    if (token->letter == 'S') {
        number_add_padded(out, moment->time % 1000, 3);
        out->length -= 3 - size_min(token->repeats, 3);
        buffer_repeat(out, '0', token->repeats - size_min(token->repeats, 3));
        return;
    }
    bool is_short_year = token->repeats == 2 && strchr("yYx", token->letter);
    int number = number_for(is_short_year && token->letter == 'Y' ? 'y' : token->letter, moment);
    number_add_padded(out, is_short_year ? abs(number) % 100 : number, token->repeats);
}

static void add_name(Buffer *out, const DateToken *token, const char *name) {
    buffer_add_bytes(out, name, token->repeats >= 4 ? strlen(name) : 3);
}

static void add_offset(Buffer *out, const DateToken *token, Value datetime) {
    int32_t offset = zone_offset(datetime.zone, datetime.integer);
    zone_add_offset(out, offset - offset % (int32_t)MINUTE_MS, token->repeats == 2);
}

static void add_text(Buffer *out, const DateToken *token, const Moment *moment) {
    Zone zone = moment->datetime.zone;
    switch (token->letter) {
    case 'G':
        buffer_add(out, moment->date.year > 0 ? "AD" : "BC");
        break;
    case 'M':
        add_name(out, token, month_names[moment->date.month - 1]);
        break;
    case 'E':
        add_name(out, token, weekday_names[weekday_of(moment->day) - 1]);
        break;
    case 'a':
        buffer_add(out, moment->time < 12 * HOUR_MS ? "AM" : "PM");
        break;
    case 'z':
        zone_add_abbreviation(out, zone, moment->datetime.integer);
        break;
    case 'Z':
        if (token->repeats >= 3)
            zone_add_name(out, zone);
        else
            add_offset(out, token, moment->datetime);
        break;
    default:
        buffer_add_text(out, token->literal);
    }
}

void date_pattern_print(Buffer *out, const DatePattern *pattern, Value datetime) {
    int64_t wall = zone_wall_time(datetime.zone, datetime.integer);
    if (date_layout_print(out, &pattern->layout, wall)) {
        if (pattern->laid_out_count < pattern->count)
            add_offset(out, &pattern->tokens[pattern->laid_out_count], datetime);
        return;
    }
    Moment moment = {datetime, day_of(wall), date_from_day(day_of(wall)), time_of_day(wall)};
    for (size_t i = 0; i < pattern->count; i++) {
        const DateToken *token = &pattern->tokens[i];
        (token->is_number ? add_number : add_text)(out, token, &moment);
    }
}
