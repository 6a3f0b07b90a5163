#include "io/format/delimited/delimited.h"

#include "base/file.h"
#include "io/transport/location.h"

typedef struct DelimitedDecoder {
    LineDecoder lines;
    const DelimitedLoader *format;
    size_t tuple_width_max; /* With no schema, the fields after these are not used. */
    size_t expected_width;
    Splitter splitter;
    const char *tagged_name;
    Value tag;
} DelimitedDecoder;

static Value tag_at(const DelimitedDecoder *decoder, size_t index, const Row *row) {
    bool is_file = index == 0 && decoder->format->tags.file != TAG_NONE;
    return is_file ? decoder->tag : value_long((int64_t)(decoder->lines.block.offset + row->start));
}

static void fill_tuples(DelimitedDecoder *decoder) {
    LineDecoder *lines = &decoder->lines;
    const Splitter *splitter = &decoder->splitter;
    const size_t tag_count = row_tag_count(decoder->format->tags);
    for (size_t i = 0; i < splitter->row_count; i++) {
        const Row *row = &splitter->rows[i];
        size_t width = size_min(tag_count + row->field_count, decoder->tuple_width_max);
        Value *fields = values_alloc(&lines->batch_arena, width);
        size_t tags = size_min(tag_count, width);
        for (size_t j = 0; j < tags; j++)
            fields[j] = tag_at(decoder, j, row);
        splitter_fill_row(splitter, row, width - tags, fields + tags);
        lines->store.columns[0][i] = value_tuple(fields, width);
    }
}

static void fill_columns(DelimitedDecoder *decoder) {
    LineDecoder *lines = &decoder->lines;
    const Splitter *splitter = &decoder->splitter;
    const size_t tag_count = row_tag_count(decoder->format->tags);
    for (size_t i = 0; i < lines->store.used_count; i++) {
        size_t column = lines->store.used[i];
        Value *out = lines->store.columns[column];
        if (column >= tag_count)
            splitter_fill_column(splitter, column - tag_count, out);
        for (size_t row = 0; column < tag_count && row < splitter->row_count; row++)
            out[row] = tag_at(decoder, column, &splitter->rows[row]);
        if (decoder->format->convert)
            decoder->format->convert(lines, splitter, column);
        else
            line_decoder_cast_column(lines, column, splitter->row_count);
    }
}

static ReadResult next_batch(Decoder *base, const Batch **batch) {
    DelimitedDecoder *decoder = (DelimitedDecoder *)base;
    LineDecoder *lines = &decoder->lines;
    ReadResult result = line_decoder_begin_batch(lines);
    if (result != READ_OK)
        return result;
    splitter_next_batch(&decoder->splitter, lines);
    (lines->loader->schema ? fill_columns : fill_tuples)(decoder);
    return line_decoder_end_batch(lines, decoder->splitter.row_count, batch);
}

static Value tag_of(FileTag tag, const char *path, Arena *arena) {
    const char *name = tag == TAG_FILE_PATH ? path_url(path, arena)
                                            : path_name(path_without_query(path, arena), arena);
    return value_bytearray(text_of(name));
}

static void start_block(Decoder *base, const Block *block) {
    DelimitedDecoder *decoder = (DelimitedDecoder *)base;
    const DelimitedLoader *format = decoder->format;
    line_decoder_start(base, block);
    if (block->offset <= strlen(BYTE_ORDER_MARK) && !format->framing.fit)
        delimited_check_separator(format, decoder->expected_width, block->bytes, block->name,
                                  &decoder->lines.context->err);
    if (format->tags.file != TAG_NONE && decoder->tagged_name != block->name) {
        decoder->tag = tag_of(format->tags.file, block->name, &decoder->lines.lasting);
        decoder->tagged_name = block->name;
    }
    splitter_start(&decoder->splitter, &format->rules, block->bytes, &decoder->lines.batch_arena);
}

static void free_decoder(Decoder *decoder) {
    splitter_free(&((DelimitedDecoder *)decoder)->splitter);
    line_decoder_free(decoder);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    DelimitedDecoder *decoder = NEW(DelimitedDecoder);
    line_decoder_init(&decoder->lines, loader, request->usage, context);
    decoder->lines.decoder = (Decoder){start_block, next_batch, free_decoder};
    decoder->format = (const DelimitedLoader *)loader;
    decoder->tuple_width_max = usage_tuple_width(request->usage);
    decoder->expected_width = request->expected_width;
    return &decoder->lines.decoder;
}

static const DelimitedLoader *format_of(const Framing *framing) {
    return CONTAINER_OF(framing, DelimitedLoader, framing);
}

static size_t frame_records(const Framing *framing, Text bytes, const char **damage) {
    return scanner_whole_records(bytes, format_of(framing)->rules.dialect);
}

static size_t find_start(const Framing *framing, Text head, Text bytes) {
    bool spans_lines = format_of(framing)->rules.dialect.quoting == QUOTING_ACROSS_LINES;
    return spans_lines ? 0 : lines_find_start(framing, head, bytes);
}

static const Framing *skip_header(const Framing *framing, FileHead *head, Context *context) {
    const DelimitedLoader *format = format_of(framing);
    Text lines = {head->bytes.bytes, scanner_whole_records(head->bytes, (Dialect){'\n'})};
    bool ok = true;
    for (size_t i = 0; ok && i < format->header_count && head->first_record < head->bytes.length;
         i++) {
        FileHead rest = {head->name, text_from(head->bytes, head->first_record), head->is_whole};
        ok = lines_skip_header(&rest, format->rules.dialect, context);
        head->first_record += rest.first_record;
    }
    if (ok && delimited_check_separator(format, 0, lines, head->name, &context->err))
        return framing;
    error_locate(&context->err, format->loader.spec.location_span);
    return NULL;
}

void delimited_loader_skip_header(DelimitedLoader *format, size_t count) {
    format->header_count = count;
    format->framing.fit = skip_header;
}

static BlockSource *open_blocks(const Loader *loader, const ScanRequest *request,
                                Context *context) {
    const DelimitedLoader *format = (const DelimitedLoader *)loader;
    return file_blocks_open_location(&loader->spec, &format->framing, request, context);
}

DelimitedLoader *delimited_loader_new(const StorageSpec *spec, const Schema *schema, Arena *arena) {
    DelimitedLoader *format = ARENA_NEW(arena, DelimitedLoader);
    format->loader = (Loader){.spec = *spec,
                              .schema = schema,
                              .open = open_blocks,
                              .new_decoder = new_decoder,
                              .size = file_blocks_size};
    format->framing = (Framing){frame_records, .ending = "\n", .preamble = BYTE_ORDER_MARK,
                                .find_start = find_start};
    format->rules.dialect.delimiter = '\n';
    return format;
}

const Schema *delimited_untyped_schema(const Schema *declared, Arena *arena) {
    Schema *schema = declared ? schema_new(declared->count, arena) : NULL;
    for (size_t i = 0; schema && i < schema->count; i++)
        schema->fields[i].name = declared->fields[i].name;
    return schema;
}
