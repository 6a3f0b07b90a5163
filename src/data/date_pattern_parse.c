/* As in Joda-Time, the fields are collected first. They are then applied from the largest to the
 * smallest, so a smaller one can override a larger: a day of the year moves the month. */
#include "data/date_pattern.h"

#include "data/calendar.h"
#include "data/number.h"

enum { YEAR_DIGITS_MAX = 9, DEFAULT_YEAR = 2000, YEARS_BACK = 80 };

typedef struct Fields {
    uint64_t seen; /* A bit for each letter. */
    int values['z' - 'A' + 1];
    Zone zone;
    int32_t offset; /* If 'Z' was seen. */
} Fields;

static bool has(const Fields *fields, char letter) {
    return fields->seen >> (letter - 'A') & 1;
}

static int get(const Fields *fields, char letter, int absent) {
    return has(fields, letter) ? fields->values[letter - 'A'] : absent;
}

static void set(Fields *fields, char letter, int value) {
    fields->seen |= UINT64_C(1) << (letter - 'A');
    fields->values[letter - 'A'] = value;
}

static bool read_word(Text *text, Text word) {
    if (text->length < word.length)
        return false;
    for (size_t i = 0; i < word.length; i++)
        if ((text->bytes[i] ^ word.bytes[i]) & (is_letter(word.bytes[i]) ? ~0x20 : ~0))
            return false;
    *text = text_from(*text, word.length);
    return true;
}

/* A name in full or by its first three letters. The first of `names` counts as 1. */
static bool read_name(Text *text, const char *const *names, int count, char letter,
                      Fields *fields) {
    for (int i = 0; i < count; i++) {
        Text name = text_of(names[i]);
        if (read_word(text, name) ||
            read_word(text, (Text){name.bytes, size_min(name.length, 3)})) {
            set(fields, letter, i + 1);
            return true;
        }
    }
    return false;
}

