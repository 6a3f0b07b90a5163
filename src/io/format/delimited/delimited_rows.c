#include "io/format/delimited/delimited.h"

#include "base/lanes.h"
#include "data/format.h"
#include "data/iso8601.h"
#include "data/number.h"
#include "io/format/formula_guard.h"

#include <limits.h>

#define INLINE __attribute__((always_inline)) static inline

/* The buffer's own length is brought up to date only around the less common paths. */
typedef struct Pen {
    Buffer *out;
    char *at, *limit;
} Pen;

typedef struct Protector {
    const Protection *protection;
    char delimiter;
    bool doubts_all; /* The quick tests do not hold for this delimiter, or for these separators. */
    bool doubtful_starts[UCHAR_MAX + 1];
    Buffer formatted;
} Protector;

INLINE Buffer *pen_lift(const Pen *pen) {
    buffer_end_at(pen->out, pen->at);
    return pen->out;
}

INLINE void pen_lower(Pen *pen, size_t room) {
    pen->at = buffer_reserve(pen->out, room);
    pen->limit = pen->out->bytes + pen->out->capacity;
}

INLINE void pen_reserve(Pen *pen, size_t room) {
    if (__builtin_expect((size_t)(pen->limit - pen->at) <= room, false)) {
        pen_lift(pen);
        pen_lower(pen, room);
    }
}

INLINE void put_piece(Pen *pen, Text piece) {
    pen_reserve(pen, piece.length);
    if (piece.length == 1)
        *pen->at = piece.bytes[0];
    else
        bytes_copy(pen->at, piece.bytes, piece.length);
    pen->at += piece.length;
}

static bool needs_quotes(const Protector *protector, Text text) {
    const Protection *protection = protector->protection;
    for (const char *at = text.bytes; at < text_end(text); at++)
        if (*at == protector->delimiter || *at == '"' || *at == '\n' || *at == '\r' ||
            (protection->separators && *at && strchr(protection->separators, *at)))
            return true;
    return protection->quotes_blanks &&
           (!text.length || text.bytes[0] == ' ' || text_ends_with(text, " "));
}

static void add_protected(Buffer *out, Protector *protector, Value value) {
    const Protection *protection = protector->protection;
    Text text = value_text(value);
    if (!type_is_text(value.type)) {
        protector->formatted.length = 0;
        value_format(&protector->formatted, value);
        text = buffer_text(&protector->formatted);
    }
    bool is_guarded = protection->guards_formulas && text.length &&
                      protector->doubtful_starts[(unsigned char)text.bytes[0]] &&
                      formula_needs_guard(text);
    bool is_quoted = needs_quotes(protector, text) || (is_guarded && protector->delimiter == '\'');
    char *at = buffer_reserve(out, 2 * text.length + strlen("\"'\""));
    if (is_quoted)
        *at++ = '"';
    if (is_guarded)
        *at++ = '\'';
    for (const char *in = text.bytes; in < text_end(text); in++) {
        if (*in == '"') {
            at = stpcpy(at, "\"\"");
        } else if (protection->line_break &&
                   (*in == '\n' || text_starts_with(text_between(in, text_end(text)), "\r\n"))) {
            in += *in == '\r';
            at = stpcpy(at, protection->line_break);
        } else {
            *at++ = *in;
        }
    }
    if (is_quoted)
        *at++ = '"';
    buffer_end_at(out, at);
}

INLINE Lanes special_lanes(Lanes lanes, char delimiter) {
    return (lanes == '"') | (lanes == '\n') | (lanes == '\r') | (lanes == (signed char)delimiter);
}

/* Copies `text`, and says whether that is all it needs. */
INLINE bool copy_plain(char *out, Text text, const Protector *protector) {
    const char *in = text.bytes, delimiter = protector->delimiter;
    if (!text.length ||
        (protector->doubtful_starts[(unsigned char)in[0]] | (in[text.length - 1] == ' ')))
        return false;
    if (text.length <= sizeof(Lanes))
        return !lanes_bits(special_lanes(lanes_copy_short(out, in, text.length, in[0]), delimiter));
    size_t last = text.length - sizeof(Lanes);
    Lanes marks = special_lanes(lanes_copy(out + last, in + last), delimiter);
    for (size_t at = 0; at < last; at += sizeof(Lanes))
        marks |= special_lanes(lanes_copy(out + at, in + at), delimiter);
    return !lanes_bits(marks);
}

/* False leaves the value to a slower path. */
INLINE bool put_quickly(Pen *pen, const Value *value, const Protector *protector) {
    if (protector && protector->doubts_all)
        return value->type == TYPE_NULL;
    if (type_is_text(value->type)) {
        Text text = value_text(*value);
        pen_reserve(pen, text.length);
        if (!protector)
            bytes_copy(pen->at, text.bytes, text.length);
        else if (!copy_plain(pen->at, text, protector))
            return false;
        pen->at += text.length;
        return true;
    }
    pen_reserve(pen, NUMBER_ROOM);
    if (type_is_integer(value->type)) {
        pen->at = number_put_integer(pen->at, value->integer);
    } else if (value->type == TYPE_DOUBLE && value->real != -INFINITY) { /* That needs a guard. */
        pen->at = number_put_double(pen->at, value->real);
    } else if (value->type == TYPE_DATETIME) {
        iso8601_add(pen_lift(pen), *value);
        pen_lower(pen, 0);
    } else {
        return value->type == TYPE_NULL;
    }
    return true;
}

INLINE void put_field(Pen *pen, const Value *value, Protector *protector) {
    if (put_quickly(pen, value, protector))
        return;
    if (protector)
        add_protected(pen_lift(pen), protector, *value);
    else
        value_format(pen_lift(pen), *value);
    pen_lower(pen, 0);
}

INLINE size_t add_rows(Buffer *out, RowLayout layout, bool holds_tuples, const Batch *batch,
                       size_t first, size_t count, Protector *protector) {
    const Value *const *columns = batch->columns;
    const size_t width = batch->width;
    Arena scratch = {0};
    Pen pen = {out};
    pen_lower(&pen, 0);
    size_t delimiter_count = 0;
    for (size_t row = first; row < first + count; row++) {
        Items fields = holds_tuples ? value_items(columns[0][row], &scratch) : (Items){NULL, width};
        if (layout.start.length)
            put_piece(&pen, layout.start);
        for (size_t i = 0; i < fields.count; i++) {
            if (i)
                put_piece(&pen, layout.delimiter);
            put_field(&pen, holds_tuples ? &fields.at[i] : &columns[i][row], protector);
        }
        put_piece(&pen, layout.end);
        delimiter_count += fields.count ? fields.count - 1 : 0;
    }
    pen_lift(&pen);
    arena_free(&scratch);
    return delimiter_count;
}

size_t delimited_add_rows(Buffer *out, const RowLayout *layout, const Schema *schema,
                          const Batch *batch, size_t first, size_t count) {
    if (!layout->protection)
        return schema ? add_rows(out, *layout, false, batch, first, count, NULL)
                      : add_rows(out, *layout, true, batch, first, count, NULL);
    char delimiter = layout->delimiter.bytes[0];
    Protector protector = {layout->protection, delimiter,
                           layout->protection->separators || is_word_char(delimiter) ||
                               strchr("+-.:", delimiter)};
    memset(protector.doubtful_starts, true, ' ' + 1);
    for (const char *start = FORMULA_FIRST_BYTES; *start; start++)
        protector.doubtful_starts[(unsigned char)*start] = true;
    size_t delimiter_count = add_rows(out, *layout, !schema, batch, first, count, &protector);
    buffer_free(&protector.formatted);
    return delimiter_count;
}
