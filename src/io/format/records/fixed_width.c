/* FixedWidthLoader and FixedWidthStorer: each field has a range of columns in a line.
 * Columns count UTF-16 units, as Java does, so that files written by Pig line up. */
#include "base/lanes.h"
#include "base/utf8.h"
#include "data/format.h"
#include "data/number.h"
#include "data/schema_parser.h"
#include "io/format/options.h"
#include "io/format/records/record_formats.h"
#include "io/format/records/record_loader.h"
#include "io/transport/file_storer.h"

enum { OPEN_END = INT32_MAX };

/* From 0, and not including `end`. */
typedef struct Range {
    size_t start, end;
} Range;

typedef struct Ranges {
    Range *at;
    size_t count;
} Ranges;

typedef struct FixedWidthLoader {
    RecordLoader records;
    const Range *ranges;
} FixedWidthLoader;

typedef struct FixedWidthStorer {
    FileStorer file;
    const Range *ranges;
    const char **subjects;
} FixedWidthStorer;

static bool parse_column(Text text, int64_t if_empty, int64_t *column) {
    *column = if_empty;
    text = text_trim(text);
    return (!text.length || number_parse_integer(text, column)) && *column > 0 &&
           *column <= OPEN_END;
}

static bool parse_range(Text text, Range *range) {
    const char *dash = memchr(text.bytes, '-', text.length);
    int64_t first, last;
    if (!parse_column(dash ? text_between(text.bytes, dash) : text, dash ? 1 : 0, &first) ||
        !parse_column(dash ? text_between(dash + 1, text_end(text)) : text, OPEN_END, &last))
        return false;
    *range = (Range){(size_t)first - 1, (size_t)last};
    return first <= last;
}

static bool parse_ranges(const StorageSpec *spec, Arena *arena, Ranges *ranges, Error *err) {
    *ranges = (Ranges){0};
    const char *at = spec->options[0];
    do {
        Text text = text_between(at, strchrnul(at, ','));
        Range range;
        if (!parse_range(text, &range)) {
            error_set(err, ERROR_SCRIPT, spec->function_span, "'%.*s' is not a range of columns",
                      TEXT_ARGS(text_trim(text)));
            return error_hint(err, "columns count from 1, as in '-5, 10-12, 14, 20-'");
        }
        ARENA_APPEND(arena, ranges->at, ranges->count, range);
        at = text_end(text);
    } while (*at && *++at);
    return true;
}

/* As text_trim, with no branch for each blank. The result is zeroed if nothing is left. */
static inline Text trim_padding(Text field) {
    const char *start = NULL, *end = NULL;
    for (size_t at = 0; at < field.length; at += sizeof(Lanes)) {
        Lanes lanes = lanes_load(field.bytes + at);
        uint32_t inside = (1U << size_min(field.length - at, sizeof(Lanes))) - 1;
        uint32_t marks = lanes_bits((lanes > ' ') | lanes) & inside;
        if (marks) {
            start = start ? start : field.bytes + at + __builtin_ctz(marks);
            end = field.bytes + at + (32 - __builtin_clz(marks));
        }
    }
    return start ? text_between(start, end) : (Text){0};
}

static bool read_fields(RecordDecoder *decoder) {
    const FixedWidthLoader *format = (const FixedWidthLoader *)decoder->format;
    Text line = record_take_line(decoder);
    bool is_ascii = decoder->is_ascii;
    const BatchStore *store = &decoder->lines.store;
    for (size_t i = 0; i < store->used_count; i++) {
        Range range = format->ranges[store->used[i]];
        size_t start =
            is_ascii ? size_min(range.start, line.length) : utf16_offset(line, range.start);
        size_t end = is_ascii ? size_min(range.end, line.length) : utf16_offset(line, range.end);
        decoder->fields[store->used[i]] = trim_padding((Text){line.bytes + start, end - start});
    }
    return true;
}

static const Framing *skip_header(const Framing *framing, FileHead *head, Context *context) {
    return lines_skip_header(head, (Dialect){'\n'}, context) ? framing : NULL;
}

static const Schema *loaded_schema(const StorageSpec *spec, size_t range_count, Arena *arena,
                                   Error *err) {
    if (spec->option_count < 3) {
        Schema *numbered = schema_new(range_count, arena);
        for (size_t i = 0; i < range_count; i++)
            numbered->fields[i].name = arena_printf(arena, "f%zu", i);
        return numbered;
    }
    const Schema *schema;
    if (!schema_parse_text(spec->options[2], arena, &schema, err))
        error_locate(err, spec->function_span);
    else if (schema->count > range_count)
        error_set(err, ERROR_SCRIPT, spec->function_span,
                  "the schema has %zu fields, but there are ranges for only %zu", schema->count,
                  range_count);
    else
        return schema;
    return NULL;
}

const Loader *fixed_width_loader_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err) {
    Ranges ranges;
    const Schema *schema;
    if (!options_check_range(spec, 1, 3, "FixedWidthLoader('RANGES', 'SKIP_HEADER', 'SCHEMA')",
                             err) ||
        !parse_ranges(spec, arena, &ranges, err) ||
        !(schema = loaded_schema(spec, ranges.count, arena, err)))
        return NULL;
    FixedWidthLoader *format = ARENA_NEW(arena, FixedWidthLoader);
    format->ranges = ranges.at;
    format->records = (RecordLoader){.field_count = schema->count, .read = read_fields};
    record_loader_init(&format->records, spec, schema, arena);
    if (text_is_word(text_of(option_at(spec, 1, "")), "SKIP_HEADER"))
        format->records.framing.fit = skip_header;
    return &format->records.loader;
}

