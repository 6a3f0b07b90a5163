#include "io/format/lines.h"

#include "data/cast.h"
#include "io/transport/input_file.h"
#include "io/transport/location.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { COUNTING_CHUNK = 256 << 10 };

static size_t frame_lines(const Framing *framing, Text bytes, const char **damage) {
    return scanner_whole_records(bytes, (Dialect){'\n'});
}

size_t lines_find_start(const Framing *framing, Text head, Text bytes) {
    for (size_t i = 1; i < bytes.length; i++)
        if (bytes.bytes[i - 1] == '\n' || (bytes.bytes[i - 1] == '\r' && bytes.bytes[i] != '\n'))
            return i;
    return 0;
}

const Framing line_framing = {frame_lines, .ending = "\n", .preamble = BYTE_ORDER_MARK,
                              .find_start = lines_find_start};

bool lines_refuse_utf16(Text start, const char *name, const char *advice, Error *err) {
    if (!text_starts_with(start, "\xFF\xFE") && !text_starts_with(start, "\xFE\xFF"))
        return true;
    error_set(err, ERROR_DATA, NO_SPAN, "\"%s\" is UTF-16 text, not UTF-8", name);
    return error_hint(err, "%s", advice);
}

bool lines_skip_header(FileHead *head, Dialect dialect, Context *context) {
    if (!lines_refuse_utf16(head->bytes, head->name, CONVERT_UTF16, &context->err))
        return false;
    Marks marks = {0};
    scanner_split(head->bytes, dialect, &marks);
    head->first_record = head->bytes.length;
    if (marks.record_ends.length) {
        Text rest =
            text_from(head->bytes, marks_of(&marks.field_ends)[*marks_of(&marks.record_ends)]);
        head->first_record -= rest.length - (text_starts_with(rest, "\r\n") ? 2 : 1);
    } else if (!head->is_whole || scanner_count(head->bytes, '\n')) {
        error_set(&context->err, ERROR_DATA, NO_SPAN, "the header of \"%s\" does not end",
                  head->name);
    }
    marks_free(&marks);
    return !context_failed(context);
}

uint64_t line_place_number(const Place *place) {
    struct stat status;
    if (location_is_standard(place->name) || stat(place->name, &status) || !S_ISREG(status.st_mode))
        return 0;
    atomic_bool never = false;
    Context context = {.cancelled = &never};
    InputFile *file = input_file_open(place->name, &context.err);
    if (file && place->id[0])
        input_file_set_encoding(file, place->id, &context.err);
    Buffer chunk = {0};
    uint64_t line = 1, left = place->offset;
    for (char previous = 0; file && left; left -= chunk.length) {
        chunk.length = 0;
        if (!input_file_read(file, &chunk, size_min(left, COUNTING_CHUNK), &context) ||
            chunk.length == 0)
            break;
        for (size_t i = 0; i < chunk.length; previous = chunk.bytes[i++])
            line += (chunk.bytes[i] == '\r') | ((chunk.bytes[i] == '\n') & (previous != '\r'));
    }
    buffer_free(&chunk);
    input_file_close(file);
    return left ? 0 : line;
}

void line_place_format(Buffer *out, const Place *place) {
    uint64_t line = line_place_number(place);
    const char *name = location_is_standard(place->name) ? "standard input" : place->name;
    if (line)
        buffer_printf(out, "%s:%" PRIu64, name, line);
    else
        buffer_printf(out, "byte %" PRIu64 " of %s", place->offset, name);
}

uint64_t line_origin_offset(const RowOrigin *origin, size_t row) {
    const LineDecoder *lines = CONTAINER_OF(origin, LineDecoder, origin);
    return lines->block.offset + (size_t)(lines->row_starts[row] - lines->block.bytes.bytes);
}

