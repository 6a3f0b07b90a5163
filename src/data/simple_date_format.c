#include "data/simple_date_format.h"

#include "data/calendar.h"
#include "data/number.h"

static const char joda_letters[] = "GyMdDEaHkKhmsz", own_letters[] = "YwWFuLSZX";

/* A stretch that Joda prints alike, and then a letter that it does not, if any. */
typedef struct Stretch {
    Text text;
    const DatePattern *pattern;
    char letter;
    size_t repeats;
} Stretch;

struct SimpleDateFormat {
    Stretch *stretches;
    size_t count;
};

static bool take_stretch(Text *rest, Stretch *stretch, Text whole, Error *err) {
    *stretch = (Stretch){{rest->bytes}};
    for (bool is_quoted = false; rest->length && !stretch->letter;) {
        char c = rest->bytes[0];
        is_quoted ^= c == '\'';
        if (is_quoted || !is_letter(c) || strchr(joda_letters, c)) {
            stretch->text.length++;
            *rest = text_from(*rest, 1);
        } else if (strchr(own_letters, c)) {
            for (stretch->letter = c; rest->length && rest->bytes[0] == c; stretch->repeats++)
                *rest = text_from(*rest, 1);
        } else {
            error_set(err, ERROR_DATA, NO_SPAN, "\"%c\" means nothing in the date pattern \"%.*s\"",
                      c, TEXT_ARGS(whole));
            return error_hint(err,
                              "put letters that stand for themselves in quotes, as in \"'T'\"");
        }
    }
    return true;
}

const SimpleDateFormat *simple_date_format_compile(Text text, Arena *arena, Error *err) {
    SimpleDateFormat *format = ARENA_NEW(arena, SimpleDateFormat);
    for (Text rest = text; rest.length;) {
        Stretch stretch;
        if (!take_stretch(&rest, &stretch, text, err) ||
            !(stretch.pattern = date_pattern_compile(stretch.text, arena, err)))
            return NULL;
        ARENA_APPEND(arena, format->stretches, format->count, stretch);
    }
    return format;
}

/* A week starts on Sunday, and is the first of a year or month if it holds the first day. */
static int64_t number_for(char letter, int64_t wall) {
    int64_t day = day_of(wall), saturday = day + 6 - weekday_of(day) % 7;
    Date date = date_from_day(day);
    int week_year = date_from_day(saturday).year;
    switch (letter) {
    case 'Y':
        return week_year;
    case 'w':
        return (saturday - day_from_date((Date){week_year, 1, 1})) / 7 + 1;
    case 'W':
        return (saturday - day + date.day - 1) / 7 + 1;
    case 'F':
        return (date.day - 1) / 7 + 1;
    case 'u':
        return weekday_of(day);
    case 'L':
        return date.month;
    default:
        return time_of_day(wall) % SECOND_MS;
    }
}

static void add_offset(Buffer *out, const Stretch *stretch, int32_t offset) {
    bool is_iso = stretch->letter == 'X';
    if (is_iso && offset == 0) {
        buffer_add_char(out, 'Z');
        return;
    }
    zone_add_offset(out, offset - offset % (int32_t)MINUTE_MS, is_iso && stretch->repeats > 2);
    out->length -= is_iso && stretch->repeats == 1 ? strlen("00") : 0;
}

static void add_letter(Buffer *out, const Stretch *stretch, Value datetime) {
    int64_t number = number_for(stretch->letter, zone_wall_time(datetime.zone, datetime.integer));
    if (stretch->letter == 'Z' || stretch->letter == 'X')
        add_offset(out, stretch, zone_offset(datetime.zone, datetime.integer));
    else if (stretch->letter == 'L' && stretch->repeats > 2)
        buffer_printf(out, stretch->repeats > 3 ? "%s" : "%.3s", month_names[number - 1]);
    else
        number_add_padded(out,
                          stretch->letter == 'Y' && stretch->repeats == 2 ? number % 100 : number,
                          stretch->repeats);
}

void simple_date_format_print(Buffer *out, const SimpleDateFormat *format, Value datetime) {
    for (size_t i = 0; i < format->count; i++) {
        const Stretch *stretch = &format->stretches[i];
        if (stretch->pattern->count)
            date_pattern_print(out, stretch->pattern, datetime);
        if (stretch->letter)
            add_letter(out, stretch, datetime);
    }
}

int64_t simple_date_format_resolution(const SimpleDateFormat *format) {
    int64_t resolution = DAY_MS;
    for (size_t i = 0; i < format->count; i++) {
        char letter = format->stretches[i].letter;
        int64_t unit = letter && strchr("SZX", letter)
                           ? 0
                           : date_pattern_resolution(format->stretches[i].pattern);
        resolution = unit < resolution ? unit : resolution;
    }
    return resolution;
}

const DatePattern *simple_date_format_reader(Text text, Arena *arena, Error *err) {
    static const char in_joda[] = {
        ['Y'] = 'y', ['u'] = 'e', ['L'] = 'M', ['S'] = 'S', ['Z'] = 'Z', ['X'] = 'Z', ['w'] = 0};
    char *joda = arena_alloc(arena, text.length), *out = joda;
    for (Text rest = text; rest.length;) {
        Stretch stretch;
        if (!take_stretch(&rest, &stretch, text, err))
            return NULL;
        char letter = in_joda[(size_t)stretch.letter];
        if (stretch.letter && !letter) {
            error_set(err, ERROR_DATA, NO_SPAN,
                      "\"%c\" in a date pattern can be printed but not read", stretch.letter);
            return NULL;
        }
        size_t repeats = letter == 'Z' ? 1 : stretch.repeats;
        out = mempcpy(out, stretch.text.bytes, stretch.text.length);
        out = (char *)memset(out, letter, repeats) + repeats;
    }
    return date_pattern_compile(text_between(joda, out), arena, err);
}
