#include "data/date_layout.h"

#include "base/lanes.h"
#include "data/calendar.h"
#include "data/number.h"

const DateLayout layout_to_day = {"0000-00-00", 10, {4, 7, 10}};
const DateLayout layout_to_second = {"0000-00-00 00:00:00", 19, {4, 7, 10, 13, 16, 19}};

static inline void put_pair(char *text, size_t end, unsigned number) {
    if (end) {
        text[end - 2] = (char)('0' + number / 10);
        text[end - 1] = (char)('0' + number % 10);
    }
}

bool date_layout_print(Buffer *out, const DateLayout *layout, int64_t wall) {
    Date date = date_from_day(day_of(wall));
    if (!layout->length || date.year < 1 || date.year > 9999)
        return false;
    const uint8_t *ends = layout->ends;
    unsigned time = (unsigned)time_of_day(wall), seconds = time / 1000, year = (unsigned)date.year;
    char *text = memcpy(buffer_reserve(out, LAYOUT_LENGTH_MAX), layout->form, LAYOUT_LENGTH_MAX);
    if (ends[LAYOUT_YEAR]) {
        put_pair(text, ends[LAYOUT_YEAR] - 2, year / 100);
        put_pair(text, ends[LAYOUT_YEAR], year % 100);
    }
    put_pair(text, ends[LAYOUT_MONTH], (unsigned)date.month);
    put_pair(text, ends[LAYOUT_DAY], (unsigned)date.day);
    put_pair(text, ends[LAYOUT_HOUR], seconds / 3600);
    put_pair(text, ends[LAYOUT_MINUTE], seconds / 60 % 60);
    put_pair(text, ends[LAYOUT_SECOND], seconds % 60);
    if (ends[LAYOUT_MILLISECOND]) {
        text[ends[LAYOUT_MILLISECOND] - 3] = (char)('0' + time % 1000 / 100);
        put_pair(text, ends[LAYOUT_MILLISECOND], time % 100);
    }
    if (ends[LAYOUT_MONTH_NAME])
        memcpy(text + ends[LAYOUT_MONTH_NAME] - 3, month_names[date.month - 1], 3);
    out->length += layout->length;
    return true;
}

/* The calendar repeats every 400 years, so a day of a near year has the rest of the text. */
void date_layout_print_any_year(Buffer *out, const DateLayout *layout, int64_t wall) {
    if (date_layout_print(out, layout, wall))
        return;
    number_add_padded(out, date_from_day(day_of(wall)).year, layout->ends[LAYOUT_YEAR]);
    Buffer near = {0};
    date_layout_print(&near, layout, floor_remainder(wall, ERA_DAYS * DAY_MS));
    buffer_add_text(out, text_from(buffer_text(&near), layout->ends[LAYOUT_YEAR]));
    buffer_free(&near);
}

static uint32_t fitting_lanes(const char *text, const char *layout_form) {
    Lanes bytes = lanes_load(text), form = lanes_load(layout_form);
    return lanes_bits((bytes == form) | ((form == '0') & (bytes >= '0') & (bytes <= '9')) |
                      (form == LAYOUT_LETTER));
}

/* From 16 bytes on, two loads that overlap cover the text. */
static bool fits(const DateLayout *layout, const char *text) {
    size_t length = layout->length;
    if (length >= sizeof(Lanes)) {
        size_t last = length - sizeof(Lanes);
        return (fitting_lanes(text, layout->form) &
                fitting_lanes(text + last, layout->form + last)) == 0xFFFF;
    }
    char padded[sizeof(Lanes)] = {0};
    bytes_copy(padded, text, length);
    return fitting_lanes(padded, layout->form) == 0xFFFF;
}

static inline int get_pair(const char *text, size_t end, int absent) {
    return end ? 10 * text[end - 2] + text[end - 1] - 11 * '0' : absent;
}

/* 13 if there is none. */
static int month_named(const char *name) {
    int month = 0;
    while (month < 12 && !((name[0] & ~0x20) == month_names[month][0] &&
                           (name[1] | 0x20) == month_names[month][1] &&
                           (name[2] | 0x20) == month_names[month][2]))
        month++;
    return month + 1;
}

bool date_layout_parse(const DateLayout *layout, Text text, int64_t *wall) {
    if (text.length < layout->length || !fits(layout, text.bytes))
        return false;
    const char *at = text.bytes;
    const uint8_t *ends = layout->ends;
    Date date = {100 * get_pair(at, ends[LAYOUT_YEAR] - 2, 0) + get_pair(at, ends[LAYOUT_YEAR], 0),
                 ends[LAYOUT_MONTH_NAME] ? month_named(at + ends[LAYOUT_MONTH_NAME] - 3)
                                         : get_pair(at, ends[LAYOUT_MONTH], 1),
                 get_pair(at, ends[LAYOUT_DAY], 1)};
    int hour = get_pair(at, ends[LAYOUT_HOUR], 0), minute = get_pair(at, ends[LAYOUT_MINUTE], 0),
        second = get_pair(at, ends[LAYOUT_SECOND], 0);
    if (hour > 23 || minute > 59 || second > 59 || !date_is_valid(date))
        return false;
    *wall = day_from_date(date) * DAY_MS + hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS;
    size_t end = ends[LAYOUT_MILLISECOND];
    if (end)
        *wall += 100 * (at[end - 3] - '0') + get_pair(at, end, 0);
    return true;
}
