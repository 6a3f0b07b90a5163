/* delimited.h: records of fields between delimiters, which are taken by position. */
#pragma once

#include "io/format/delimited/delimited_fields.h"
#include "io/storer.h"

typedef enum FileTag { TAG_NONE, TAG_FILE_NAME, TAG_FILE_PATH } FileTag;

/* Fields that are put in front of each row, in this order. */
typedef struct RowTags {
    FileTag file;
    bool has_offset;
} RowTags;

static inline size_t row_tag_count(RowTags tags) {
    return (size_t)(tags.file != TAG_NONE) + tags.has_offset;
}

typedef struct DelimitedLoader {
    Loader loader;
    Framing framing;
    FieldRules rules;
    RowTags tags;
    const char *name; /* Of the class that takes a delimiter, for advice. NULL for a table. */
    size_t header_count;

    /* Optional. Gives the fields of a column their type, in place of a cast. */
    void (*convert)(LineDecoder *lines, const Splitter *splitter, size_t column);
} DelimitedLoader;

/* The rows are padded or cut to `schema`, and converted to its types. It may be NULL. A line is one
 * field until the rules are changed. */
DelimitedLoader *delimited_loader_new(const StorageSpec *spec, const Schema *schema, Arena *arena);

/* Has each file's first `count` records left out. */
void delimited_loader_skip_header(DelimitedLoader *format, size_t count);

/* Fails if a file that starts with `lines` plainly has another separator than the loader's. With
 * no schema, `used_width` is how many fields the script looks at, or SIZE_MAX for all. */
bool delimited_check_separator(const DelimitedLoader *format, size_t used_width, Text lines,
                               const char *name, Error *err);

/* The names of AS without its types, for which the planner adds casts. */
const Schema *delimited_untyped_schema(const Schema *declared, Arena *arena);

/* How the spreadsheet formats write a field that could be misread. */
typedef struct Protection {
    bool guards_formulas;
    bool quotes_blanks;     /* Empty text, and text with a space at either end. */
    const char *separators; /* Besides the delimiter, text that holds one of these is quoted. */
    const char *line_break; /* What those inside a field become, or NULL. */
} Protection;

typedef struct RowLayout {
    Text start, delimiter, end;
    const Protection *protection; /* NULL writes every field as it is. */
} RowLayout;

/* Appends `count` rows from `first` on, and gives how many delimiters that took. With no `schema`,
 * the batch's one column holds each row as a tuple. */
size_t delimited_add_rows(Buffer *out, const RowLayout *layout, const Schema *schema,
                          const Batch *batch, size_t first, size_t count);
