/* The decoder of CSV(). It converts the fields itself, as each file has its own spelling. */
#include "io/format/csv/csv_columns.h"
#include "io/format/csv/csv_table.h"

typedef struct CsvDecoder {
    LineDecoder lines;
    const CsvLoader *loader;
    const CsvFile *file;
    Splitter splitter;
} CsvDecoder;

static void fail_at_cell(CsvDecoder *decoder, size_t column, size_t row, Text cell,
                         const char *problem) {
    LineDecoder *lines = &decoder->lines;
    lines->scratch.length = 0;
    utf8_add_quoted(&lines->scratch, cell);
    error_set(&lines->context->err, ERROR_DATA, lines->loader->spec.location_span, "%s %s: %s",
              lines->subjects[column], problem, buffer_string(&lines->scratch));
    context_blame_row(lines->context, &lines->store.batch, row);
}

static void refuse_ambiguous(CsvDecoder *decoder, size_t column, size_t row, Text cell) {
    Error *err = &decoder->lines.context->err;
    if (decoder->lines.loader->schema->fields[column].type == TYPE_DATETIME) {
        fail_at_cell(decoder, column, row, cell,
                     "has a date whose day and month could be either way round");
        error_hint(err, "give CSV the option 'dates=dmy' or 'dates=mdy'");
    } else {
        fail_at_cell(decoder, column, row, cell,
                     "has a number whose mark could stand for decimals or for thousands");
        error_hint(err, "give CSV the option 'decimal=.' or 'decimal=,'");
    }
}

/* A type that the script did not ask for must not cost it a value, or decide what 1,200 means. */
static bool defies_inference(const CsvDecoder *decoder, size_t row, Type type, Type cell_type) {
    bool is_note = decoder->splitter.rows[row].field_count == 1 && decoder->file->width > 1;
    return !is_note && cell_type != TYPE_NULL && cell_type != type &&
           !(type == TYPE_DOUBLE && cell_type == TYPE_LONG);
}

static Value convert_slowly(CsvDecoder *decoder, size_t column, size_t row) {
    LineDecoder *lines = &decoder->lines;
    const Splitter *splitter = &decoder->splitter;
    Text cell = value_text(
        splitter_field(splitter, &splitter->rows[row], decoder->file->columns[column].position));
    Type type = lines->loader->schema->fields[column].type;
    Spelling spelling = decoder->file->columns[column].spelling;
    Cast cast = {&lines->batch_arena, &lines->scratch, lines->context->env->zone};
    Value value = value_null();
    if (!text_trim(cell).length || context_failed(lines->context))
        return value;
    CellReading reading = cell_read(cell, type, spelling, &cast, &value);
    if (type == TYPE_BYTEARRAY)
        return reading == CELL_READ ? value : value_bytearray(cell);
    if (reading == CELL_AMBIGUOUS) {
        refuse_ambiguous(decoder, column, row, cell);
    } else if (decoder->loader->is_inferred && (reading == CELL_UNFIT || type_is_number(type)) &&
               defies_inference(decoder, row, type, cell_type(cell, spelling, &cast))) {
        fail_at_cell(decoder, column, row, cell, cast_problem(type));
        error_hint(&lines->context->err,
                   "the first rows suggested that type; give the right one with AS");
    } else if (reading == CELL_UNFIT) {
        bool is_serial = type == TYPE_DATETIME && type_is_number(cell_type(cell, spelling, &cast));
        Cause cause = {NO_SPAN, lines->subjects[column],
                       is_serial ? "is a number where a date should be" : cast_problem(type)};
        if (is_serial && !spelling.serials)
            cause.outcome =
                "became null (the option 'serials=1900' reads a spreadsheet's day numbers)";
        line_decoder_warn(lines, cause, value_bytearray(cell), row);
    }
    return value;
}

/* Whether Pig's own cast, if it takes the cell, is right for it. To that, 5d is 5 and 45355 a year.
 */
