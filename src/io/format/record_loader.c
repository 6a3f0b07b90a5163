#include "io/format/record_loader.h"

#include "base/utf8.h"

Text record_as_utf8(RecordDecoder *decoder, Text record) {
    if (decoder->is_block_ascii || utf8_is_valid(record))
        return record;
    Cause cause = {NO_SPAN, "a record", "is not UTF-8", "got U+FFFD for each bad byte"};
    line_decoder_warn(&decoder->lines, cause, value_bytearray(record), decoder->row);
    return utf8_repair(record, &decoder->lines.batch_arena);
}

Text record_take_line(RecordDecoder *decoder) {
    LineDecoder *lines = &decoder->lines;
    const char *start = lines->at;
    const char *end = decoder->has_returns ? line_end(start) : rawmemchr(start, '\n');
    lines->at = line_after(end);
    return record_as_utf8(decoder, text_between(start, end));
}

bool record_skip_line(RecordDecoder *decoder, Text line, const char *problem) {
    if (text_trim(line).length)
        line_decoder_warn(&decoder->lines, (Cause){NO_SPAN, "a line", problem, "was skipped"},
                          value_chararray(line), decoder->row);
    return false;
}

static Value field_value(const RecordDecoder *decoder, size_t index) {
    return index < decoder->format->field_count && decoder->fields[index].bytes
               ? value_bytearray(decoder->fields[index])
               : value_null();
}

static void fill_tuple(RecordDecoder *decoder) {
    size_t width = decoder->format->field_count;
    Value *fields = values_alloc(&decoder->lines.batch_arena, width);
    for (size_t i = 0; i < width; i++)
        fields[i] = field_value(decoder, i);
    decoder->lines.store.columns[0][decoder->row] = value_tuple(fields, width);
}

static void fill_columns(RecordDecoder *decoder) {
    LineDecoder *lines = &decoder->lines;
    for (size_t i = 0; i < lines->store.used_count; i++) {
        size_t column = lines->store.used[i];
        const Field *field = &lines->loader->schema->fields[column];
        Value value = field_value(decoder, column);
        if (field->type != TYPE_BYTEARRAY)
            value = line_decoder_cast(lines, value, field, column, decoder->row);
        if (value.type == TYPE_DATETIME)
            value.zone = ZONE_UTC; /* As Piggybank gives it. */
        lines->store.columns[column][decoder->row] = value;
    }
}

static ReadResult next_batch(Decoder *base, const Batch **batch) {
    RecordDecoder *decoder = (RecordDecoder *)base;
    LineDecoder *lines = &decoder->lines;
    ReadResult result = line_decoder_begin_batch(lines);
    if (result != READ_OK)
        return result;
    decoder->row = 0;
    while (decoder->row < BATCH_ROWS && lines->at < text_end(lines->block.bytes) &&
           !context_failed(lines->context)) {
        lines->row_starts[decoder->row] = lines->at;
        if (!decoder->format->read(decoder))
            continue;
        (lines->loader->schema ? fill_columns : fill_tuple)(decoder);
        decoder->row++;
    }
    result = line_decoder_end_batch(lines, decoder->row, batch);
    return result == READ_OK && decoder->row == 0 ? READ_END : result;
}

static void start_block(Decoder *base, const Block *block) {
    RecordDecoder *decoder = (RecordDecoder *)base;
    line_decoder_start(base, block);
    decoder->is_block_ascii = bytes_are_ascii(block->bytes.bytes, block->bytes.length);
    decoder->has_returns = memchr(block->bytes.bytes, '\r', block->bytes.length) != NULL;
}

void record_decoder_init(RecordDecoder *decoder, const Loader *loader, const ScanRequest *request,
                         Context *context) {
    line_decoder_init(&decoder->lines, loader, request->usage, context);
    decoder->lines.decoder = (Decoder){start_block, next_batch, line_decoder_free};
    decoder->format = (const RecordLoader *)loader;
    decoder->fields = ARENA_ARRAY(&decoder->lines.lasting, Text, decoder->format->field_count);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    RecordDecoder *decoder = NEW(RecordDecoder);
    record_decoder_init(decoder, loader, request, context);
    return &decoder->lines.decoder;
}

void record_loader_init(RecordLoader *format, const StorageSpec *spec, const Schema *schema,
                        Arena *arena) {
    if (!schema && spec->schema)
        schema = schema_new(spec->schema->count, arena);
    format->loader = (Loader){.spec = *spec,
                              .schema = schema,
                              .open = lines_open,
                              .new_decoder = new_decoder,
                              .size = file_blocks_size};
}
