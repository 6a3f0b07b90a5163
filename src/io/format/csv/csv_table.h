/* csv_table.h: what the start of a file shows of the table in it. csv_header.c finds the delimiter
 * and the header, and csv_survey.c looks at the values below. */
#pragma once

#include "io/format/csv/csv.h"

typedef struct CsvTable {
    const CsvOptions *options;
    const char *file_name;
    FieldRules rules;
    bool has_header;
    const char **names; /* Distinct, for every column. They are made up where the file has none. */
    size_t width;
    Map by_name, by_loose_name; /* Of places in `names`. */
    Text doubtful_line;         /* One that was skipped and might have been data, or empty. */
    const char *doubt;          /* What it seems to be. */
    size_t first_row;           /* Its offset in the head. */

    Splitter splitter; /* It has the rows from there on. */
    Arena arena;
    Buffer ended_head, scratch;
} CsvTable;

/* The header is the row that has the names in `wanted`, which may be NULL, or else the one that
 * looks like it. A file of empty rows has no columns. Free the table even after a failure. */
bool csv_table_find(CsvTable *table, const FileHead *head, const CsvOptions *options,
                    const Schema *wanted, Error *err);
void csv_table_free(CsvTable *table);

/* The column of that name, whatever its case and spacing, or SIZE_MAX. */
size_t csv_table_column(const CsvTable *table, const char *name);

bool csv_row_is_empty(const Splitter *splitter, const Row *row);

/* Where the last of these whole records starts, if it looks like a row of totals. Otherwise their
 * length. */
size_t csv_totals_start(Text records, Dialect dialect);

typedef struct ColumnSurvey {
    bool is_wanted, needs_type;
    Spelling spelling;
    size_t type_counts[TYPE_COUNT]; /* Of its cells, by cell_type. */
    Text first_text;
    size_t plausible_days, recent_days; /* Its numbers that could be the serials of such dates. */
} ColumnSurvey;

/* Reads the table's rows. `surveys` has one for each column, with the first two members set. */
void csv_table_survey(CsvTable *table, Zone zone, ColumnSurvey *surveys);

/* Counts the cells of another file too. */
void column_survey_add(ColumnSurvey *total, const ColumnSurvey *survey, Arena *arena);

/* The type that holds all the cells, or all but the text if `ignores_text`. */
Type column_survey_type(const ColumnSurvey *survey, bool ignores_text);

/* Whether a column of numbers may be a spreadsheet's dates, by its values or also by its name. */
typedef enum SerialLook { LOOKS_NUMERIC, LOOKS_SERIAL, LOOKS_AND_IS_NAMED_SERIAL } SerialLook;
SerialLook column_survey_look(const ColumnSurvey *survey, const char *name);
