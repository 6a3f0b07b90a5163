/* tokens.c: cuts HiveQL into statements and tokens. As in lexer.h there is no state. */
#include "hive/grammar.h"

/* Longest first. The last two are not HiveQL's, but are kept whole for the sake of the message. */
static const char *const long_symbols[] = {"<=>", "==", "!=", "<>", "<=", ">=", "||", "&&", "::"};

static const char *skip_word(const char *at) {
    for (size_t length; (length = word_char_length(at));)
        at += length;
    return at;
}

static const char *skip_digits(const char *at) {
    return at + strspn(at, "0123456789");
}

/* number = (digits ("." digits?)? | "." digits) ("e" ("+" | "-")? digits)? suffix? */
static const char *skip_number(const char *at) {
    at = skip_digits(at);
    if (*at == '.')
        at = skip_digits(at + 1);
    if (*at == 'e' || *at == 'E') {
        const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
        if (is_digit(*digits))
            at = skip_digits(digits);
    }
    return strncasecmp(at, "bd", 2) == 0 ? at + 2 : at + (*at && strchr("ysldfYSLDF", *at));
}

static const char *skip_symbol(const char *at) {
    for (size_t i = 0; i < COUNT_OF(long_symbols); i++)
        if (strncmp(at, long_symbols[i], strlen(long_symbols[i])) == 0)
            return at + strlen(long_symbols[i]);
    do
        at++;
    while ((*at & 0xC0) == 0x80);
    return at;
}

static bool is_quote(char c) {
    return c == '\'' || c == '"' || c == '`';
}

const char *hive_skip_enclosed(const char *at) {
    if (is_quote(*at))
        return *at == '`' ? hive_skip_backquoted(at) : lexer_skip_quoted(at);
    if ((at[0] == '-' || at[0] == '/') && at[1] == at[0])
        return at + strcspn(at, "\r\n");
    if (at[0] != '/' || at[1] != '*')
        return at;
    const char *close = strstr(at + 2, "*/");
    return close ? close + 2 : NULL;
}

static bool takes_plain_text(const char *statement) {
    return (strncasecmp(statement, "SET", 3) == 0 || strncasecmp(statement, "ADD", 3) == 0) &&
           is_space(statement[3]);
}

const char *hive_skip_enclosed_in(const char *statement, const char *at) {
    if (at <= statement || !takes_plain_text(statement))
        return hive_skip_enclosed(at);
    if (!is_quote(*at))
        return is_space(at[-1]) ? hive_skip_enclosed(at) : at;
    const char *close = at + 1 + strcspn(at + 1, (char[]){*at, '\n', '\0'});
    return *close == *at ? close + 1 : at;
}

const char *hive_statement_end(const char *at) {
    const char *statement = at = hive_skip_blanks(at);
    while (at && *at && *at != ';') {
        const char *next = hive_skip_enclosed_in(statement, at);
        at = next == at ? at + 1 + (at[0] == '\\' && at[1] == ';') : next;
    }
    return at && *at ? at : NULL;
}

Token hive_token_at(const Source *source, const char *at) {
    at = hive_skip_blanks(at);
    const char *end = hive_skip_enclosed(at);
    if (!*at)
        return (Token){TOKEN_END, span_between(source, at, at)};
    if (!end)
        return (Token){TOKEN_UNCLOSED, span_between(source, at, at + 1)};
    if (end > at)
        return (Token){*at == '`' ? TOKEN_BACKTICKS : TOKEN_STRING, span_between(source, at, end)};
    /* A name may start with digits, and follow a dot. */
    bool is_number = is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]));
    if (is_number && !word_char_length(end = skip_number(at)))
        return (Token){TOKEN_NUMBER, span_between(source, at, end)};
    if (word_char_length(at))
        return (Token){TOKEN_WORD, span_between(source, at, skip_word(at))};
    return (Token){TOKEN_SYMBOL, span_between(source, at, skip_symbol(at))};
}

Span hive_match_phrase(Token first, Text phrase) {
    for (Token token = first;; token = hive_token_after(token)) {
        size_t length = token.span.length;
        bool is_whole_word =
            length == phrase.length || (length < phrase.length && phrase.bytes[length] == ' ');
        if (!is_whole_word || strncasecmp(token_text(token).bytes, phrase.bytes, length) != 0)
            return NO_SPAN;
        if (length == phrase.length)
            return span_join(first.span, token.span);
        phrase = text_from(phrase, length + 1);
    }
}

static bool is_octal(char c) {
    return c >= '0' && c <= '7';
}

/* Appends what the escape at `at` stands for, and returns its length. */
static size_t add_escaped(Buffer *out, const char *at) {
    static const char letters[] = "0bnrtZ", meanings[] = "\0\b\n\r\t\x1A";
    size_t length = add_unicode_escape(out, at);
    if (length)
        return length;
    if ((at[1] == '0' || at[1] == '1') && is_octal(at[2]) && is_octal(at[3])) {
        buffer_add_char(out, (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0')));
        return strlen("\\001");
    }
    const char *letter = strchr(letters, at[1]);
    if (at[1] == '%' || at[1] == '_') /* These are left for LIKE. */
        buffer_add_char(out, '\\');
    buffer_add_bytes(out, letter ? &meanings[letter - letters] : &at[1], 1);
    return 2;
}

void hive_add_string_value(Buffer *out, Token string) {
    const char *at = token_text(string).bytes + 1, *end = text_end(token_text(string)) - 1;
    while (at < end) {
        if (*at == '\\')
            at += add_escaped(out, at);
        else
            buffer_add_char(out, *at++);
    }
}

static const char straight_quotes[] = "strings take straight quotes: 'text'";

static const struct {
    const char *spelling, *hint;
} habits[] = {
    {"\u2018", straight_quotes},
    {"\u2019", straight_quotes},
    {"\u201C", straight_quotes},
    {"\u201D", straight_quotes},
    {"&&", "write AND"},
    {"::", "write CAST(value AS type)"},
    {"#", "a comment starts with \"--\""},
    {"$", "a variable is written ${name}"},
    {"MATCHES", "write RLIKE"},
    {"UNION", "put a query in parentheses if it has its own ORDER BY or LIMIT"},
};

bool hive_token_unexpected(Token found, const char *expected, Error *err) {
    if (found.kind == TOKEN_UNCLOSED && *token_text(found).bytes != '/')
        return error_set(err, ERROR_SCRIPT, found.span, "%s",
                         *token_text(found).bytes == '`' ? "this name is not closed on its line"
                                                         : "this string is never closed");
    if (found.kind == TOKEN_BACKTICKS)
        found.kind = TOKEN_WORD;
    token_out_of_place(found, expected, err);
    for (size_t i = 0; i < COUNT_OF(habits); i++)
        if (token_is(found, habits[i].spelling))
            error_hint(err, "%s", habits[i].hint);
    return false;
}
