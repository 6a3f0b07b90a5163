#include "io/format/delimited/delimited_fields.h"

#include "base/bytes.h"
#include "io/format/formula_guard.h"

static inline uint32_t odd_bit(size_t index) {
    return 1U << size_min(index, 31);
}

static inline uint32_t delimiter_length(const FieldRules *rules) {
    return (uint32_t)size_max(rules->long_delimiter.length, 1);
}

/* `ends` is the list of field ends. */
static inline Text raw_field(const char *bytes, const uint32_t *ends, const Row *row, size_t index,
                             uint32_t gap) {
    const uint32_t *end = ends + row->first_field + index;
    uint32_t start = index ? end[-1] + gap : row->start;
    return (Text){bytes + start, *end - start};
}

static Text raw_field_of(const Splitter *splitter, const Row *row, size_t index) {
    return raw_field(splitter->text.bytes, marks_of(&splitter->marks.field_ends), row, index,
                     delimiter_length(splitter->rules));
}

Text splitter_row_text(const Splitter *splitter, const Row *row) {
    uint32_t end = marks_of(&splitter->marks.field_ends)[row->first_field + row->field_count - 1];
    return (Text){splitter->text.bytes + row->start, end - row->start};
}

static Text without_spaces(Text text) {
    while (text_starts_with(text, " "))
        text = text_from(text, 1);
    while (text_ends_with(text, " "))
        text.length--;
    return text;
}

/* Of a field that starts with a quote, and has no spaces around it. */
static QuoteFlaw flaw_of(Text field) {
    for (size_t at = 1; at < field.length; at++) {
        if (field.bytes[at] != '"')
            continue;
        if (++at == field.length)
            return FLAW_NONE;
        if (field.bytes[at] != '"')
            return FLAW_TEXT_AFTER;
    }
    return FLAW_UNCLOSED;
}

/* Where a row ends in CR or CRLF, so do the lines inside its fields, and they get LF back. */
static Text unquote(const Splitter *splitter, const Row *row, Text raw, Text field) {
    const char *ending = text_end(splitter_row_text(splitter, row)), *end = text_end(field);
    const size_t ending_length = (size_t)(line_after(ending) - ending);
    char *start = arena_alloc(splitter->arena, raw.length), *out = start;
    if (!splitter->rules->trims)
        out = mempcpy(out, raw.bytes, (size_t)(field.bytes - raw.bytes));
    for (const char *at = field.bytes + 1; at < end; at++) {
        bool is_ending = *at == '\r' && bytes_equal(at, ending, ending_length);
        at += is_ending ? ending_length - 1 : *at == '"';
        if (at < end)
            *out++ = (char)(is_ending ? '\n' : *at);
    }
    if (!splitter->rules->trims)
        out = mempcpy(out, end, (size_t)(text_end(raw) - end));
    return text_between(start, out);
}

Value splitter_field(const Splitter *splitter, const Row *row, size_t index) {
    const FieldRules *rules = splitter->rules;
    if (index >= row->field_count)
        return value_null();
    Text raw = raw_field_of(splitter, row, index), field = without_spaces(raw);
    bool is_quoted = rules->dialect.quoting != QUOTING_NONE && text_starts_with(field, "\"");
    if (is_quoted && !(row->odd_fields & odd_bit(index)))
        field = (Text){field.bytes + 1, field.length - 2};
    else if (is_quoted && flaw_of(field) != FLAW_TEXT_AFTER)
        field = unquote(splitter, row, raw, field);
    else if (!rules->trims)
        field = raw;
    if (!field.length && !(is_quoted ? rules->keeps_quoted_empty : rules->keeps_empty))
        return value_null();
    return value_bytearray(rules->unguards ? formula_unguard(field) : field);
}

/* A copy of what the loops need, which their stores cannot be taken to change. */
typedef struct Cutter {
    const Splitter *splitter;
    const char *bytes;
    const uint32_t *ends;
    uint32_t gap;
    bool keeps_empty, keeps_quoted_empty;
} Cutter;

static inline Cutter cutter_of(const Splitter *splitter) {
    const FieldRules *rules = splitter->rules;
    return (Cutter){splitter,
                    splitter->text.bytes,
                    marks_of(&splitter->marks.field_ends),
                    delimiter_length(rules),
                    rules->keeps_empty,
                    rules->keeps_quoted_empty};
}

typedef enum Care { CARE_NONE, CARE_FOR_QUOTES, CARE_FULL } Care;

