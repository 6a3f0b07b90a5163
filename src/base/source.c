#include "base/source.h"

#include "base/memory.h"

const SourcePiece *source_piece_at(const Source *source, uint32_t offset) {
    size_t low = 0, high = source->piece_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(source->pieces[middle].start <= offset ? &low : &high) = middle;
    }
    return &source->pieces[low];
}

/* Where one byte of a derived text came from. */
static Span origin_of(const Source *source, uint32_t offset) {
    const SourcePiece *piece = source_piece_at(source, offset);
    if (!piece->is_copy)
        return piece->origin;
    return (Span){piece->origin.source, piece->origin.offset + offset - piece->start, 1};
}

static Span original_span(Span span) {
    while (span.source->piece_count) {
        uint32_t last = span.offset + (span.length ? span.length - 1 : 0);
        span = span_join(origin_of(span.source, span.offset), origin_of(span.source, last));
    }
    return span;
}

Position span_position(Span span) {
    span = original_span(span);
    Text text = span.source->text;
    const char *start = text.bytes + size_min(span.offset, text.length), *line = text.bytes;
    Position position = {.file = span.source->name, .line = 1, .column = 1};
    for (const char *end; (end = memchr(line, '\n', (size_t)(start - line))); line = end + 1)
        position.line++;
    for (const char *at = line; at < start; at++)
        position.column += (*at & 0xC0) != 0x80;
    size_t rest = strcspn(start, "\r\n");
    position.line_text = text_between(line, start + rest);
    position.marked = (Text){start, size_min(span.length, rest)};
    return position;
}

const char *source_skip_blanks(const char *at) {
    for (;;) {
        const char *close;
        if (is_space(*at))
            at++;
        else if (at[0] == '-' && at[1] == '-')
            at += strcspn(at, "\r\n");
        else if (at[0] == '/' && at[1] == '*' && (close = strstr(at + 2, "*/")))
            at = close + 2;
        else
            return at;
    }
}
