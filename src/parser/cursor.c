/* cursor.c: moves over tokens, and reports the ones that do not fit. */
#include "parser/grammar.h"

#include "base/suggest.h"

void parser_skip(Parser *parser, Span span) {
    if (parser->has_failed)
        return;
    parser->previous = (Token){TOKEN_WORD, span};
    parser->token = parser->dialect
                        ? parser->dialect->token_at(span.source, text_end(span_text(span)))
                        : token_after(parser->previous);
    parser->tried_count = 0;
}

Token parser_advance(Parser *parser) {
    Token token = parser->token;
    parser_skip(parser, token.span);
    parser->previous = token;
    return token;
}

bool parser_accept(Parser *parser, const char *spelling) {
    if (token_is(parser->token, spelling)) {
        parser_advance(parser);
        return true;
    }
    if (is_letter(*spelling) && parser->tried_count < TRIED_KEYWORDS_MAX)
        parser->tried[parser->tried_count++] = spelling;
    return false;
}

void parser_expect(Parser *parser, const char *spelling) {
    if (!parser_accept(parser, spelling))
        parser_expected(parser, is_letter(*spelling)
                                    ? spelling
                                    : arena_printf(parser->arena, "\"%s\"", spelling));
}

void parser_close(Parser *parser, Token opener) {
    const char *closer = token_is(opener, "(") ? ")" : token_is(opener, "[") ? "]" : "}";
    if (parser->has_failed || parser_accept(parser, closer))
        return;
    Position position = span_position(opener.span);
    parser_expected(parser,
                    arena_printf(parser->arena,
                                 "\"%s\" to close the \"%.*s\" at line %zu, column %zu", closer,
                                 TEXT_ARGS(token_text(opener)), position.line, position.column));
}

void parser_stop(Parser *parser) {
    const Source *source = parser->token.span.source;
    parser->has_failed = true;
    parser->token = token_at(source, text_end(source->text));
}

bool parser_fail(Parser *parser, Span span, const char *format, ...) {
    if (parser->has_failed)
        return false;
    va_list args;
    va_start(args, format);
    error_vset(parser->err, ERROR_SCRIPT, span, format, args);
    va_end(args);
    parser_stop(parser);
    return true;
}

bool parser_expected(Parser *parser, const char *expected) {
    if (parser->has_failed)
        return false;
    (parser->dialect ? parser->dialect->unexpected : token_unexpected)(parser->token, expected,
                                                                       parser->err);
    if (parser->token.kind == TOKEN_WORD) {
        Suggestion suggestion = {.wanted = span_text_to_show(parser->token.span)};
        for (size_t i = 0; i < parser->tried_count; i++)
            suggestion_offer(&suggestion, parser->tried[i]);
        suggestion_hint(&suggestion, parser->err);
    }
    parser_stop(parser);
    return true;
}

void parser_check_depth(Parser *parser, size_t depth) {
    if (depth > SYNTAX_DEPTH_MAX)
        parser_fail(parser, parser->previous.span, "this is nested more than %d deep",
                    SYNTAX_DEPTH_MAX);
}

void parser_enter(Parser *parser) {
    parser_check_depth(parser, ++parser->depth);
}

void parser_leave(Parser *parser) {
    parser->depth--;
}

Span parser_span_from(const Parser *parser, Span first) {
    return span_join(first, parser->previous.span);
}

AstName parse_word(Parser *parser, const char *what) {
    if (parser->token.kind != TOKEN_WORD)
        parser_expected(parser, what);
    Token word = parser_advance(parser);
    return (AstName){.text = arena_string(parser->arena, token_text(word)), .span = word.span};
}

const char *parse_quoted(Parser *parser) {
    Token token = parser_advance(parser);
    Text value = text_of("");
    if (parser->has_failed || !token_string_value(token, parser->arena, &value, parser->err))
        parser_stop(parser);
    else if (strlen(value.bytes) < value.length)
        parser_fail(parser, token.span, "only a string in an expression may hold \\u0000");
    return value.bytes;
}

const char *parse_string(Parser *parser, const char *what, Span *span) {
    if (parser->token.kind != TOKEN_STRING)
        parser_expected(parser, arena_printf(parser->arena, "%s in single quotes", what));
    if (span)
        *span = parser->token.span;
    return parse_quoted(parser);
}
