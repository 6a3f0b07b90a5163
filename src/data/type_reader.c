#include "data/type_reader.h"

#include "base/suggest.h"

const char *hive_skip_blanks(const char *at) {
    while (at = source_skip_blanks(at), at[0] == '/' && at[1] == '/')
        at += strcspn(at, "\r\n");
    return at;
}

Span type_reader_span(const TypeReader *reader, Text text) {
    if (!reader->source)
        return NO_SPAN;
    return span_between(reader->source, text.bytes, text_end(text));
}

static const char *after_blanks(const TypeReader *reader) {
    return (reader->is_hive ? hive_skip_blanks : source_skip_blanks)(reader->at);
}

char type_reader_peek(const TypeReader *reader) {
    return *after_blanks(reader);
}

Text type_reader_peek_word(const TypeReader *reader) {
    const char *start = after_blanks(reader), *end = start;
    while (is_word_char(*end) || (*end & 0x80) ||
           (!reader->is_hive && end > start && end[0] == ':' && end[1] == ':'))
        end += *end == ':' ? 2 : 1;
    return text_between(start, end);
}

bool type_reader_accept(TypeReader *reader, char c) {
    const char *at = after_blanks(reader);
    if (*at == c)
        reader->at = at + 1;
    return *at == c;
}

bool type_reader_expect(TypeReader *reader, char c) {
    return type_reader_accept(reader, c) || type_reader_fail(reader, (char[]){'"', c, '"', '\0'});
}

bool type_reader_fail(TypeReader *reader, const char *expected) {
    Text found = type_reader_peek_word(reader);
    if (!*found.bytes)
        return error_set(reader->err, ERROR_SCRIPT, type_reader_span(reader, found),
                         "expected %s, but the %s ends", expected,
                         reader->is_hive ? "text" : "schema");
    found.length = size_max(found.length, 1);
    return error_set(reader->err, ERROR_SCRIPT, type_reader_span(reader, found),
                     "expected %s, but found \"%.*s\"", expected, TEXT_ARGS(found));
}

bool type_reader_fail_unknown(TypeReader *reader, const char *const *names,
                              const char *const other_names[][2]) {
    Text word = type_reader_peek_word(reader);
    if (word.length == 0)
        return type_reader_fail(reader, "a type");
    error_set(reader->err, ERROR_SCRIPT, type_reader_span(reader, word), "\"%.*s\" is not a type",
              TEXT_ARGS(word));
    for (size_t i = 0; other_names[i][0]; i++)
        if (text_is_word(word, other_names[i][0]))
            return error_hint(reader->err, "did you mean \"%s\"?", other_names[i][1]);
    Suggestion suggestion = {.wanted = word};
    for (; *names; names++)
        suggestion_offer(&suggestion, *names);
    return suggestion_hint(&suggestion, reader->err);
}
