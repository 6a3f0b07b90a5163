/* lexer.h: cuts a Source into tokens, one at a time and from any position.
 * There is no state, so the parser may look ahead freely, and hand a stretch of text to the schema
 * parser. Keywords are plain words here; only the parser knows where one has a meaning.
 * Grunt's commands have a syntax of their own: words between blanks, up to ";" or the line's end.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "data/value.h"

typedef enum TokenKind {
    TOKEN_END,
    TOKEN_WORD,     /* With any "::" in it. */
    TOKEN_POSITION, /* $0 */
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_LONG_STRING, /* One with a line break, which is usually a missing quote. */
    TOKEN_BACKTICKS,
    TOKEN_SYMBOL,   /* An operator, a bracket, or any other character. */
    TOKEN_UNCLOSED, /* The opener of a string, backticks or a comment that never ends. */
} TokenKind;

typedef struct Token {
    TokenKind kind;
    Span span;
} Token;

static inline Text token_text(Token token) {
    return span_text(token.span);
}

/* `spelling` is a symbol, or a keyword in any case. */
static inline bool token_is(Token token, const char *spelling) {
    return (token.kind == TOKEN_WORD || token.kind == TOKEN_SYMBOL) &&
           text_is_word(token_text(token), spelling);
}

/* `spellings` ends with NULL. */
bool token_is_any(Token token, const char *const *spellings);

/* The first token at or after `at`. */
Token token_at(const Source *source, const char *at);

static inline Token token_after(Token token) {
    return token_at(token.span.source, text_end(token_text(token)));
}

/* Whether a line ends between two tokens. */
bool tokens_are_on_one_line(Token first, Token second);

/* The "}" that matches a "{", or else TOKEN_END. */
Token token_closing_brace(Token opener);

/* The length of the letter, digit or "_" at `at`, or 0. */
size_t word_char_length(const char *at);

/* If a "\uXXXX" or a surrogate pair of them is at `at`: appends it, and gives its length. Else 0.
 */
size_t add_unicode_escape(Buffer *out, const char *at);

/* Just past the quote that matches the one at `at`, or NULL. */
const char *lexer_skip_quoted(const char *at);

/* The names of Grunt's commands, in lower case and ending with NULL. */
extern const char *const command_names[];

/* Whether a statement that starts with `first` is one of those commands. */
bool token_starts_command(Token first);

/* The next word of the command that starts with `first`, with its quotes; or TOKEN_END, which lies
 * at the end of the command. */
Token command_word_after(Token first, Token previous);
Token command_last_word(Token first);
const char *command_word_value(Token word, Arena *arena);

/* The contents of a string or of backticks, with escapes replaced. A NUL follows them. */
bool token_string_value(Token token, Arena *arena, Text *value, Error *err);
bool token_number_value(Token token, bool is_negative, Arena *arena, Value *value, Error *err);

/* For messages: the text of `span`, or "***" if that is part of a URI's password. */
Text span_text_to_show(Span span);

/* Sets "expected ..., but found ...". */
bool token_out_of_place(Token found, const char *expected, Error *err);

/* The same, with a hint if `found` is a habit from another language. */
bool token_unexpected(Token found, const char *expected, Error *err);
