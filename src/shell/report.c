#include "shell/report.h"

#include "base/file.h"
#include "base/journal.h"
#include "base/redact.h"
#include "shell/terminal.h"

#include <stdlib.h>
#include <unistd.h>
#include <unistr.h>
#include <uniwidth.h>

/* Of a longer line, only the part around the caret is shown. */
enum { LINE_SHOWN_MAX = 160 };

static void write_to_stderr(Buffer *text) {
    Error ignored;
    if (!journal_is_replaying())
        file_write_all(STDERR_FILENO, "standard error", buffer_text(text), &ignored);
    buffer_free(text);
}

static void add_heading(Buffer *out, Span span, const char *label, const char *message) {
    if (span.source) {
        Position position = span_position(span);
        buffer_printf(out, "%s:%zu:%zu: ", position.file, position.line, position.column);
    } else {
        buffer_add(out, "mpig: ");
    }
    Terminal terminal = terminal_of(STDERR_FILENO);
    Style style = strcmp(label, "error") == 0     ? STYLE_ERROR
                  : strcmp(label, "warning") == 0 ? STYLE_WARNING
                                                  : STYLE_BOLD;
    terminal_add_styled(out, &terminal, style, text_of(label));
    buffer_add(out, ": ");
    redact(out, text_of(message), NULL, 0);
    buffer_add_char(out, '\n');
}

/* A `mark` for each column that `text` takes up. Tabs stay tabs, so that they line up. */
static void add_underline(Buffer *out, Text text, char mark) {
    while (text.length) {
        ucs4_t code_point;
        text = text_from(text,
                         (size_t)u8_mbtouc(&code_point, (const uint8_t *)text.bytes, text.length));
        int width = uc_width(code_point, "UTF-8");
        buffer_repeat(out, code_point == '\t' ? '\t' : mark, width < 0 ? 1 : (size_t)width);
    }
}

static size_t character_start(Text text, size_t offset) {
    while (offset > 0 && offset < text.length && (text.bytes[offset] & 0xC0) == 0x80)
        offset--;
    return size_min(offset, text.length);
}

static void add_excerpt(Buffer *out, Span span) {
    Position position = span_position(span);
    size_t start = (size_t)(position.marked.bytes - position.line_text.bytes);
    size_t marks[] = {start, start + position.marked.length};
    Buffer redacted = {0};
    redact(&redacted, position.line_text, marks, COUNT_OF(marks));
    Text line = buffer_text(&redacted);
    bool skips_start = line.length > LINE_SHOWN_MAX && marks[0] > LINE_SHOWN_MAX / 2;
    size_t from = skips_start ? character_start(line, marks[0] - LINE_SHOWN_MAX / 2) : 0;
    size_t to = character_start(line, from + LINE_SHOWN_MAX);

    buffer_printf(out, "%5zu | %s%.*s%s\n      | %s", position.line, from ? "..." : "",
                  (int)(to - from), line.bytes + from, to < line.length ? "..." : "",
                  from ? "   " : "");
    add_underline(out, (Text){line.bytes + from, marks[0] - from}, ' ');
    Terminal terminal = terminal_of(STDERR_FILENO);
    terminal_set_style(out, &terminal, STYLE_ERROR);
    size_t caret = out->length;
    add_underline(out, (Text){line.bytes + marks[0], size_min(marks[1], to) - marks[0]}, '~');
    buffer_add(out, out->length == caret ? "^" : "");
    terminal_set_style(out, &terminal, STYLE_PLAIN);
    buffer_add_char(out, '\n');
    out->bytes[caret] = '^';
    buffer_free(&redacted);
}

void report_error(const Error *err) {
    Buffer out = {0};
    add_heading(&out, err->span, "error", err->message);
    if (err->span.source)
        add_excerpt(&out, err->span);
    for (const char *hint = err->hint; *hint; hint += *hint == '\n') {
        Text line = {hint, strcspn(hint, "\n")};
        buffer_add(&out, "  hint: ");
        redact(&out, line, NULL, 0);
        buffer_add_char(&out, '\n');
        hint = text_end(line);
    }
    for (const Source *source = err->span.source; source && source->macro;
         source = source->call.source) {
        Position call = span_position(source->call);
        buffer_printf(&out, "  in macro \"%s\", called at %s:%zu:%zu\n", source->macro, call.file,
                      call.line, call.column);
    }
    write_to_stderr(&out);
}

void report_note(Span span, const char *label, const char *message) {
    Buffer out = {0};
    add_heading(&out, span, label, message);
    write_to_stderr(&out);
}

void report_aside(const char *remark) {
    Buffer out = {0};
    Terminal terminal = terminal_of(STDERR_FILENO);
    terminal_add_styled(&out, &terminal, STYLE_DIM, text_of(remark));
    buffer_add_char(&out, '\n');
    write_to_stderr(&out);
}

void report_text(Buffer *text) {
    Buffer redacted = {0};
    redact(&redacted, buffer_text(text), NULL, 0);
    buffer_free(text);
    write_to_stderr(&redacted);
}

static int compare_warnings(const void *left, const void *right) {
    const Cause *a = &((const Warning *)left)->cause, *b = &((const Warning *)right)->cause;
    if (a->span.offset != b->span.offset)
        return a->span.offset < b->span.offset ? -1 : 1;
    int order = strcmp(a->subject, b->subject);
    return order ? order : strcmp(a->problem, b->problem);
}

void report_warnings(const Warnings *warnings) {
    if (warnings->count)
        qsort(warnings->at, warnings->count, sizeof(Warning), compare_warnings);
    for (size_t i = 0; i < warnings->count; i++) {
        Buffer message = {0};
        warning_format(&message, &warnings->at[i]);
        report_note(warnings->at[i].cause.span, "warning", buffer_string(&message));
        buffer_free(&message);
    }
}

bool report_output(Buffer *text, Error *err) {
    Buffer redacted = {0};
    redact(&redacted, buffer_text(text), NULL, 0);
    Fact effect = {.err = err};
    bool ok =
        fact_end(&effect, fact_begin(&effect) && file_write_all(STDOUT_FILENO, "standard output",
                                                                buffer_text(&redacted), err));
    buffer_free(&redacted);
    buffer_free(text);
    return ok;
}
