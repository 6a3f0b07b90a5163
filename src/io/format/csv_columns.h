/* csv_columns.h: where the fields of a LOAD are in each of its files, and how they are spelled. */
#pragma once

#include "io/format/csv.h"

/* A column whose values would be numbers or dates, but for a few. */
typedef struct NearMiss {
    const char *subject, *problem;
    Text first_text;
    size_t count;
} NearMiss;

typedef struct CsvLoader {
    Loader loader;
    Framing framing; /* It fits a CsvFile to each file. */
    CsvOptions options;
    bool is_inferred; /* There is no AS. */
    NearMiss *near_misses;
    size_t near_miss_count;
} CsvLoader;

typedef struct CsvColumn {
    size_t position; /* In the file's rows. */
    Spelling spelling;
    bool is_respelled; /* It is untyped, and holds numbers with decimal commas. */
} CsvColumn;

typedef struct CsvFile {
    Framing framing;
    FieldRules rules;
    TotalsOption totals;
    size_t width;
    CsvColumn *columns; /* For each field of the loader's schema. */
} CsvFile;

/* Sets the loader's framing. */
void csv_columns_init(CsvLoader *loader);

/* Gives the loader a schema, from the start of its input. */
bool csv_columns_infer(CsvLoader *loader, const Environment *env, Arena *arena, Error *err);