static void locate_row(const RowOrigin *origin, size_t row, Place *place) {
    const LineDecoder *lines = CONTAINER_OF(origin, LineDecoder, origin);
    place->format = line_place_format;
    place->offset = line_origin_offset(origin, row);
    snprintf(place->name, sizeof place->name, "%s", lines->block.name);
    const Framing *framing = lines->block.framing;
    if (framing && framing->encoding) /* Offsets count converted bytes. */
        snprintf(place->id, sizeof place->id, "%s", framing->encoding);
}

void line_decoder_init(LineDecoder *lines, const Loader *loader, const Usage *usage,
                       Context *context) {
    const Schema *schema = loader->schema;
    size_t width = schema ? schema->count : 1;
    lines->origin.locate = locate_row;
    lines->loader = loader;
    lines->context = context;

    batch_store_init_fitted(&lines->store, width, schema ? usage : &usage_whole, &lines->lasting);
    lines->store.batch.origin = &lines->origin;
    lines->subjects = schema_subjects(schema, width, &lines->lasting);
}

void line_decoder_start(Decoder *decoder, const Block *block) {
    LineDecoder *lines = (LineDecoder *)decoder;
    lines->block = *block;
    lines->at = block->bytes.bytes;
}

void line_decoder_free(Decoder *decoder) {
    LineDecoder *lines = (LineDecoder *)decoder;
    arena_free(&lines->lasting);
    arena_free(&lines->batch_arena);
    buffer_free(&lines->scratch);
    free(lines);
}

ReadResult line_decoder_begin_batch(LineDecoder *lines) {
    Text bytes = lines->block.bytes;
    Error *err = &lines->context->err;
    if (lines->block.offset == 0 &&
        !lines_refuse_utf16(bytes, lines->block.name, CONVERT_UTF16, err))
        error_locate(err, lines->loader->spec.location_span);
    if (context_failed(lines->context))
        return READ_FAILED;
    arena_reset(&lines->batch_arena);
    return lines->at < text_end(bytes) ? READ_OK : READ_END;
}

ReadResult line_decoder_end_batch(LineDecoder *lines, size_t row_count, const Batch **batch) {
    lines->store.batch.count = row_count;
    *batch = &lines->store.batch;
    return context_failed(lines->context) ? READ_FAILED : READ_OK;
}

void line_decoder_warn(LineDecoder *lines, Cause cause, Value offender, size_t row) {
    cause.span = lines->loader->spec.location_span;
    context_warn(lines->context, &cause, offender, &lines->store.batch, row);
}

Value line_decoder_cast(LineDecoder *lines, Value value, const Field *to, size_t column,
                        size_t row) {
    Cast cast = {&lines->batch_arena, &lines->scratch, lines->context->env->zone};
    Value result = value_cast(value, to, &cast);
    Cause cause = {.subject = lines->subjects[column]};
    if (cast.lost_value) {
        cause.problem = cast_problem(to->type);
        line_decoder_warn(lines, cause, value, row);
    }
    if (cast.lost_bytes) {
        cause = cause_not_utf8(NO_SPAN, cause.subject);
        cause.outcome = lines->encoding_advice ? lines->encoding_advice : cause.outcome;
        line_decoder_warn(lines, cause, value, row);
    }
    return result;
}

__attribute__((always_inline)) static inline void cast_rows(LineDecoder *lines, size_t column,
                                                            size_t row_count, Type to) {
    const Field *field = &lines->loader->schema->fields[column];
    const Zone zone = lines->context->env->zone;
    Value *values = lines->store.columns[column];
    for (size_t row = 0; row < row_count; row++)
        if (!cast_quickly(&values[row], to, zone, &values[row]))
            values[row] = line_decoder_cast(lines, values[row], field, column, row);
}

void line_decoder_cast_column(LineDecoder *lines, size_t column, size_t row_count) {
    Type to = lines->loader->schema->fields[column].type;
    if (to == TYPE_CHARARRAY)
        cast_rows(lines, column, row_count, TYPE_CHARARRAY);
    else if (to != TYPE_BYTEARRAY)
        cast_rows(lines, column, row_count, type_is_word(to) ? to : TYPE_NULL);
}
