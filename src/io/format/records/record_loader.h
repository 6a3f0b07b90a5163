/* record_loader.h: text formats that cut each record into a fixed number of fields.
 * A format only finds the fields. Rows, types, UTF-8 and the count of bad records are done here. */
#pragma once

#include "io/format/lines.h"

/* A format that keeps state for each thread starts its decoder with one of these. */
typedef struct RecordDecoder {
    LineDecoder lines;
    const struct RecordLoader *format;
    Text *fields;  /* Of the record in hand. One whose `bytes` is NULL is null. */
    size_t row;    /* That it would become. */
    bool is_ascii; /* Of the line that was last taken. */
} RecordDecoder;

/* A format's loader starts with one of these. */
typedef struct RecordLoader {
    Loader loader;
    Framing framing; /* That of lines, unless the format changes it. */
    size_t field_count;

    /* Moves past the block's next record, and fills the fields. False if that gives no row. */
    bool (*read)(RecordDecoder *decoder);
} RecordLoader;

/* With no `schema`, the fields are untyped, and are padded or cut to the LOAD's AS. */
void record_loader_init(RecordLoader *format, const StorageSpec *spec, const Schema *schema,
                        Arena *arena);

void record_decoder_init(RecordDecoder *decoder, const Loader *loader, const ScanRequest *request,
                         Context *context);

/* `record`, or a copy with U+FFFD for each bad byte, which is counted. */
Text record_as_utf8(RecordDecoder *decoder, Text record);

/* The next line, as UTF-8. It is padded as a block is. */
Text record_take_line(RecordDecoder *decoder);

/* Counts a line that gives no row, unless it is blank. Returns false. */
bool record_skip_line(RecordDecoder *decoder, Text line, const char *problem);
