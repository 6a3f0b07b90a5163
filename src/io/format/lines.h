/* lines.h: what the formats with a record on each line share.
 * LF, CRLF and a lone CR end a line, and every line in a block is ended. */
#pragma once

#include "base/scanner.h"
#include "base/utf8.h"
#include "io/transport/file_blocks.h"

#define CONVERT_UTF16 "convert it with: iconv -f UTF-16 -t UTF-8"

/* Fails for a file that starts as UTF-16 text does. `advice` says how to read it. */
bool lines_refuse_utf16(Text start, const char *name, const char *advice, Error *err);

extern const Framing line_framing;

/* For any framing whose records hold no line break. */
size_t lines_find_start(const Framing *framing, Text head, Text bytes);

/* For a Framing's `fit`: leaves out the file's first record. */
bool lines_skip_header(FileHead *head, Dialect dialect, Context *context);

/* The first line break at or after `at`, in a block. */
static inline const char *line_end(const char *at) {
    while (*at != '\n' && *at != '\r')
        at++;
    return at;
}

/* The start of the line after the one that `end` ends. */
static inline const char *line_after(const char *end) {
    return end + 1 + (end[0] == '\r' && end[1] == '\n');
}

/* Reads the file again, up to the place. Gives 0 if that cannot be done, as for a pipe. */
uint64_t line_place_number(const Place *place);

/* A Place's `format`. */
void line_place_format(Buffer *out, const Place *place);

/* Where in its file a row starts, for a batch that a LineDecoder made. */
uint64_t line_origin_offset(const RowOrigin *origin, size_t row);

/* A format's decoder starts with one of these. */
typedef struct LineDecoder {
    Decoder decoder;
    RowOrigin origin;
    const Loader *loader;
    Context *context;
    BatchStore store;
    const char **subjects;       /* Each column's name, for warnings. */
    const char *encoding_advice; /* Optional. The outcome, where bytes are not UTF-8. */
    Arena lasting, batch_arena;
    Buffer scratch;

    Block block;
    const char *at;                     /* The next line. */
    const char *row_starts[BATCH_ROWS]; /* The format sets these as it goes. */
} LineDecoder;

void line_decoder_init(LineDecoder *lines, const Loader *loader, const Usage *usage,
                       Context *context);
void line_decoder_start(Decoder *decoder, const Block *block);
void line_decoder_free(Decoder *decoder);

/* READ_OK if the block has lines left for another batch. */
ReadResult line_decoder_begin_batch(LineDecoder *lines);
ReadResult line_decoder_end_batch(LineDecoder *lines, size_t row_count, const Batch **batch);

void line_decoder_warn(LineDecoder *lines, Cause cause, Value offender, size_t row);

/* Converts the values in a column of the batch. */
void line_decoder_cast_column(LineDecoder *lines, size_t column, size_t row_count);

/* Converts all or part of a column's value, and counts what is lost. */
Value line_decoder_cast(LineDecoder *lines, Value value, const Field *to, size_t column,
                        size_t row);
