/* csv_columns.h: where the fields of a LOAD are in each of its files, and how they are spelled. */
#pragma once

#include "io/format/csv/csv.h"

/* A warning of a column that may have been meant to have another type than it was given. */
typedef struct NearMiss {
    Cause cause;
    Value offender;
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
