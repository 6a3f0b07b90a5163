/* A cell that only one spelling can read is a vote for it: 1,5 or 31/01/2024. A column follows its
 * own votes, and one that has none follows those of the other columns. Votes that disagree settle
 * nothing. */
#include "io/format/csv/csv_table.h"

#include <stdlib.h>

enum { AMERICAN = 1, EUROPEAN = 2, ENOUGH_CELLS = 50 };

/* The serials of 1930 to 2059, and of 2010 to 2035. */
enum { PLAUSIBLE_FROM = 10959, PLAUSIBLE_TO = 58441, RECENT_FROM = 40179, RECENT_TO = 49675 };
enum { ENOUGH_SERIALS = 3 };

typedef struct Votes {
    int numbers, dates; /* Sets of the two spellings. */
    size_t count, text_count, value_count;
} Votes;

static bool is_plain(Text cell) {
    int64_t integer;
    return number_parse_integer(cell, &integer) || cell_starts_with_year(cell);
}

static void vote(Votes *votes, Text cell, Cast *cast) {
    if (is_plain(cell))
        return;
    Type american = cell_type(cell, spelling_american, cast),
         european = cell_type(cell, spelling_european, cast);
    Type type = american == TYPE_CHARARRAY ? european : american;
    votes->text_count += type == TYPE_CHARARRAY;
    if ((american == TYPE_CHARARRAY) == (european == TYPE_CHARARRAY))
        return;
    *(type == TYPE_DATETIME ? &votes->dates : &votes->numbers) |=
        american == TYPE_CHARARRAY ? EUROPEAN : AMERICAN;
    votes->count++;
}

static Spelling elect(const CsvTable *table, const Votes *own, const Votes *all) {
    Spelling spelling = table->options->spelling;
    int numbers = own->numbers ? own->numbers : all->numbers,
        dates = own->dates ? own->dates : all->dates;
    if (!spelling.decimal_mark && (numbers == AMERICAN || numbers == EUROPEAN))
        spelling.decimal_mark = numbers == AMERICAN ? '.' : ',';
    if (!spelling.dates && (dates == AMERICAN || dates == EUROPEAN))
        spelling.dates = dates == AMERICAN ? DATES_AMERICAN : DATES_DMY;
    spelling.leans_to_point = table->rules.dialect.delimiter != ';' && !(own->numbers & EUROPEAN);
    return spelling;
}

static void hold_votes(CsvTable *table, ColumnSurvey *surveys, Cast *cast) {
    Splitter *splitter = &table->splitter;
    Votes *votes = ARENA_ARRAY(&table->arena, Votes, table->width), all = {0};
    while (splitter_next_rows(splitter)) {
        for (size_t column = 0; column < table->width; column++) {
            Votes *own = &votes[column];
            for (size_t i = 0; surveys[column].is_wanted && i < splitter->row_count &&
                               own->count + own->text_count < ENOUGH_CELLS;
                 i++) {
                Value cell = splitter_field(splitter, &splitter->rows[i], column);
                if (cell.length)
                    vote(own, value_text(cell), cast);
            }
            arena_reset(cast->arena);
        }
    }
    for (const Votes *own = votes; own < votes + table->width; own++) {
        all.numbers |= own->count > own->text_count ? own->numbers : 0;
        all.dates |= own->count > own->text_count ? own->dates : 0;
    }
    for (size_t column = 0; column < table->width; column++)
        surveys[column].spelling = elect(table, &votes[column], &all);
}

static void count_serial(Text cell, ColumnSurvey *survey, Cast *cast) {
    Value days;
    if (cell_read(cell, TYPE_DOUBLE, survey->spelling, cast, &days) != CELL_READ)
        return;
    survey->plausible_days += days.real >= PLAUSIBLE_FROM && days.real < PLAUSIBLE_TO;
    survey->recent_days += days.real >= RECENT_FROM && days.real < RECENT_TO;
}

static size_t number_count(const ColumnSurvey *survey) {
    return survey->type_counts[TYPE_LONG] + survey->type_counts[TYPE_DOUBLE];
}

/* A row that is much too short is a note, and says nothing of its column. */
static void count_types(const CsvTable *table, size_t column, ColumnSurvey *survey, Cast *cast) {
    const Splitter *splitter = &table->splitter;
    for (const Row *row = splitter->rows; row < splitter->rows + splitter->row_count; row++) {
        Value cell = splitter_field(splitter, row, column);
        if (!cell.length || (row->field_count == 1 && table->width > 1))
            continue;
        Type type = cell_type(value_text(cell), survey->spelling, cast);
        if (type_is_number(type) && survey->plausible_days == number_count(survey))
            count_serial(value_text(cell), survey, cast);
        if (survey->type_counts[type]++ == 0 && type == TYPE_CHARARRAY)
            survey->first_text = value_text(cell);
        if (survey->type_counts[TYPE_CHARARRAY] >= ENOUGH_CELLS) {
            survey->needs_type = false;
            break;
        }
    }
    arena_reset(cast->arena);
}

void csv_table_survey(CsvTable *table, Zone zone, ColumnSurvey *surveys) {
    Splitter *splitter = &table->splitter;
    Arena arena = {0};
    Cast cast = {&arena, &table->scratch, zone};
    hold_votes(table, surveys, &cast);
    splitter_rewind(splitter);
    while (splitter_next_rows(splitter))
        for (size_t column = 0; column < table->width; column++)
            if (surveys[column].needs_type)
                count_types(table, column, &surveys[column], &cast);
    arena_free(&arena);
}

Type column_survey_type(const ColumnSurvey *survey, bool ignores_text) {
    Type found = TYPE_BYTEARRAY;
    for (Type type = TYPE_BOOLEAN; type < (ignores_text ? TYPE_CHARARRAY : TYPE_COUNT); type++)
        if (survey->type_counts[type])
            found = found == TYPE_BYTEARRAY || (found == TYPE_LONG && type == TYPE_DOUBLE)
                        ? type
                        : TYPE_CHARARRAY;
    return found;
}

/* Such as order_date, datum or created_at, and not updates or days. */
static bool names_date(const char *name) {
    static const char *const endings[] = {"date",  "datetime", "timestamp", "datum",
                                          "fecha", "birthday", "_at",       "_on"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(text_of(name), endings[i]))
            return true;
    return text_starts_with(text_of(name), "date_") || strcmp(name, "day") == 0;
}

SerialLook column_survey_look(const ColumnSurvey *survey, const char *name) {
    size_t count = number_count(survey);
    if (!type_is_number(column_survey_type(survey, false)) || survey->plausible_days < count)
        return LOOKS_NUMERIC;
    if (names_date(name))
        return LOOKS_AND_IS_NAMED_SERIAL;
    return survey->recent_days == count && count >= ENOUGH_SERIALS ? LOOKS_SERIAL : LOOKS_NUMERIC;
}

void column_survey_add(ColumnSurvey *total, const ColumnSurvey *survey, Arena *arena) {
    for (Type type = 0; type < TYPE_COUNT; type++)
        total->type_counts[type] += survey->type_counts[type];
    total->plausible_days += survey->plausible_days;
    total->recent_days += survey->recent_days;
    if (!total->first_text.length && survey->first_text.length)
        total->first_text = text_of(arena_string(arena, survey->first_text));
}