/* With enough care it is splitter_field, with no branch that an ordinary field takes. */
__attribute__((always_inline)) static inline void cut(const Cutter *cutter, const Row *row,
                                                      size_t index, Care care, Value *out) {
    if (__builtin_expect(index >= row->field_count, false)) {
        value_store(out, TYPE_NULL, 0, 0);
        return;
    }
    Text field = raw_field(cutter->bytes, cutter->ends, row, index, cutter->gap);
    size_t keeps = cutter->keeps_empty;
    if (care != CARE_NONE) {
        size_t quotes = field.bytes[0] == '"';
        unsigned char first = (unsigned char)field.bytes[quotes],
                      last = (unsigned char)field.bytes[field.length - (field.length > 0)];
        if (care == CARE_FULL && __builtin_expect((row->odd_fields & odd_bit(index)) ||
                                                      first == '\'' || first == ' ' || last == ' ',
                                                  false)) {
            *out = splitter_field(cutter->splitter, row, index);
            return;
        }
        field = (Text){field.bytes + quotes, field.length - 2 * quotes};
        keeps |= quotes & cutter->keeps_quoted_empty;
    }
    uint64_t mask = -(uint64_t)((field.length | keeps) != 0);
    value_store(out, (Type)(TYPE_BYTEARRAY & mask), (uintptr_t)field.bytes & mask,
                (uint32_t)field.length);
}

__attribute__((always_inline)) static inline void fill_column(const Splitter *splitter,
                                                              size_t index, Care care, Value *out) {
    const Cutter cutter = cutter_of(splitter);
    const Row *row = splitter->rows, *end = row + splitter->row_count;
    if (index == 0)
        while (row < end)
            cut(&cutter, row++, 0, care, out++);
    else
        while (row < end)
            cut(&cutter, row++, index, care, out++);
}

void splitter_fill_column(const Splitter *splitter, size_t index, Value *out) {
    if (splitter->rules->dialect.quoting == QUOTING_NONE)
        fill_column(splitter, index, CARE_NONE, out);
    else
        fill_column(splitter, index, CARE_FULL, out);
}

void splitter_fill_column_roughly(const Splitter *splitter, size_t index, Value *out) {
    fill_column(splitter, index, CARE_FOR_QUOTES, out);
}

void splitter_fill_row(const Splitter *splitter, const Row *row, size_t count, Value *out) {
    const Cutter cutter = cutter_of(splitter);
    const Row copy = *row;
    size_t i = 0;
    if (splitter->rules->dialect.quoting == QUOTING_NONE)
        for (; i < count; i++)
            cut(&cutter, &copy, i, CARE_NONE, &out[i]);
    for (; i < count; i++)
        cut(&cutter, row, i, CARE_FULL, &out[i]);
}

static void note_oddities(Splitter *splitter) {
    const uint32_t *oddities = marks_of(&splitter->marks.oddities);
    const uint32_t *ends = marks_of(&splitter->marks.field_ends);
    Row *row = splitter->rows, *last = row + splitter->row_count - 1;
    size_t field = row->first_field, checked_field = SIZE_MAX, flawed_row = SIZE_MAX;
    for (; splitter->next_oddity < marks_count(&splitter->marks.oddities);
         splitter->next_oddity++) {
        uint32_t offset = oddities[splitter->next_oddity];
        if (offset >= splitter->next_start)
            break;
        while (row < last && row[1].start <= offset)
            row++;
        for (field = size_max(field, row->first_field); ends[field] < offset;)
            field++;
        size_t index = field - row->first_field, number = (size_t)(row - splitter->rows);
        row->odd_fields |= odd_bit(index);
        if (splitter->text.bytes[offset] == '"' || field == checked_field || number == flawed_row)
            continue;
        checked_field = field;
        Text text = without_spaces(raw_field_of(splitter, row, index));
        FlawedField flawed = {flaw_of(text), number, text};
        if (flawed.flaw != FLAW_NONE) {
            ARENA_APPEND(splitter->arena, splitter->flaws, splitter->flaw_count, flawed);
            flawed_row = number;
        }
    }
}

