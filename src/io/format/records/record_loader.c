#include "io/format/records/record_loader.h"

#include "base/lanes.h"
#include "base/utf8.h"

Text record_as_utf8(RecordDecoder *decoder, Text record) {
    if (utf8_is_valid(record))
        return record;
    Arena *arena = &decoder->lines.batch_arena;
    Cause cause = cause_not_utf8(NO_SPAN, "a record");
    line_decoder_warn(&decoder->lines, cause, value_bytearray(record), decoder->row);
    record = utf8_repair(record, arena);
    char *padded = arena_zeroed(arena, record.length + BLOCK_PADDING);
    return (Text){memcpy(padded, record.bytes, record.length), record.length};
}

Text record_take_line(RecordDecoder *decoder) {
    const char *start = decoder->lines.at, *at = start;
    Lanes lanes, seen = {0};
    uint32_t breaks;
    for (; lanes = lanes_load(at), !(breaks = lanes_bits((lanes == '\n') | (lanes == '\r')));
         at += sizeof(Lanes))
        seen |= lanes;
    Text line = text_between(start, at + __builtin_ctz(breaks));
    decoder->lines.at = line_after(text_end(line));
    decoder->is_ascii = !(lanes_bits(seen) | (lanes_bits(lanes) & (breaks ^ (breaks - 1))));
    return decoder->is_ascii ? line : record_as_utf8(decoder, line);
}

bool record_skip_line(RecordDecoder *decoder, Text line, const char *problem) {
    if (text_trim(line).length)
        line_decoder_warn(&decoder->lines, (Cause){NO_SPAN, "a line", problem, "was skipped"},
                          value_chararray(line), decoder->row);
    return false;
}

static inline Value field_value(const RecordDecoder *decoder, size_t index) {
    Text field = decoder->fields[index];
    return field.bytes ? value_bytearray(field) : value_null();
}

static void fill_tuple(RecordDecoder *decoder) {
    size_t width = decoder->format->field_count;
    Value *fields = values_alloc(&decoder->lines.batch_arena, width);
    for (size_t i = 0; i < width; i++)
        fields[i] = field_value(decoder, i);
    decoder->lines.store.columns[0][decoder->row] = value_tuple(fields, width);
}

static void fill_columns(RecordDecoder *decoder) {
    const BatchStore *store = &decoder->lines.store;
    for (size_t i = 0, row = decoder->row; i < store->used_count; i++)
        store->columns[store->used[i]][row] = field_value(decoder, store->used[i]);
}

static void cast_columns(LineDecoder *lines, size_t row_count) {
    for (size_t i = 0; i < lines->store.used_count; i++) {
        size_t column = lines->store.used[i];
        bool is_datetime = lines->loader->schema->fields[column].type == TYPE_DATETIME;
        line_decoder_cast_column(lines, column, row_count);
        Value *values = lines->store.columns[column];
        for (size_t row = 0; is_datetime && row < row_count; row++)
            values[row].zone = ZONE_UTC; /* As Piggybank gives it. */
    }
}

static ReadResult next_batch(Decoder *base, const Batch **batch) {
    RecordDecoder *decoder = (RecordDecoder *)base;
    LineDecoder *lines = &decoder->lines;
    ReadResult result = line_decoder_begin_batch(lines);
    if (result != READ_OK)
        return result;
    decoder->row = 0;
    while (decoder->row < lines->store.capacity && lines->at < text_end(lines->block.bytes) &&
           !context_failed(lines->context)) {
        lines->row_starts[decoder->row] = lines->at;
        if (!decoder->format->read(decoder))
            continue;
        (lines->loader->schema ? fill_columns : fill_tuple)(decoder);
        decoder->row++;
    }
    if (lines->loader->schema)
        cast_columns(lines, decoder->row);
    result = line_decoder_end_batch(lines, decoder->row, batch);
    return result == READ_OK && decoder->row == 0 ? READ_END : result;
}

void record_decoder_init(RecordDecoder *decoder, const Loader *loader, const ScanRequest *request,
                         Context *context) {
    line_decoder_init(&decoder->lines, loader, request->usage, context);
    decoder->lines.decoder = (Decoder){line_decoder_start, next_batch, line_decoder_free};
    decoder->format = (const RecordLoader *)loader;
    size_t width = size_max(decoder->format->field_count, decoder->lines.store.batch.width);
    decoder->fields = ARENA_ARRAY(&decoder->lines.lasting, Text, width);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    RecordDecoder *decoder = NEW(RecordDecoder);
    record_decoder_init(decoder, loader, request, context);
    return &decoder->lines.decoder;
}

static BlockSource *open_files(const Loader *loader, const ScanRequest *request, Context *context) {
    const Framing *framing = &((const RecordLoader *)loader)->framing;
    return file_blocks_open_location(&loader->spec, framing, request, context);
}

void record_loader_init(RecordLoader *format, const StorageSpec *spec, const Schema *schema,
                        Arena *arena) {
    if (!schema && spec->schema)
        schema = schema_new(spec->schema->count, arena);
    format->framing = line_framing;
    format->loader = (Loader){.spec = *spec,
                              .schema = schema,
                              .open = open_files,
                              .new_decoder = new_decoder,
                              .size = file_blocks_size};
}