/* In columns, or SIZE_MAX if it holds a line break. */
static size_t width_of(Text text) {
    size_t width = 0;
    for (; text.length - width >= sizeof(uint64_t); width += sizeof(uint64_t)) {
        uint64_t word = load_u64(text.bytes + width);
        if ((word | (word - 0x2020202020202020U)) &
            0x8080808080808080U) /* Not all printable ASCII. */
            break;
    }
    for (const char *at = text.bytes + width; at < text_end(text); at++) {
        if (*at == '\n' || *at == '\r')
            return SIZE_MAX;
        width += utf16_units_started_by(*at);
    }
    return width;
}

/* Appends the gap before field `index`, and then `text` at the right of its range, if it fits. */
static bool add_aligned(Buffer *out, const Range *ranges, size_t index, Text text, bool is_plain) {
    Range range = ranges[index];
    size_t width = is_plain ? text.length : width_of(text);
    if (width > range.end - range.start)
        return false;
    size_t start = range.end == OPEN_END ? range.start : range.end - width;
    buffer_repeat(out, ' ', start - (index ? ranges[index - 1].end : 0));
    buffer_add_text(out, text);
    return true;
}

/* With as many decimals as fit. The result is too long if the whole part is. */
static Text round_to_fit(double number, Range range, Buffer *scratch) {
    size_t width = range.end - range.start;
    for (int decimals = (int)width - 2;; decimals--) {
        scratch->length = 0;
        buffer_printf(scratch, "%.*f", decimals > 0 ? decimals : 0, number);
        if (scratch->length <= width || decimals <= 0)
            return buffer_text(scratch);
    }
}

static bool add_field(const FixedWidthStorer *storer, const Batch *batch, size_t column, size_t row,
                      Buffer *out, Buffer *scratch, Context *context) {
    Value value = batch->columns[column][row];
    if (value.type == TYPE_DATETIME)
        value.zone = ZONE_UTC;
    scratch->length = 0;
    if (!type_is_text(value.type))
        value_format(scratch, value);
    Text text = type_is_text(value.type) ? value_text(value) : buffer_text(scratch);
    if (add_aligned(out, storer->ranges, column, text, type_is_word(value.type)))
        return true;
    Range range = storer->ranges[column];
    Cause cause = {storer->file.storer.spec.function_span, storer->subjects[column],
                   "has too many digits for its columns", "was rounded"};
    if (type_is_real(value.type) && isfinite(value.real) &&
        add_aligned(out, storer->ranges, column, round_to_fit(value.real, range, scratch), true))
        return context_warn(context, &cause, value, batch, row);
    Buffer quoted = {0};
    value_format_quoted(&quoted, value);
    error_set(&context->err, ERROR_DATA, cause.span, "%s does not fit in columns %zu-%zu: %s",
              cause.subject, range.start + 1, range.end, buffer_string(&quoted));
    buffer_free(&quoted);
    return context_blame_row(context, batch, row);
}

static bool encode(const FileStorer *file, const Batch *batch, Buffer *out, Context *context) {
    Buffer scratch = {0};
    bool ok = true;
    for (size_t row = 0; ok && row < batch->count; row++) {
        for (size_t i = 0; ok && i < batch->width; i++)
            ok = add_field((const FixedWidthStorer *)file, batch, i, row, out, &scratch, context);
        buffer_add_char(out, '\n');
    }
    buffer_free(&scratch);
    return ok;
}

/* A name that is too long is cut. */
static bool add_header(const FileStorer *file, Buffer *out, Context *context) {
    const Schema *schema = file->storer.spec.schema;
    const Range *ranges = ((const FixedWidthStorer *)file)->ranges;
    for (size_t i = 0; i < schema->count; i++) {
        Text name = text_of(schema->fields[i].name ? schema->fields[i].name : "");
        for (size_t width = name.length; !add_aligned(out, ranges, i, name, false);)
            name.length = utf16_offset(name, --width);
    }
    buffer_add_char(out, '\n');
    return true;
}

static bool check_stored_ranges(const StorageSpec *spec, Ranges ranges, Error *err) {
    if (!spec->schema) {
        error_set(err, ERROR_SCRIPT, spec->function_span, "FixedWidthStorer needs a schema");
        return error_hint(err, "name the fields with AS");
    }
    if (spec->schema->count > ranges.count)
        return error_set(err, ERROR_SCRIPT, spec->function_span,
                         "the rows have %zu fields, but there are ranges for only %zu",
                         spec->schema->count, ranges.count);
    for (size_t i = 1; i < ranges.count; i++)
        if (ranges.at[i].start < ranges.at[i - 1].end)
            return error_set(err, ERROR_SCRIPT, spec->function_span,
                             "range %zu starts before range %zu ends", i + 1, i);
    return true;
}

const Storer *fixed_width_storer_new(const StorageSpec *spec, const Environment *env, Arena *arena,
                                     Error *err) {
    Ranges ranges;
    if (!options_check_range(spec, 1, 2, "FixedWidthStorer('RANGES', 'WRITE_HEADER')", err) ||
        !parse_ranges(spec, arena, &ranges, err) || !check_stored_ranges(spec, ranges, err))
        return NULL;
    FixedWidthStorer *storer = ARENA_NEW(arena, FixedWidthStorer);
    file_storer_init(&storer->file, spec);
    storer->file.encode = encode;
    storer->ranges = ranges.at;
    storer->subjects = schema_subjects(spec->schema, spec->schema->count, arena);
    if (text_is_word(text_of(option_at(spec, 1, "")), "WRITE_HEADER"))
        storer->file.add_header = add_header;
    return &storer->file.storer;
}
