/* unexpected.c: says what a token is, when it is not what the grammar needs. */
#include "lexer/lexer.h"

#include "base/redact.h"

#include <uniname.h>
#include <unistr.h>

enum { SHOWN_LENGTH_MAX = 200 };

static const char straight_quotes[] = "strings take straight single quotes: 'text'";

static const struct {
    const char *spelling, *hint;
} habits[] = {
    {"\"", straight_quotes},
    {"\u2018", straight_quotes},
    {"\u2019", straight_quotes},
    {"\u201C", straight_quotes},
    {"\u201D", straight_quotes},
    {"=", "to compare, write \"==\""},
    {"<>", "write \"!=\""},
    {"&&", "write AND"},
    {"||", "write OR, or CONCAT to join text"},
    {"!", "write NOT"},
    {"#", "a comment starts with \"--\""},
    {"WHERE", "a condition is written FILTER alias BY condition"},
    {"LIKE", "write MATCHES, with a regular expression"},
};

static bool is_open_to_view(Text text, Text line) {
    size_t marks[] = {(size_t)(text.bytes - line.bytes), (size_t)(text_end(text) - line.bytes)};
    Buffer shown = {0};
    redact(&shown, line, marks, COUNT_OF(marks));
    bool is_unchanged = marks[1] >= marks[0] &&
                        text_equal(text, (Text){shown.bytes + marks[0], marks[1] - marks[0]});
    buffer_free(&shown);
    return is_unchanged;
}

/* A parameter may bring in the rest of a URI, and a ";" in a password may cut it off. */
Text span_text_to_show(Span span) {
    Text text = span_text(span);
    const char *line = text.bytes, *end = text_end(text);
    while (line > span.source->text.bytes && line[-1] != '\n')
        line--;
    Position written = span_position(span);
    return is_open_to_view(text, text_between(line, end + strcspn(end, "\n"))) &&
                   is_open_to_view(written.marked, written.line_text)
               ? text
               : text_of("***");
}

static bool fail_unclosed(Token token, Error *err) {
    char opener = token_text(token).bytes[0];
    token.span.length = opener == '/' ? 2 : 1;
    return error_set(err, ERROR_SCRIPT, token.span, "%s",
                     opener == '/'   ? "this comment is never closed"
                     : opener == '`' ? "this backtick is never closed"
                                     : "this string is not closed on its line");
}

/* A character that may be invisible, or look like another, is named. */
static void describe_text(Buffer *out, Token token) {
    Text text = span_text_to_show(token.span);
    ucs4_t character;
    u8_mbtouc(&character, (const uint8_t *)text.bytes, text.length);
    char name[UNINAME_MAX];
    if (token.kind != TOKEN_SYMBOL || (character >= ' ' && character <= '~')) {
        text.length = size_min(text.length, SHOWN_LENGTH_MAX);
        buffer_printf(out, character == '"' ? "a double quote" : "\"%.*s\"", TEXT_ARGS(text));
    } else if (unicode_character_name(character, name)) {
        buffer_printf(out, "U+%04X (%s)", character, name);
    } else {
        buffer_printf(out, "the character U+%04X", character);
    }
}

bool token_out_of_place(Token found, const char *expected, Error *err) {
    if (found.kind == TOKEN_UNCLOSED || found.kind == TOKEN_LONG_STRING)
        return fail_unclosed(found, err);
    Buffer description = {0};
    if (found.kind == TOKEN_END)
        buffer_add(&description, found.span.source->macro ? "the macro's end" : "the script's end");
    else if (found.kind == TOKEN_STRING)
        buffer_add(&description, "a string");
    else if (found.kind == TOKEN_BACKTICKS)
        buffer_add(&description, "a command in backticks");
    else
        describe_text(&description, found);
    error_set(err, ERROR_SCRIPT, found.span, "expected %s, but found %s", expected,
              buffer_string(&description));
    buffer_free(&description);
    return false;
}

bool token_unexpected(Token found, const char *expected, Error *err) {
    token_out_of_place(found, expected, err);
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (token_is(found, habits[i].spelling))
            error_hint(err, "%s", habits[i].hint);
    return false;
}
