/* scanner.h: finds the fields and records in a block of delimited text, 64 bytes at a time.
 * LF, CRLF and a lone CR end a record. A double quote opens a quoted field only at the field's
 * start, or after spaces there, so the one in `5" nail` is plain text. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef enum Quoting { QUOTING_NONE, QUOTING_IN_LINE, QUOTING_ACROSS_LINES } Quoting;

typedef struct Dialect {
    char delimiter; /* LF if a record is one field. */
    Quoting quoting;
} Dialect;

/* Three ascending lists of uint32_t. Zero it at first; it may be used again and again. */
typedef struct Marks {
    Buffer field_ends;  /* The offset of the delimiter or line break after each field. */
    Buffer record_ends; /* The index in that list of each record's last field. */
    Buffer oddities;    /* Offsets in, or at the end of, each quoted field that takes more than
                           dropping its first and last byte. */
} Marks;

static inline uint32_t *marks_of(const Buffer *list) {
    return (uint32_t *)list->bytes;
}

static inline size_t marks_count(const Buffer *list) {
    return list->length / sizeof(uint32_t);
}

/* `text` starts with a record. */
void scanner_split(Text text, Dialect dialect, Marks *marks);
void marks_free(Marks *marks);

/* How many of the leading bytes are whole records. Most often it looks only at the last few. */
size_t scanner_whole_records(Text text, Dialect dialect);

/* How many bytes are CR, LF or `delimiter`. */
size_t scanner_count(Text text, char delimiter);

/* The best that the processor has is used, or no better than this, which is for tests. */
typedef enum Vectors { VECTORS_PORTABLE, VECTORS_AVX2, VECTORS_AVX512 } Vectors;
void scanner_split_with(Vectors most, Text text, Dialect dialect, Marks *marks);