__attribute__((always_inline)) static inline bool is_plain(Text cell, Type type, bool has_point,
                                                           bool is_inferred) {
    if (type == TYPE_DATETIME)
        return cell_starts_with_year(cell);
    if (!cell.length ||
        (is_inferred && (cell.bytes[0] == '0') & (cell.length > 1) && cell.bytes[1] != '.'))
        return false;
    return type_is_integer(type) ||
           (type_is_real(type) && has_point && is_digit(text_end(cell)[-1]));
}

__attribute__((always_inline)) static inline void convert_as(CsvDecoder *decoder, size_t column,
                                                             Type type) {
    const Spelling spelling = decoder->file->columns[column].spelling;
    const bool has_point =
        spelling.decimal_mark ? spelling.decimal_mark == '.' : spelling.leans_to_point;
    const bool is_inferred = decoder->loader->is_inferred;
    const Zone zone = decoder->lines.context->env->zone;
    Value *values = decoder->lines.store.columns[column];
    for (size_t row = 0, count = decoder->splitter.row_count; row < count; row++) {
        Text cell = value_text(values[row]);
        if (!(is_plain(cell, type, has_point, is_inferred) &&
              cast_quickly(&values[row], type, zone, &values[row])))
            values[row] = cell.length ? convert_slowly(decoder, column, row) : value_null();
    }
}

static void fill_column(CsvDecoder *decoder, size_t column) {
    const CsvColumn *source = &decoder->file->columns[column];
    Type type = decoder->lines.loader->schema->fields[column].type;
    Value *out = decoder->lines.store.columns[column];
    if (type >= TYPE_BYTEARRAY && !source->is_respelled) {
        splitter_fill_column(&decoder->splitter, source->position, out);
        line_decoder_cast_column(&decoder->lines, column, decoder->splitter.row_count);
        return;
    }
    splitter_fill_column_roughly(&decoder->splitter, source->position, out);
    if (type == TYPE_INT)
        convert_as(decoder, column, TYPE_INT);
    else if (type == TYPE_LONG)
        convert_as(decoder, column, TYPE_LONG);
    else if (type == TYPE_DOUBLE)
        convert_as(decoder, column, TYPE_DOUBLE);
    else
        convert_as(decoder, column, type);
}

static void check_width(CsvDecoder *decoder, size_t index) {
    const Splitter *splitter = &decoder->splitter;
    const Row *row = &splitter->rows[index];
    size_t width = decoder->file->width, extra = width;
    while (extra < row->field_count && !splitter_field(splitter, row, extra).length)
        extra++;
    Cause cause = {NO_SPAN, "a line", "has too few fields", "got nulls for the rest"};
    if (row->field_count > width)
        cause = (Cause){NO_SPAN, "a line", "has too many fields", "lost the rest"};
    if (extra != row->field_count)
        line_decoder_warn(&decoder->lines, cause, value_bytearray(splitter_row_text(splitter, row)),
                          index);
}

static void drop_empty_rows(CsvDecoder *decoder) {
    Splitter *splitter = &decoder->splitter;
    const char **starts = decoder->lines.row_starts;
    const char delimiter = splitter->rules->dialect.delimiter;
    const size_t width = decoder->file->width, count = splitter->row_count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        char first = starts[i][starts[i][0] == '"'];
        bool may_be_empty = ((unsigned char)first <= '"') | (first == delimiter);
        if (may_be_empty && csv_row_is_empty(splitter, &splitter->rows[i]))
            continue;
        if (kept != i) {
            splitter->rows[kept] = splitter->rows[i];
            starts[kept] = starts[i];
        }
        if (splitter->rows[kept].field_count != width)
            check_width(decoder, kept);
        kept++;
    }
    splitter->row_count = kept;
}