static bool take_rows(Splitter *splitter, size_t most) {
    const Marks *marks = &splitter->marks;
    const size_t done = splitter->next_record;
    const size_t count = size_min(marks_count(&marks->record_ends) - done, most);
    splitter->row_count = count;
    splitter->flaws = NULL;
    splitter->flaw_count = 0;
    if (count == 0)
        return false;
    const uint32_t *ends = marks_of(&marks->field_ends),
                   *lasts = marks_of(&marks->record_ends) + done;
    const char *bytes = splitter->text.bytes;
    uint32_t start = splitter->next_start, first = done ? lasts[-1] + 1 : 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t next = lasts[i] + 1, end = ends[next - 1];
        splitter->rows[i] = (Row){start, first, next - first};
        start = end + 1 + (memcmp(bytes + end, "\r\n", 2) == 0);
        first = next;
    }
    splitter->next_start = (uint32_t)size_min(start, splitter->text.length);
    splitter->next_record += count;
    note_oddities(splitter);
    return true;
}

bool splitter_next_rows(Splitter *splitter) {
    return take_rows(splitter, BATCH_ROWS);
}

static void fail_at_row(LineDecoder *lines, size_t row, const char *problem) {
    error_set(&lines->context->err, ERROR_DATA, lines->loader->spec.location_span, "%s in \"%s\"",
              problem, lines->block.name);
    context_blame_row(lines->context, &lines->store.batch, row);
}

/* A stray quote that reaches over a line break has swallowed rows, so the run cannot go on. */
static void report_flaw(const FlawedField *field, LineDecoder *lines) {
    Cause cause = {NO_SPAN, "a quoted field", "has text after its closing quote",
                   "kept its quotes"};
    if (field->flaw == FLAW_UNCLOSED)
        cause = (Cause){NO_SPAN, "a quoted field", "is not closed on its line",
                        "ended there under NO_MULTILINE"};
    if (line_end(field->text.bytes) < text_end(field->text))
        fail_at_row(lines, field->row, "a quote is left open, and runs on into other rows");
    else
        line_decoder_warn(lines, cause, value_bytearray(field->text), field->row);
}

void splitter_next_batch(Splitter *splitter, LineDecoder *lines) {
    const char *bytes = splitter->text.bytes;
    if (!take_rows(splitter, lines->store.capacity)) {
        lines->row_starts[0] = lines->at;
        fail_at_row(lines, 0, "a quote is never closed");
    }
    for (size_t i = 0, count = splitter->row_count; i < count; i++)
        lines->row_starts[i] = bytes + splitter->rows[i].start;
    lines->at = bytes + splitter->next_start;
    for (size_t i = 0; i < splitter->flaw_count && !context_failed(lines->context); i++)
        report_flaw(&splitter->flaws[i], lines);
}

static bool is_escaped(Text text, size_t offset, char escape) {
    size_t start = offset;
    while (escape && start && text.bytes[start - 1] == escape)
        start--;
    return (offset - start) % 2;
}

/* The scanner looks only for a delimiter's first byte, and not at what is before it. */
static void drop_false_marks(Text text, Text delimiter, char escape, Marks *marks) {
    uint32_t *ends = marks_of(&marks->field_ends), *last = marks_of(&marks->record_ends);
    size_t kept = 0, delimiter_end = 0;
    for (size_t i = 0; i < marks_count(&marks->field_ends); i++) {
        Text rest = text_from(text, ends[i]);
        if (rest.bytes[0] != delimiter.bytes[0])
            *last++ = (uint32_t)kept;
        else if (ends[i] >= delimiter_end && rest.length >= delimiter.length &&
                 bytes_equal(rest.bytes, delimiter.bytes, delimiter.length) &&
                 !is_escaped(text, ends[i], escape))
            delimiter_end = ends[i] + delimiter.length;
        else
            continue;
        ends[kept++] = ends[i];
    }
}

void splitter_rewind(Splitter *splitter) {
    splitter->next_record = splitter->next_oddity = splitter->next_start = 0;
}

void splitter_start(Splitter *splitter, const FieldRules *rules, Text text, Arena *arena) {
    splitter->rules = rules;
    splitter->text = text;
    splitter->arena = arena;
    splitter_rewind(splitter);
    scanner_split(text, rules->dialect, &splitter->marks);
    splitter->has_escapes = rules->escape && memchr(text.bytes, rules->escape, text.length);
    if (rules->long_delimiter.length)
        drop_false_marks(text, rules->long_delimiter, rules->escape, &splitter->marks);
    else if (splitter->has_escapes)
        drop_false_marks(text, (Text){&rules->dialect.delimiter, 1}, rules->escape,
                         &splitter->marks);
}

void splitter_free(Splitter *splitter) {
    marks_free(&splitter->marks);
}
