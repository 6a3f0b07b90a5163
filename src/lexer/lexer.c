#include "lexer/lexer.h"

#include <unictype.h>
#include <unistr.h>

const char *const command_names[] = {
    "aliases", "cat",  "cd",       "clear",   "copyfromlocal", "copytolocal", "cp",    "exec",
    "exit",    "fs",   "help",     "history", "kill",          "ls",          "mkdir", "mv",
    "pwd",     "quit", "register", "rm",      "rmf",           "run",         "set",   "sh",
    "sql",     NULL};

/* The last three are not Pig's, but are kept whole for the sake of the message. */
static const char *const pairs[] = {"==", "!=", "<=", ">=", "=>", "..", "<>", "&&", "||"};

static bool is_line_break(char c) {
    return c == '\n' || c == '\r';
}

static bool has_line_break(Text text) {
    return memchr(text.bytes, '\n', text.length) || memchr(text.bytes, '\r', text.length);
}

size_t word_char_length(const char *at) {
    if (!(*at & 0x80))
        return is_word_char(*at);
    ucs4_t character;
    int length = u8_strmbtouc(&character, (const uint8_t *)at);
    return length > 0 && uc_is_property_id_continue(character) ? (size_t)length : 0;
}

static const char *skip_word(const char *at) {
    for (;;) {
        size_t length = word_char_length(at);
        if (length)
            at += length;
        else if (at[0] == ':' && at[1] == ':' && word_char_length(at + 2))
            at += 2;
        else
            return at;
    }
}

static const char *skip_digits(const char *at) {
    while (is_digit(*at))
        at++;
    return at;
}

/* number = (digits ("." digits)? | "." digits) ("e" ("+" | "-")? digits)? suffix? */
static const char *skip_number(const char *at) {
    at = skip_digits(at);
    if (at[0] == '.' && is_digit(at[1]))
        at = skip_digits(at + 1);
    if (at[0] == 'e' || at[0] == 'E') {
        const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
        if (is_digit(*digits))
            at = skip_digits(digits);
    }
    if (strncasecmp(at, "bd", 2) == 0 || strncasecmp(at, "bi", 2) == 0)
        return at + 2;
    return at + (*at && strchr("lLfF", *at));
}

static const char *skip_symbol(const char *at) {
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (at[0] == pairs[i][0] && at[1] == pairs[i][1])
            return at + 2;
    do
        at++;
    while ((*at & 0xC0) == 0x80);
    return at;
}

const char *lexer_skip_quoted(const char *at) {
    char quote = *at++;
    for (; *at != quote; at++) {
        if (!*at)
            return NULL;
        at += at[0] == '\\' && at[1] && quote != '`';
    }
    return at + 1;
}

static Token token_between(TokenKind kind, const Source *source, const char *at, const char *end) {
    return (Token){kind, span_between(source, at, end)};
}

static Token quoted_token(const Source *source, const char *at) {
    const char *end = lexer_skip_quoted(at);
    if (!end)
        return token_between(TOKEN_UNCLOSED, source, at, at + 1);
    TokenKind kind = *at == '`'                              ? TOKEN_BACKTICKS
                     : has_line_break(text_between(at, end)) ? TOKEN_LONG_STRING
                                                             : TOKEN_STRING;
    return token_between(kind, source, at, end);
}

Token token_at(const Source *source, const char *at) {
    at = source_skip_blanks(at);
    if (!*at)
        return token_between(TOKEN_END, source, at, at);
    if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1])))
        return token_between(TOKEN_NUMBER, source, at, skip_number(at));
    if (word_char_length(at))
        return token_between(TOKEN_WORD, source, at, skip_word(at));
    if (at[0] == '$' && is_digit(at[1]))
        return token_between(TOKEN_POSITION, source, at, skip_digits(at + 1));
    if (*at == '\'' || *at == '`')
        return quoted_token(source, at);
    if (at[0] == '/' && at[1] == '*')
        return token_between(TOKEN_UNCLOSED, source, at, at + 2);
    return token_between(TOKEN_SYMBOL, source, at, skip_symbol(at));
}

bool token_is_any(Token token, const char *const *spellings) {
    for (; *spellings; spellings++)
        if (token_is(token, *spellings))
            return true;
    return false;
}

bool tokens_are_on_one_line(Token first, Token second) {
    return !has_line_break(text_between(text_end(token_text(first)), token_text(second).bytes));
}

bool token_starts_command(Token first) {
    if (!token_is_any(first, command_names))
        return false;
    Token next = token_after(first);
    return !token_is(next, "=") && !token_is(next, ",") && !token_is(next, "(");
}

Token command_last_word(Token first) {
    Token last = first;
    for (Token word; (word = command_word_after(first, last)).kind != TOKEN_END;)
        last = word;
    return last;
}

Token token_closing_brace(Token opener) {
    size_t depth = 0;
    bool starts_statement = false;
    for (Token token = opener;; token = token_after(token)) {
        depth += token_is(token, "{");
        if (token.kind == TOKEN_END || (token_is(token, "}") && --depth == 0))
            return token;
        /* In a command's words, a slash and a star are a glob and open no comment. */
        bool is_command = starts_statement && token_starts_command(token);
        starts_statement =
            is_command || token_is(token, ";") || token.span.offset == opener.span.offset;
        if (is_command)
            token = command_last_word(token);
    }
}

/* Just past the quoted part of a command's word that starts at `at`, or NULL. */
static const char *skip_quoted_part(const char *at) {
    const char *end = *at == '\'' || *at == '"' ? lexer_skip_quoted(at) : NULL;
    return end && !has_line_break(text_between(at, end)) ? end : NULL;
}

Token command_word_after(Token first, Token previous) {
    const Source *source = first.span.source;
    const char *at = text_end(token_text(previous)), *close;
    for (;;) {
        if (is_space(*at) && !is_line_break(*at))
            at++;
        else if (at[0] == '/' && at[1] == '*' && (close = strstr(at + 2, "*/")))
            at = close + 2;
        else
            break;
    }
    bool is_comment = at[0] == '-' && at[1] == '-' && !(token_is(first, "sh") && is_letter(at[2]));
    if (!*at || *at == ';' || is_line_break(*at) || is_comment)
        return token_between(TOKEN_END, source, at, at);
    if ((*at == '\'' || *at == '"') && !skip_quoted_part(at))
        return token_between(TOKEN_UNCLOSED, source, at, at + 1);
    const char *end = at;
    while (*end && *end != ';' && !is_space(*end))
        end = (close = skip_quoted_part(end)) ? close : end + 1;
    return token_between(TOKEN_WORD, source, at, end);
}

const char *command_word_value(Token word, Arena *arena) {
    Buffer value = {0};
    Text text = token_text(word);
    for (const char *at = text.bytes; at < text_end(text);) {
        const char *close = skip_quoted_part(at);
        if (!close) {
            buffer_add_char(&value, *at++);
            continue;
        }
        for (char quote = *at++; at < close - 1; at++) {
            at += at[0] == '\\' && at[1] == quote && at + 2 < close;
            buffer_add_char(&value, *at);
        }
        at = close;
    }
    return buffer_finish(&value, arena);
}
