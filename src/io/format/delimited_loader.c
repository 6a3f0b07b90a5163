#include "io/format/delimited.h"

#include "base/file.h"
#include "io/transport/location.h"

enum { SAMPLE_LINES = 100 };

typedef struct DelimitedDecoder {
    LineDecoder lines;
    const DelimitedLoader *format;
    size_t tuple_width_max; /* With no schema, the fields after these are not used. */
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
    Text bytes = block->bytes;
    char delimiter = format->rules.dialect.delimiter;
    if (!schema || schema->count < tag_count + 2 || delimiter == '\n' ||
        type_is_nested(schema->fields[tag_count].type))
        return;
    size_t width = schema->count - tag_count;
    FieldCounts given = sample_field_counts(bytes, delimiter);
    for (size_t i = 0; given.first == 1 && given.most < width && i < COUNT_OF(separators); i++) {
        if (sample_field_counts(bytes, separators[i][0][0]).least >= width) {
            error_set(err, ERROR_DATA, spec->location_span,
                      "the fields of \"%s\" are separated by '%s', not by this LOAD's delimiter",
                      block->name, separators[i][1]);
            error_hint(err, "load it USING %s('%s')", format->name, separators[i][1]);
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
    line_decoder_start(base, block);
    if (block->offset <= strlen(BYTE_ORDER_MARK) || block->index == 0)
        check_separator(format, block, &decoder->lines.context->err);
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
    const Usage *tuple = usage_of_position(request->usage, 0);
    if (tuple)
        decoder->tuple_width_max = tuple->is_whole ? SIZE_MAX : tuple->position_count;
    return &decoder->lines.decoder;
}

static const DelimitedLoader *format_of(const Framing *framing) {
    return (const void *)((const char *)framing - offsetof(DelimitedLoader, framing));
}

static size_t frame_records(const Framing *framing, Text bytes, const char **damage) {
    return scanner_whole_records(bytes, format_of(framing)->rules.dialect);
}

static const Framing *skip_header(const Framing *framing, FileHead *head, Context *context) {
    const DelimitedLoader *format = format_of(framing);
    if (lines_skip_header(head, format->rules.dialect, context))
        return framing;
    error_locate(&context->err, format->loader.spec.location_span);
    return NULL;
}

void delimited_loader_skip_header(DelimitedLoader *format) {
    format->framing.fit = skip_header;
}

static BlockSource *open_blocks(const Loader *loader, const ScanRequest *request,
                                Context *context) {
    const DelimitedLoader *format = (const DelimitedLoader *)loader;
    return file_blocks_open_location(&loader->spec, &format->framing, &context->err);
}

DelimitedLoader *delimited_loader_new(const StorageSpec *spec, const Schema *schema, Arena *arena) {
    DelimitedLoader *format = ARENA_NEW(arena, DelimitedLoader);
    format->loader = (Loader){.spec = *spec,
                              .schema = schema,
                              .open = open_blocks,
                              .new_decoder = new_decoder,
                              .size = file_blocks_size};
    format->framing = (Framing){frame_records, .ending = "\n", .preamble = BYTE_ORDER_MARK};
    format->rules.dialect.delimiter = '\n';
    return format;
}

const Schema *delimited_untyped_schema(const Schema *declared, Arena *arena) {
    Schema *schema = declared ? schema_new(declared->count, arena) : NULL;
    for (size_t i = 0; schema && i < schema->count; i++)
        schema->fields[i].name = declared->fields[i].name;
    return schema;
}
