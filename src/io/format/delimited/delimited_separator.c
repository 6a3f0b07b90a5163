/* Pig would load such a file as one field and nulls, and say nothing. */
#include "io/format/delimited/delimited.h"

enum { SAMPLE_LINES = 100, TELLING_COUNT = 3 };

typedef struct FieldCounts {
    size_t first, least, most, line_count;
} FieldCounts;

/* Of the first lines that are not empty, were they cut at `separator`. */
static FieldCounts count_fields(Text lines, char separator) {
    FieldCounts counts = {.least = SIZE_MAX};
    for (const char *at = lines.bytes, *end;
         counts.line_count < SAMPLE_LINES && at < text_end(lines); at = line_after(end)) {
        if ((end = line_end(at)) == at)
            continue;
        size_t count = 1 + scanner_count(text_between(at, end), separator);
        counts = (FieldCounts){counts.first ? counts.first : count, size_min(counts.least, count),
                               size_max(counts.most, count), counts.line_count + 1};
    }
    return counts;
}

/* Where the script's delimiter never occurs, a steady count in several lines is enough too. Spaces
 * are common in text, so their count must be the very one that is wanted. */
static bool is_plainly_meant(char separator, FieldCounts counts, FieldCounts given, size_t width) {
    bool is_steady =
        given.most == 1 && counts.least == counts.most && counts.line_count >= TELLING_COUNT;
    if (separator == ' ')
        return is_steady && counts.least == width;
    return counts.least >= width || (is_steady && counts.least >= TELLING_COUNT);
}

bool delimited_check_separator(const DelimitedLoader *format, size_t used_width, Text lines,
                               const char *name, Error *err) {
    static const char *const separators[][2] = {{"\t", "\\t"}, {",", ","},        {";", ";"},
                                                {"|", "|"},    {"\1", "\\u0001"}, {" ", " "}};
    const StorageSpec *spec = &format->loader.spec;
    const Schema *schema = spec->schema ? spec->schema : format->loader.schema;
    size_t tag_count = row_tag_count(format->tags), width = schema ? schema->count : used_width;
    char delimiter = format->rules.dialect.delimiter;
    if (width < tag_count + 2 || width == SIZE_MAX || delimiter == '\n' ||
        type_is_nested(schema_field(schema, tag_count).type))
        return true;
    width -= tag_count;
    FieldCounts given = count_fields(lines, delimiter);
    for (size_t i = 0; given.line_count && given.most < width && i < COUNT_OF(separators); i++) {
        char separator = separators[i][0][0];
        FieldCounts counts = count_fields(lines, separator);
        /* Commas may be those of decimals, which even a first line has if it is no header. */
        bool is_european = delimiter == ',' && separator == ';' && counts.most == width;
        if ((given.first == 1 || is_european) &&
            is_plainly_meant(separator, counts, given, width)) {
            error_set(err, ERROR_DATA, spec->location_span,
                      "the fields of \"%s\" are separated by '%s', not by this %s's delimiter",
                      name, separators[i][1],
                      spec->feed     ? "STREAM"
                      : format->name ? "LOAD"
                                     : "table");
            if (!format->name)
                return error_hint(err,
                                  "create it with ROW FORMAT DELIMITED FIELDS TERMINATED BY '%s'",
                                  separators[i][1]);
            if (spec->feed)
                return error_hint(err, "DEFINE the command with OUTPUT(stdout USING %s('%s'))",
                                  format->name, separators[i][1]);
            return error_hint(err, "load it USING %s('%s')", format->name, separators[i][1]);
        }
    }
    return true;
}