static bool read_zone_abbreviation(Text *text, Zone *zone) {
    static const char *const known[][2] = {
        {"UTC", "UTC"},
        {"UT", "UTC"},
        {"GMT", "UTC"},
        {"EST", "America/New_York"},
        {"EDT", "America/New_York"},
        {"CST", "America/Chicago"},
        {"CDT", "America/Chicago"},
        {"MST", "America/Denver"},
        {"MDT", "America/Denver"},
        {"PST", "America/Los_Angeles"},
        {"PDT", "America/Los_Angeles"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (read_word(text, text_of(known[i][0])))
            return zone_find(text_of(known[i][1]), zone);
    return false;
}

/* The longest name that is a zone's. */
static bool read_zone_name(Text *text, Zone *zone) {
    Text name = {text->bytes, 0};
    while (name.length < size_min(text->length, 40) &&
           (is_word_char(name.bytes[name.length]) || strchr("/+-:", name.bytes[name.length])))
        name.length++;
    while (name.length && !zone_find(name, zone))
        name.length--;
    *text = text_from(*text, name.length);
    return name.length > 0;
}

static bool read_offset(Text *text, Fields *fields) {
    set(fields, 'Z', true);
    return zone_read_offset(text, &fields->offset);
}

static bool read_text(Text *text, const DateToken *token, Fields *fields) {
    switch (token->letter) {
    case 'G':
        return read_name(text, (const char *[]){"BC", "AD"}, 2, 'G', fields);
    case 'M':
        return read_name(text, month_names, 12, 'M', fields);
    case 'E':
        return read_name(text, weekday_names, 7, 'e', fields);
    case 'a':
        return read_name(text, (const char *[]){"AM", "PM"}, 2, 'a', fields);
    case 'z':
        return read_zone_abbreviation(text, &fields->zone);
    case 'Z':
        if (token->repeats >= 3)
            return read_zone_name(text, &fields->zone);
        return read_offset(text, fields);
    default:
        return read_word(text, token->literal);
    }
}

/* A year takes all the digits there are, unless another number follows it in the pattern. */
static bool read_year(Text *text, const DateToken *token, bool is_packed, int64_t now, int *year) {
    bool is_short = token->repeats == 2;
    bool takes_sign = is_short ? !is_packed : token->letter != 'Y';
    bool is_negative = takes_sign && read_word(text, text_of("-"));
    bool has_sign = is_negative || (takes_sign && read_word(text, text_of("+")));
    size_t most = is_packed ? size_min(token->repeats, YEAR_DIGITS_MAX) : YEAR_DIGITS_MAX;
    size_t digits = number_read_digits(text, most, year);
    if (is_short && digits == 2 && !has_sign) {
        int earliest = date_from_day(day_of(now)).year - YEARS_BACK;
        *year = earliest + (int)floor_remainder(*year - earliest, 100);
    }
    *year = is_negative ? -*year : *year;
    return digits >= (is_short && is_packed ? 2 : 1);
}

static bool read_number(Text *text, const DateToken *token, bool is_packed, int64_t now,
                        Fields *fields) {
    char letter = token->letter;
    int number = 0;
    bool ok;
    if (letter == 'y' || letter == 'Y' || letter == 'x') {
        ok = read_year(text, token, is_packed, now, &number);
    } else if (letter == 'S') {
        ok = number_read_fraction(text, token->repeats, SECOND_MS, &number) > 0;
    } else {
        size_t usual = letter == 'D' ? 3 : letter == 'e' ? 1 : 2;
        size_t most = size_min(size_max(token->repeats, usual), YEAR_DIGITS_MAX);
        ok = number_read_digits(text, most, &number) > 0;
    }
    set(fields, letter, number);
    return ok;
}

static bool in_range(const Fields *fields, char letter, int least, int most) {
    int value = get(fields, letter, least);
    return value >= least && value <= most;
}

static bool resolve_day(const Fields *fields, int64_t *day) {
    bool has_date = has(fields, 'M') || has(fields, 'd') || has(fields, 'D') || has(fields, 'w') ||
                    has(fields, 'e');
    int year = get(fields, 'Y', get(fields, 'x', has_date ? DEFAULT_YEAR : 1970));
    year = get(fields, 'y', get(fields, 'G', 0) == 1 ? 1 - year : year);
    Date date = {year, get(fields, 'M', 1), get(fields, 'd', 1)};
    int year_length = days_in_month(year, 2) == 29 ? 366 : 365;
    if (!date_is_valid(date) || !in_range(fields, 'D', 1, year_length) ||
        !in_range(fields, 'e', 1, 7))
        return false;
    *day = day_from_date(date);
    if (has(fields, 'D'))
        *day = day_from_date((Date){year, 1, 1}) + get(fields, 'D', 1) - 1;
    if ((has(fields, 'w') || has(fields, 'x')) && !has(fields, 'M') && !has(fields, 'D')) {
        WeekDate week = {get(fields, 'x', year), get(fields, 'w', 1), 1};
        if (week.year < YEAR_MIN || week.year > YEAR_MAX || week.week < 1 ||
            week.week > weeks_in_year(week.year))
            return false;
        *day = day_from_week_date(week);
    }
    *day += get(fields, 'e', weekday_of(*day)) - weekday_of(*day);
    return true;
}

static bool resolve_time(const Fields *fields, int64_t *time) {
    int hour = get(fields, 'h', get(fields, 'K', 0)) % 12 + (get(fields, 'a', 1) == 2 ? 12 : 0);
    hour = get(fields, 'H', get(fields, 'k', hour) % 24);
    *time = hour * HOUR_MS + get(fields, 'm', 0) * MINUTE_MS + get(fields, 's', 0) * SECOND_MS +
            get(fields, 'S', 0);
    return in_range(fields, 'H', 0, 23) && in_range(fields, 'k', 1, 24) &&
           in_range(fields, 'K', 0, 11) && in_range(fields, 'h', 1, 12) &&
           in_range(fields, 'm', 0, 59) && in_range(fields, 's', 0, 59);
}

static bool read_fields(const DatePattern *pattern, Text text, DateDefaults defaults,
                        Fields *fields, int64_t *wall) {
    fields->seen = 0;
    if (defaults.is_loose)
        set(fields, 'Y', 1970);
    for (size_t i = 0; i < pattern->count; i++) {
        const DateToken *token = &pattern->tokens[i];
        bool is_packed = i + 1 < pattern->count && token[1].is_number;
        if (!(token->is_number ? read_number(&text, token, is_packed, defaults.now, fields)
                               : read_text(&text, token, fields)))
            return false;
    }
    int64_t day, time;
    if ((text.length && !defaults.is_loose) || !resolve_day(fields, &day) ||
        !resolve_time(fields, &time))
        return false;
    *wall = day * DAY_MS + time;
    return true;
}

static bool read_laid_out(const DatePattern *pattern, Text text, Fields *fields, int64_t *wall) {
    const DateLayout *layout = &pattern->layout;
    fields->seen = 0;
    if (!layout->ends[LAYOUT_YEAR] || !date_layout_parse(layout, text, wall))
        return false;
    text = text_from(text, layout->length);
    return (pattern->laid_out_count == pattern->count || read_offset(&text, fields)) &&
           !text.length;
}

bool date_pattern_parse(const DatePattern *pattern, Text text, DateDefaults defaults,
                        Value *datetime) {
    Fields fields;
    fields.zone = defaults.zone;
    int64_t wall, instant;
    if (!(read_laid_out(pattern, text, &fields, &wall) ||
          read_fields(pattern, text, defaults, &fields, &wall)) ||
        (!zone_instant(has(&fields, 'Z') ? fields.offset : fields.zone, wall, &instant) &&
         !defaults.is_loose))
        return false;
    bool has_own_offset = defaults.keeps_offset && has(&fields, 'Z');
    *datetime = value_datetime(instant, has_own_offset ? fields.offset : fields.zone);
    return true;
}
