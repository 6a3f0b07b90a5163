/* display.h: puts rows on standard output, in the format that --format or SET chose. */
#pragma once

#include "io/sink.h"
#include "io/transport/file_storer.h"
#include "shell/box.h"
#include "shell/pager.h"

#define FORMAT_KEY "mpig.format"

typedef enum Format {
    FORMAT_PIG,
    FORMAT_BOX,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_JSON,
    FORMAT_HIVE /* It has no name. */
} Format;

bool format_parse(const char *name, Format *format, Error *err);
Format format_chosen(const Environment *env, Format otherwise);

/* What came of showing a relation. */
typedef struct Shown {
    uint64_t row_count;
    int64_t reading_time; /* Microseconds spent in the pager. */
    bool has_cut, was_left;
} Shown;

/* It must stay where it is until it is closed. */
typedef struct Display {
    Sink sink;              /* For one job to store into. */
    const FileStorer *text; /* NULL for a box. */
    Box box;
    Pager pager;
    Arena arena;
    atomic_uint_fast64_t row_count;
    bool has_started;
} Display;

/* `spec` gives the schema and the span. If this fails there is nothing to close. */
bool display_open(Display *display, const StorageSpec *spec, Format format, bool may_page,
                  atomic_bool *cancelled, Error *err);

/* `ok` tells how storing went. The result is the same, unless the pager failed, or the job was
 * stopped only because the reader had seen enough. */
bool display_close(Display *display, bool ok, Shown *shown, Error *err);

/* For rows that are at hand, each a tuple. */
bool display_rows(const Schema *schema, Items rows, Format format, bool may_page, Context *context);
