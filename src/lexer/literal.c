/* literal.c: the values of strings and numbers. */
#include "lexer/lexer.h"

#include "base/utf8.h"
#include "data/bignum.h"
#include "data/number.h"

enum { UNIT_ESCAPE_LENGTH = 6 };

/* The UTF-16 unit that a "\uXXXX" at `at` stands for, or -1. */
static int32_t escaped_unit(const char *at) {
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (size_t i = 2; i < UNIT_ESCAPE_LENGTH; i++) {
        if (hex_digit(at[i]) < 0)
            return -1;
        unit = 16 * unit + hex_digit(at[i]);
    }
    return unit;
}

size_t add_unicode_escape(Buffer *out, const char *at) {
    int32_t unit = escaped_unit(at);
    if (unit < 0)
        return 0;
    int32_t low = (unit & 0xFC00) == 0xD800 ? escaped_unit(at + UNIT_ESCAPE_LENGTH) : -1;
    bool is_pair = (low & 0xFC00) == 0xDC00;
    utf8_add(out, is_pair ? 0x10000 + ((unit & 0x3FF) << 10) + (low & 0x3FF) : unit);
    return is_pair ? 2 * UNIT_ESCAPE_LENGTH : UNIT_ESCAPE_LENGTH;
}

/* Appends what the escape at `at` stands for, and returns its length, or 0 if it is none. */
static size_t add_escaped(Buffer *out, const char *at) {
    /* Pig lets the capitals through as themselves. */
    static const char letters[] = "ntbrf\\'\"NTBRF", meanings[] = "\n\t\b\r\f\\'\"NTBRF";
    size_t length = add_unicode_escape(out, at);
    if (length)
        return length;
    if (at[1] == 'x' && at[2] >= '0' && at[2] <= '7' && hex_digit(at[3]) >= 0) {
        buffer_add_char(out, (char)(16 * hex_digit(at[2]) + hex_digit(at[3])));
        return strlen("\\x00");
    }
    const char *letter = strchr(letters, at[1]);
    if (letter)
        buffer_add_char(out, meanings[letter - letters]);
    else if (at[1] == '$') /* What parameter substitution leaves of the regex '\\$'. */
        buffer_add(out, "\\$");
    else
        return 0;
    return 2;
}

static bool fail_escape(Token token, const char *at, Error *err) {
    Span span = span_between(token.span.source, at, at + 1);
    if (at[1] == 'u')
        return error_set(err, ERROR_SCRIPT, span, "\"\\u\" must be followed by four hex digits");
    error_set(err, ERROR_SCRIPT, span, "this backslash starts no known escape");
    return error_hint(err, "to keep a backslash, as in a regular expression, write two: '\\\\d'");
}

bool token_string_value(Token token, Arena *arena, Text *value, Error *err) {
    Buffer out = {0};
    const char *at = token_text(token).bytes + 1, *end = text_end(token_text(token)) - 1;
    while (at < end) {
        if (*at != '\\') {
            buffer_add_char(&out, *at++);
            continue;
        }
        size_t length = add_escaped(&out, at);
        if (!length && token.kind != TOKEN_BACKTICKS) {
            buffer_free(&out);
            return fail_escape(token, at, err);
        }
        at += length ? length : 1;
    }
    value->length = out.length;
    value->bytes = buffer_finish(&out, arena);
    return true;
}

static bool parse_number(Text digits, Text suffix, Arena *arena, Value *value) {
    int64_t integer;
    double real;
    float single;
    if (text_is_word(suffix, "bi") || text_is_word(suffix, "bd"))
        return bignum_parse(digits, text_is_word(suffix, "bi") ? TYPE_BIGINTEGER : TYPE_BIGDECIMAL,
                            arena, value);
    if (text_is_word(suffix, "f")) {
        if (!number_parse_float(digits, &single))
            return false;
        *value = value_float(single);
    } else if (!suffix.length && strpbrk(digits.bytes, ".eE")) {
        if (!number_parse_double(digits, &real))
            return false;
        *value = value_double(real);
    } else {
        if (!number_parse_integer(digits, &integer))
            return false;
        bool is_int = !suffix.length && integer == (int32_t)integer;
        *value = is_int ? value_int((int32_t)integer) : value_long(integer);
    }
    return true;
}

bool token_number_value(Token token, bool is_negative, Arena *arena, Value *value, Error *err) {
    Text text = token_text(token), digits = text;
    while (is_letter(text_end(digits)[-1]))
        digits.length--;
    Text suffix = text_from(text, digits.length);
    digits = text_of(arena_printf(arena, "%s%.*s", is_negative ? "-" : "", TEXT_ARGS(digits)));
    if (parse_number(digits, suffix, arena, value))
        return true;
    if (strpbrk(digits.bytes, ".eE") && !text_is_word(suffix, "bd"))
        return error_set(err, ERROR_SCRIPT, token.span,
                         "the suffix \"%.*s\" is only for whole numbers", TEXT_ARGS(suffix));
    error_set(err, ERROR_SCRIPT, token.span, "this number is too large");
    return !text_is_word(suffix, "bd") && error_hint(err, "the suffix BI makes a biginteger");
}
