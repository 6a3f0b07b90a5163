/* hive_text.h: delimited text as Hive's LazySimpleSerDe has it.
 * Each level of nesting has a separator of its own, and nothing is quoted. An array or a struct
 * takes one level, and a map two: for its entries, and between a key and its value. */
#pragma once

#include "data/hive_value.h"
#include "io/storer.h"

/* Hive's, from the row inwards. */
#define HIVE_SEPARATORS "\1\2\3\4\5\6\7\10\13\16\17"

typedef struct HiveText {
    HiveColumns columns;
    char separators[sizeof HIVE_SEPARATORS];
    char escape; /* Or NUL. It makes the next byte plain, but "n" and "r" become line breaks. */
    Text null_text;
    size_t header_count;  /* Of lines at the start of each file. */
    const char *encoding; /* Of files that are read. NULL for UTF-8. */
} HiveText;

/* How many separators a value of this type needs. */
size_t hive_text_levels(const HiveType *type);

/* A value that is not nested, from valid UTF-8 with no escapes. */
Value hive_text_scalar(Text text, const HiveType *type, Cast *cast);

/* `form` must outlive these. The storer is a FileStorer, and fails at a value that would be split.
 */
const Loader *hive_text_loader_new(const StorageSpec *spec, const HiveText *form, Arena *arena);
const Storer *hive_text_storer_new(const StorageSpec *spec, const HiveText *form, Arena *arena);
