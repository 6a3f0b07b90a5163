#include "data/zone_rules.h"

#include "base/bytes.h"

#include <stdio.h>
#include <stdlib.h>

enum { HEADER_SIZE = 44, TYPE_SIZE = 6, FIRST_RULE_YEAR = 1900 };

/* The day and time of a yearly change of the clocks. */
typedef struct Change {
    char form; /* 'M': a weekday of a month. 'J': a day from 1, never a leap day. 0: from 0. */
    long month, week, day;
    int64_t time;
} Change;

static bool skip(const char **at, char c) {
    return **at == c && ++*at;
}

static long read_number(const char **at) {
    long number = 0;
    for (int digits = 0; digits < 3 && is_digit(**at); digits++)
        number = 10 * number + *(*at)++ - '0';
    return number;
}

static int64_t read_time(const char **at) {
    int sign = skip(at, '-') ? -1 : (skip(at, '+'), 1);
    int64_t time = read_number(at) * HOUR_MS;
    if (skip(at, ':'))
        time += read_number(at) * MINUTE_MS;
    if (skip(at, ':'))
        time += read_number(at) * SECOND_MS;
    return sign * time;
}

static bool read_abbreviation(const char **at, ZonePeriod *period) {
    bool is_quoted = skip(at, '<');
    const char *start = *at;
    while (is_quoted ? **at && **at != '>' : is_letter(**at))
        ++*at;
    Text name = text_between(start, *at);
    snprintf(period->abbreviation, sizeof period->abbreviation, "%.*s", TEXT_ARGS(name));
    return name.length >= 3 && (!is_quoted || skip(at, '>'));
}

/* POSIX counts offsets westwards. */
static bool read_offset(const char **at, ZonePeriod *period) {
    const char *start = *at;
    int64_t west = read_time(at);
    if (*at == start || llabs(west) >= DAY_MS)
        return false;
    period->offset = (int32_t)-west;
    return true;
}

static bool read_change(const char **at, Change *change) {
    if (!skip(at, ','))
        return false;
    if (skip(at, 'M')) {
        change->form = 'M';
        change->month = read_number(at);
        change->week = skip(at, '.') ? read_number(at) : 0;
        if (change->month < 1 || change->month > 12 || change->week < 1 || !skip(at, '.'))
            return false;
    } else if (skip(at, 'J')) {
        change->form = 'J';
    }
    change->day = read_number(at);
    change->time = skip(at, '/') ? read_time(at) : 2 * HOUR_MS;
    return true;
}

static int64_t change_wall_time(const Change *change, int year) {
    int64_t day = day_from_date((Date){year, 1, 1}) + change->day;
    if (change->form == 'J') {
        day -= change->day < 60 || days_in_month(year, 2) == 28;
    } else if (change->form == 'M') {
        int64_t first = day_from_date((Date){year, (int)change->month, 1});
        day = first + floor_remainder(change->day - weekday_of(first), 7) + 7 * (change->week - 1);
        while (day >= first + days_in_month(year, (int)change->month))
            day -= 7;
    }
    return day * DAY_MS + change->time;
}

static void add_period(ZonePeriods *periods, ZonePeriod period, Arena *arena) {
    if (periods->count == 0)
        period.start = INT64_MIN;
    else if (period.start < periods->at[periods->count - 1].start)
        return;
    ARENA_APPEND(arena, periods->at, periods->count, period);
}

bool zone_rules_from_posix(const char *rule, ZonePeriods *periods, Arena *arena) {
    ZonePeriod standard = {0}, summer = {0};
    if (!read_abbreviation(&rule, &standard) || !read_offset(&rule, &standard))
        return false;
    if (periods->count == 0)
        add_period(periods, standard, arena);
    if (!*rule)
        return true;

    Change start = {0}, end = {0};
    summer.offset = standard.offset + (int32_t)HOUR_MS;
    if (!read_abbreviation(&rule, &summer) || (*rule != ',' && !read_offset(&rule, &summer)) ||
        !read_change(&rule, &start) || !read_change(&rule, &end) || *rule)
        return false;
    int year = date_from_day(day_of(periods->at[periods->count - 1].start)).year;
    for (year = year > FIRST_RULE_YEAR ? year : FIRST_RULE_YEAR; year <= ZONE_RULES_LAST_YEAR;
         year++) {
        summer.start = change_wall_time(&start, year) - standard.offset;
        standard.start = change_wall_time(&end, year) - summer.offset;
        add_period(periods, summer.start < standard.start ? summer : standard, arena);
        add_period(periods, summer.start < standard.start ? standard : summer, arena);
    }
    return true;
}

/* A file holds its data twice: with 4-byte times, then with 8-byte ones. */
typedef struct DataBlock {
    size_t change_count, type_count, letter_count;
    const char *times, *type_indexes, *types, *letters;
} DataBlock;

static size_t big_endian_u32(const char *at) {
    return __builtin_bswap32(load_u32(at));
}

static bool read_block(Text *rest, size_t time_size, DataBlock *block) {
    if (rest->length < HEADER_SIZE || !text_starts_with(*rest, "TZif"))
        return false;
    const char *counts = rest->bytes + 20;
    size_t flag_count = big_endian_u32(counts) + big_endian_u32(counts + 4);
    size_t leap_size = big_endian_u32(counts + 8) * (time_size + 4);
    *block = (DataBlock){.change_count = big_endian_u32(counts + 12),
                         .type_count = big_endian_u32(counts + 16),
                         .letter_count = big_endian_u32(counts + 20)};
    size_t size = HEADER_SIZE + block->change_count * (time_size + 1) +
                  block->type_count * TYPE_SIZE + block->letter_count + leap_size + flag_count;
    if (size > rest->length)
        return false;
    block->times = rest->bytes + HEADER_SIZE;
    block->type_indexes = block->times + block->change_count * time_size;
    block->types = block->type_indexes + block->change_count;
    block->letters = block->types + block->type_count * TYPE_SIZE;
    *rest = text_from(*rest, size);
    return true;
}

static bool add_listed_period(const DataBlock *block, size_t type_index, int64_t seconds,
                              ZonePeriods *periods, Arena *arena) {
    const char *type = block->types + type_index * TYPE_SIZE;
    if (type_index >= block->type_count || (uint8_t)type[5] >= block->letter_count)
        return false;
    ZonePeriod period = {0};
    if (__builtin_mul_overflow(seconds, SECOND_MS, &period.start))
        period.start = INT64_MIN;
    if (__builtin_mul_overflow((int32_t)big_endian_u32(type), SECOND_MS, &period.offset))
        return false;
    Text letters = text_from((Text){block->letters, block->letter_count}, (uint8_t)type[5]);
    snprintf(period.abbreviation, sizeof period.abbreviation, "%.*s", TEXT_ARGS(letters));
    add_period(periods, period, arena);
    return true;
}

bool zone_rules_from_file(Text contents, ZonePeriods *periods, Arena *arena) {
    DataBlock block;
    if (!read_block(&contents, 4, &block) || !read_block(&contents, 8, &block) ||
        !add_listed_period(&block, 0, 0, periods, arena))
        return false;
    for (size_t i = 0; i < block.change_count; i++) {
        int64_t seconds = (int64_t)__builtin_bswap64(load_u64(block.times + 8 * i));
        if (!add_listed_period(&block, (uint8_t)block.type_indexes[i], seconds, periods, arena))
            return false;
    }
    Text rule = text_trim(contents);
    return rule.length == 0 || zone_rules_from_posix(arena_string(arena, rule), periods, arena);
}
