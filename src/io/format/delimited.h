/* delimited.h: lines of fields between delimiters, with no quoting. */
#pragma once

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
    Text delimiter; /* If it is empty, a line is one field. */
    RowTags tags;
    bool keeps_empty_fields; /* Otherwise they are null. */
} DelimitedLoader;

/* The rows are padded or cut to `schema`, and converted to its types. It may be NULL. */
DelimitedLoader *delimited_loader_new(const StorageSpec *spec, const Schema *schema, Arena *arena);

typedef struct RowLayout {
    Text start, delimiter, end;
} RowLayout;

/* Appends `count` rows from `first` on, and gives how many delimiters that took. With no `schema`,
 * the batch's one column holds each row as a tuple. */
size_t delimited_add_rows(Buffer *out, const RowLayout *layout, const Schema *schema,
                          const Batch *batch, size_t first, size_t count);
