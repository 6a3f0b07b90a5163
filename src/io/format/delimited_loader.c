/* A block is decoded in two passes. The scanner marks every delimiter and line break, and then a
 * field is just the bytes between two marks, so those that nothing uses are never touched. */
#include "io/format/delimited.h"

#include "base/bytes.h"
#include "base/file.h"
#include "base/scanner.h"
#include "io/format/lines.h"
#include "io/transport/location.h"

enum { NO_BYTE = 256, SAMPLE_LINES = 100 };

typedef struct Row {
    const uint32_t *ends; /* The marks that end its fields. */
    uint32_t start, field_count;
} Row;

typedef struct DelimitedDecoder {
    LineDecoder lines;
    const DelimitedLoader *format;
    size_t tuple_width_max; /* With no schema, the fields after these are not used. */
    Buffer marks;           /* Offsets into the block, of type uint32_t. */
    const uint32_t *mark;   /* The first in the next line. */
    Row rows[BATCH_ROWS];
    const char *tagged_name;
    Value tag;
} DelimitedDecoder;

/* Takes the lines for a batch, and gives how many there are. */
static size_t find_rows(DelimitedDecoder *decoder) {
    LineDecoder *lines = &decoder->lines;
    const Text text = lines->block.bytes, delimiter = decoder->format->delimiter;
    const int first_byte = delimiter.length ? (unsigned char)delimiter.bytes[0] : NO_BYTE;
    const uint32_t *mark = decoder->mark;
    uint32_t start = (uint32_t)(lines->at - text.bytes);
    size_t count = 0;
    for (; count < BATCH_ROWS && start < text.length; count++) {
        const uint32_t *ends = mark;
#pragma GCC unroll 8
        while ((unsigned char)text.bytes[*mark] == first_byte)
            mark++;
        decoder->rows[count] = (Row){ends, start, (uint32_t)(mark - ends) + 1};
        lines->row_starts[count] = text.bytes + start;
        if (__builtin_expect(text.bytes[*mark] == '\r', false) && text.bytes[*mark + 1] == '\n')
            mark++;
        start = *mark++ + 1;
    }
    lines->at = text.bytes + start;
    decoder->mark = mark;
    return count;
}

static inline Value field_at(const Row *row, size_t index, const char *bytes,
                             uint32_t delimiter_length, bool keeps_empty) {
    if (index >= row->field_count)
        return value_null();
    uint32_t start = index ? row->ends[index - 1] + delimiter_length : row->start;
    Text field = {bytes + start, row->ends[index] - start};
    return field.length || keeps_empty ? value_bytearray(field) : value_null();
}

static Value tag_at(const DelimitedDecoder *decoder, size_t index, const Row *row) {
    bool is_file = index == 0 && decoder->format->tags.file != TAG_NONE;
    return is_file ? decoder->tag : value_long((int64_t)(decoder->lines.block.offset + row->start));
}

static void fill_column(const DelimitedDecoder *decoder, size_t column, size_t row_count) {
    const DelimitedLoader *format = decoder->format;
    const char *bytes = decoder->lines.block.bytes.bytes;
    const size_t tag_count = row_tag_count(format->tags);
    const uint32_t delimiter_length = (uint32_t)format->delimiter.length;
    const bool keeps_empty = format->keeps_empty_fields;
    Value *out = decoder->lines.store.columns[column];
    if (column < tag_count) {
        for (size_t i = 0; i < row_count; i++)
            out[i] = tag_at(decoder, column, &decoder->rows[i]);
        return;
    }
    for (size_t i = 0; i < row_count; i++)
        out[i] =
            field_at(&decoder->rows[i], column - tag_count, bytes, delimiter_length, keeps_empty);
}

static void fill_tuples(DelimitedDecoder *decoder, size_t row_count) {
    LineDecoder *lines = &decoder->lines;
    const char *bytes = lines->block.bytes.bytes;
    const size_t tag_count = row_tag_count(decoder->format->tags);
    const uint32_t delimiter_length = (uint32_t)decoder->format->delimiter.length;
    const bool keeps_empty = decoder->format->keeps_empty_fields;
    for (size_t i = 0; i < row_count; i++) {
        const Row row = decoder->rows[i];
        size_t width = size_min(tag_count + row.field_count, decoder->tuple_width_max);
        Value *fields = values_alloc(&lines->batch_arena, width);
        for (size_t j = 0; j < size_min(tag_count, width); j++)
            fields[j] = tag_at(decoder, j, &row);
        for (size_t j = tag_count; j < width; j++)
            fields[j] = field_at(&row, j - tag_count, bytes, delimiter_length, keeps_empty);
        lines->store.columns[0][i] = value_tuple(fields, width);
    }
}

static void fill_columns(DelimitedDecoder *decoder, size_t row_count) {
    LineDecoder *lines = &decoder->lines;
    for (size_t i = 0; i < lines->store.used_count; i++) {
        size_t column = lines->store.used[i];
        fill_column(decoder, column, row_count);
        const Field *field = &lines->loader->schema->fields[column];
        Value *values = lines->store.columns[column];
        for (size_t row = 0; field->type != TYPE_BYTEARRAY && row < row_count; row++)
            values[row] = line_decoder_cast(lines, values[row], field, column, row);
    }
}

static ReadResult next_batch(Decoder *base, const Batch **batch) {
    DelimitedDecoder *decoder = (DelimitedDecoder *)base;
    LineDecoder *lines = &decoder->lines;
    ReadResult result = line_decoder_begin_batch(lines);
    if (result != READ_OK)
        return result;
    size_t count = find_rows(decoder);
    (lines->loader->schema ? fill_columns : fill_tuples)(decoder, count);
    return line_decoder_end_batch(lines, count, batch);
}

