/* csv.h: CSV(), for a table as a spreadsheet or a person saved it. */
#pragma once

#include "io/format/csv/csv_cells.h"
#include "io/format/delimited/delimited.h"

/* Those that are found without being named. */
#define CSV_SEPARATORS "\t;|,"

typedef enum HeaderOption { HEADER_GUESS, HEADER_YES, HEADER_NO, HEADER_IGNORE } HeaderOption;
typedef enum TotalsOption { TOTALS_REFUSE, TOTALS_KEEP, TOTALS_SKIP } TotalsOption;

/* What the script settles. A zero leaves that to the file. */
typedef struct CsvOptions {
    char delimiter;
    HeaderOption header;
    int64_t skipped_lines;
    Spelling spelling;
    TotalsOption totals;
    const char *encoding;
    bool keeps_formulas, writes_mark;
} CsvOptions;

bool csv_options_parse(const StorageSpec *spec, bool is_storing, Arena *arena, CsvOptions *options,
                       Error *err);

/* A delimiter as Pig writes one, which is a single byte that quoting leaves free. */
bool csv_parse_delimiter(const char *written, Span span, Arena *arena, char *delimiter, Error *err);

const Loader *csv_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                             Error *err);

/* For DUMP: a FileStorer that writes as CSV() does, with a header if there is a schema. */
const Storer *csv_printer_new(const StorageSpec *spec, char delimiter, Arena *arena);
