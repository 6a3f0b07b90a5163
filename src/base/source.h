/* source.h: script text, and positions in it.
 * Parameters and macros are replaced as text, which gives a derived Source. It remembers where each
 * of its pieces came from, so that a message can point into what the user wrote. */
#pragma once

#include "base/text.h"

#include <stdint.h>

typedef struct Source Source;

typedef struct Span {
    const Source *source; /* NULL where there is no position. */
    uint32_t offset;
    uint32_t length;
} Span;

/* From `start` on, a derived text is a copy of `origin`, or what was put in place of it. */
typedef struct SourcePiece {
    uint32_t start;
    Span origin;
    bool is_copy;
} SourcePiece;

struct Source {
    const char *name;
    Text text; /* Followed by a NUL. */
    SourcePiece *pieces;
    size_t piece_count; /* Zero in a text that the user wrote. */
    const char *macro;  /* The macro that this text is an expansion of, if any... */
    Span call;          /* ...and where it was called. */
    int64_t number;     /* In the journal, or 0. */
};

/* The piece that holds one byte of a derived text. */
const SourcePiece *source_piece_at(const Source *source, uint32_t offset);

/* A span as the user would look for it. */
typedef struct Position {
    const char *file;
    size_t line, column; /* From 1; the column counts characters. */
    Text line_text;
    Text marked; /* The part of `line_text` that the span covers. */
} Position;

Position span_position(Span span);

static inline Span span_between(const Source *source, const char *start, const char *end) {
    return (Span){source, (uint32_t)(start - source->text.bytes), (uint32_t)(end - start)};
}

static inline Text span_text(Span span) {
    return (Text){span.source->text.bytes + span.offset, span.length};
}

/* From the start of `first` to the end of `last`. */
static inline Span span_join(Span first, Span last) {
    if (first.source == last.source && last.offset + last.length > first.offset)
        first.length = last.offset + last.length - first.offset;
    return first;
}

/* Of the outermost call, if `span` is in a macro. */
static inline Span span_outside_macros(Span span) {
    while (span.source && span.source->macro)
        span = span.source->call;
    return span;
}

/* Skips white space and comments. Stops at a comment that is never closed. */
const char *source_skip_blanks(const char *at);