static ReadResult next_batch(Decoder *base, const Batch **batch) {
    CsvDecoder *decoder = (CsvDecoder *)base;
    LineDecoder *lines = &decoder->lines;
    Splitter *splitter = &decoder->splitter;
    do {
        ReadResult result = line_decoder_begin_batch(lines);
        if (result != READ_OK)
            return result;
        splitter_next_batch(splitter, lines);
        drop_empty_rows(decoder);
    } while (!splitter->row_count);
    for (size_t i = 0; i < lines->store.used_count; i++)
        fill_column(decoder, lines->store.used[i]);
    return line_decoder_end_batch(lines, splitter->row_count, batch);
}

static void settle_totals(CsvDecoder *decoder) {
    LineDecoder *lines = &decoder->lines;
    Text *bytes = &lines->block.bytes;
    size_t start = csv_totals_start(*bytes, decoder->file->rules.dialect);
    if (start < bytes->length && decoder->file->totals == TOTALS_REFUSE) {
        Error *err = &lines->context->err;
        lines->row_starts[0] = bytes->bytes + start;
        error_set(err, ERROR_DATA, lines->loader->spec.location_span,
                  "the last row of \"%s\" looks like a row of totals", lines->block.name);
        context_blame_row(lines->context, &lines->store.batch, 0);
        error_hint(err, "give CSV the option 'totals=skip', or 'totals=keep' if it is data");
    }
    bytes->length = start;
}

static void start_block(Decoder *base, const Block *block) {
    CsvDecoder *decoder = (CsvDecoder *)base;
    LineDecoder *lines = &decoder->lines;
    line_decoder_start(base, block);
    if (!block->bytes.length)
        return;
    decoder->file = (const CsvFile *)block->framing;
    if (decoder->file->totals != TOTALS_KEEP)
        settle_totals(decoder);
    splitter_start(&decoder->splitter, &decoder->file->rules, lines->block.bytes,
                   &lines->batch_arena);
}

static void free_decoder(Decoder *decoder) {
    splitter_free(&((CsvDecoder *)decoder)->splitter);
    line_decoder_free(decoder);
}

static Decoder *new_decoder(const Loader *loader, const ScanRequest *request, Context *context) {
    CsvDecoder *decoder = NEW(CsvDecoder);
    line_decoder_init(&decoder->lines, loader, request->usage, context);
    decoder->lines.decoder = (Decoder){start_block, next_batch, free_decoder};
    decoder->lines.encoding_advice =
        "got U+FFFD for each bad byte (the option 'encoding=windows-1252' may suit the file)";
    decoder->loader = (const CsvLoader *)loader;
    return &decoder->lines.decoder;
}

static BlockSource *open_blocks(const Loader *base, const ScanRequest *request, Context *context) {
    const CsvLoader *loader = (const CsvLoader *)base;
    for (size_t i = 0; i < loader->near_miss_count; i++) {
        const NearMiss *miss = &loader->near_misses[i];

        for (size_t j = 0; j < miss->count; j++)
            if (!context_warn(context, &miss->cause, miss->offender, NULL, 0))
                return NULL;
    }
    return file_blocks_open_location(&base->spec, &loader->framing, request, context);
}

const Loader *csv_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                             Error *err) {
    CsvLoader *loader = ARENA_NEW(arena, CsvLoader);
    loader->loader = (Loader){.spec = *spec,
                              .schema = spec->schema,
                              .open = open_blocks,
                              .new_decoder = new_decoder,
                              .size = file_blocks_size};
    if (!csv_options_parse(spec, false, arena, &loader->options, err))
        return NULL;
    csv_columns_init(loader);
    if (!spec->schema && spec->feed) {
        error_set(err, ERROR_SCRIPT, spec->function_span,
                  "CSV cannot look ahead for the columns that a command will print");
        error_hint(err, "name them with AS");
        return NULL;
    }
    if (!spec->schema && spec->is_only_checked)
        loader->loader.unchecked = "the columns in the input's header";
    else if (!spec->schema && !csv_columns_infer(loader, env, arena, err))
        return NULL;
    return &loader->loader;
}