/* The scanner looks only for a delimiter's first byte. */
static void drop_false_marks(Text bytes, Text delimiter, uint32_t *marks, size_t count) {
    size_t kept = 0, delimiter_end = 0;
    for (size_t i = 0; i < count; i++) {
        Text rest = text_from(bytes, marks[i]);
        if (rest.bytes[0] == delimiter.bytes[0]) {
            if (marks[i] < delimiter_end || rest.length < delimiter.length ||
                !bytes_equal(rest.bytes, delimiter.bytes, delimiter.length))
                continue;
            delimiter_end = marks[i] + delimiter.length;
        }
        marks[kept++] = marks[i];
    }
}

typedef struct FieldCounts {
    size_t first, least, most;
} FieldCounts;

/* Of the first lines that are not empty, were they cut at `separator`. */
static FieldCounts sample_field_counts(Text bytes, char separator) {
    FieldCounts counts = {0};
    const char *at = bytes.bytes;
    for (size_t i = 0; i < SAMPLE_LINES && at < text_end(bytes); i++) {
        const char *end = line_end(at);
        size_t count = 1;
        for (const char *byte = at; byte < end; byte++)
            count += *byte == separator;
        if (end > at && !counts.first)
            counts = (FieldCounts){count, count, count};
        else if (end > at)
            counts = (FieldCounts){counts.first, size_min(counts.least, count),
                                   size_max(counts.most, count)};
        at = line_after(end);
    }
    return counts;
}

/* Fails if another separator would fill every row, while the script's is not in the first line and
 * fills none. It may still occur, as a comma does among decimals. */
static void check_separator(const DelimitedLoader *format, const Block *block, Error *err) {
    static const char *const separators[][2] = {
        {"\t", "\\t"}, {",", ","}, {";", ";"}, {"|", "|"}, {"\1", "\\u0001"}};
    const StorageSpec *spec = &format->loader.spec;
    const Schema *schema = spec->schema ? spec->schema : format->loader.schema;
    size_t tag_count = row_tag_count(format->tags);
    Text bytes = block->bytes, delimiter = format->delimiter;
    if (!schema || schema->count < tag_count + 2 || !delimiter.length ||
        type_is_nested(schema->fields[tag_count].type))
        return;
    size_t width = schema->count - tag_count;
    FieldCounts given = sample_field_counts(bytes, delimiter.bytes[0]);
    for (size_t i = 0; given.first == 1 && given.most < width && i < COUNT_OF(separators); i++) {
        if (sample_field_counts(bytes, separators[i][0][0]).least >= width) {
            error_set(err, ERROR_DATA, spec->location_span,
                      "the fields of \"%s\" are separated by '%s', not by this LOAD's delimiter",
                      block->name, separators[i][1]);
            error_hint(err, "load it USING PigStorage('%s')", separators[i][1]);
            return;
        }
    }
}

static Value tag_of(FileTag tag, const char *path, Arena *arena) {
    const char *name = tag == TAG_FILE_PATH ? path_url(path, arena)
                                            : path_name(path_without_query(path, arena), arena);
    return value_bytearray(text_of(name));
}

static void start_block(Decoder *base, const Block *block) {
    DelimitedDecoder *decoder = (DelimitedDecoder *)base;
    const DelimitedLoader *format = decoder->format;
    Text bytes = block->bytes, delimiter = format->delimiter;
    line_decoder_start(base, block);
    if (block->offset <= strlen(BYTE_ORDER_MARK))
        check_separator(format, block, &decoder->lines.context->err);
    if (format->tags.file != TAG_NONE && decoder->tagged_name != block->name) {
        decoder->tag = tag_of(format->tags.file, block->name, &decoder->lines.lasting);
        decoder->tagged_name = block->name;
    }

    const char needles[] = {'\n', '\r', *(delimiter.length ? delimiter.bytes : "\n")};
    uint32_t *marks =
        (uint32_t *)buffer_reserve(&decoder->marks, (bytes.length + SCANNER_SLACK) * sizeof *marks);
    size_t count = scanner_find_all(bytes, needles, marks);
    if (delimiter.length > 1)
        drop_false_marks(bytes, delimiter, marks, count);
    decoder->mark = marks;
}

static void free_decoder(Decoder *decoder) {
    buffer_free(&((DelimitedDecoder *)decoder)->marks);
    line_decoder_free(decoder);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    DelimitedDecoder *decoder = NEW(DelimitedDecoder);
    line_decoder_init(&decoder->lines, loader, request->usage, context);
    decoder->lines.decoder = (Decoder){start_block, next_batch, free_decoder};
    decoder->format = (const DelimitedLoader *)loader;
    const Usage *tuple = usage_of_position(request->usage, 0);
    if (tuple)
        decoder->tuple_width_max = tuple->is_whole ? SIZE_MAX : tuple->position_count;
    return &decoder->lines.decoder;
}

DelimitedLoader *delimited_loader_new(const StorageSpec *spec, const Schema *schema, Arena *arena) {
    DelimitedLoader *format = ARENA_NEW(arena, DelimitedLoader);
    format->loader = (Loader){.spec = *spec,
                              .schema = schema,
                              .open = lines_open,
                              .new_decoder = new_decoder,
                              .size = file_blocks_size};
    format->delimiter = text_of("");
    return format;
}
