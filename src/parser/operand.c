/* operand.c: what stands between the operators of an expression. */
#include "parser/grammar.h"

#include "data/number.h"
#include "data/schema_parser.h"

/* No column is called one of these, so that "GENERATE a, AS b" is an error where it happens. */
static const char *const reserved[] = {"AND", "AS", "BY", "GENERATE", "INTO", "OR", "USING", NULL};

bool token_is_column(Token token) {
    return token.kind == TOKEN_POSITION ||
           (token.kind == TOKEN_WORD && !token_is_any(token, reserved));
}

bool token_starts_operand(Token token) {
    static const char *const openers[] = {"(", "{", "[", "-", NULL};
    return token_is_column(token) || token.kind == TOKEN_NUMBER || token.kind == TOKEN_STRING ||
           token_is_any(token, openers);
}

/* column = name | position */
AstExpr *parse_column(Parser *parser) {
    Token token = parser->token;
    if (token.kind == TOKEN_POSITION) {
        AstExpr *column = ast_new(parser, AST_POSITION, parser_advance(parser).span);
        int64_t position;
        if (number_parse_integer(text_from(token_text(token), 1), &position) &&
            position <= INT32_MAX)
            column->position = (size_t)position;
        else
            parser_fail(parser, token.span, "this position is too large");
        return column;
    }
    AstExpr *column = ast_new(parser, AST_NAME, token.span);
    column->name = parse_word(parser, "a field");
    if (token_is(token, "GROUP"))
        column->name.text = "group";
    macro_mask_field(parser, &column->name);
    return column;
}

static Value parse_chararray(Parser *parser) {
    Text text = text_of("");
    if (!token_string_value(parser_advance(parser), parser->arena, &text, parser->err))
        parser_stop(parser);
    return value_chararray(text);
}

/* projection = "." (column | "(" column ("," column)* ")") | "#" (string | "NULL") */
AstExpr *parse_projections(Parser *parser, AstExpr *expr) {
    while (token_is(parser->token, ".") || token_is(parser->token, "#")) {
        bool is_lookup = token_is(parser_advance(parser), "#");
        AstExpr *projection = ast_new(parser, is_lookup ? AST_LOOKUP : AST_DOT, expr->span);
        ast_add(parser, projection, expr);
        Token next = parser->token;
        if (is_lookup && next.kind == TOKEN_STRING) {
            projection->constant = parse_chararray(parser);
        } else if (is_lookup) {
            if (!parser_accept(parser, "NULL"))
                parser_expected(parser, "a key in single quotes");
        } else if (parser_accept(parser, "(")) {
            do
                ast_add(parser, projection, parse_column(parser));
            while (parser_accept(parser, ","));
            parser_close(parser, next);
        } else {
            ast_add(parser, projection, parse_column(parser));
        }
        expr = ast_finish(parser, projection);
    }
    return expr;
}

/* constant = "-"? number | string | "NULL" | "TRUE" | "FALSE". NULL if none comes next. */
static AstExpr *parse_constant(Parser *parser) {
    Token first = parser->token;
    Value value = value_null();
    bool is_negative = token_is(first, "-") && token_after(first).kind == TOKEN_NUMBER;
    if (is_negative || first.kind == TOKEN_NUMBER) {
        parser_accept(parser, "-");
        if (!token_number_value(parser_advance(parser), is_negative, parser->arena, &value,
                                parser->err))
            parser_stop(parser);
    } else if (first.kind == TOKEN_STRING) {
        value = parse_chararray(parser);
    } else if (parser_accept(parser, "TRUE") || parser_accept(parser, "FALSE")) {
        value = value_boolean(token_is(first, "TRUE"));
    } else if (!parser_accept(parser, "NULL")) {
        return NULL;
    }
    AstExpr *constant = ast_new(parser, AST_CONSTANT, first.span);
    constant->constant = value;
    return ast_finish(parser, constant);
}

/* arguments = (argument ("," argument)*)? closer */
static AstExpr *parse_arguments(Parser *parser, AstExpr *parent, Token opener) {
    static const char *const closers[] = {")", "]", "}", NULL};
    if (!token_is_any(parser->token, closers)) {
        do
            ast_add(parser, parent, parse_argument(parser));
        while (parser_accept(parser, ","));
    }
    parser_close(parser, opener);
    return ast_finish(parser, parent);
}

static bool is_name_separator(Token token) {
    return token_is(token, ".") || token_is(token, "$");
}

/* function_name = word (("." | "$") word)* */
const char *parse_function_name(Parser *parser) {
    Buffer name = {0};
    buffer_add(&name, parse_word(parser, "a function's name").text);
    while (is_name_separator(parser->token)) {
        buffer_add_text(&name, token_text(parser_advance(parser)));
        buffer_add(&name, parse_word(parser, "the rest of the function's name").text);
    }
    return buffer_finish(&name, parser->arena);
}

static bool starts_call(Token token) {
    while (token.kind == TOKEN_WORD) {
        token = token_after(token);
        if (!is_name_separator(token))
            return token_is(token, "(");
        token = token_after(token);
    }
    return false;
}

/* call = function_name "(" arguments */
static AstExpr *parse_call(Parser *parser) {
    AstExpr *call = ast_new(parser, AST_CALL, parser->token.span);
    call->name.text = parse_function_name(parser);
    call->name.span = parser_span_from(parser, call->span);
    if (strcasecmp(call->name.text, "FLATTEN") == 0)
        parser_fail(parser, call->span, "FLATTEN can only be a whole item of GENERATE");
    return parse_arguments(parser, call, parser_advance(parser));
}

/* case = "CASE" expression? ("WHEN" expression "THEN" expression)+ ("ELSE" expression)? "END" */
static AstExpr *parse_case(Parser *parser) {
    AstExpr *choice = ast_new(parser, AST_IF, parser_advance(parser).span);
    if (!token_is(parser->token, "WHEN")) {
        choice->kind = AST_CASE;
        ast_add(parser, choice, parse_expression(parser));
    }
    parser_expect(parser, "WHEN");
    do {
        ast_add(parser, choice,
                choice->kind == AST_IF ? parse_condition(parser) : parse_expression(parser));
        parser_expect(parser, "THEN");
        ast_add(parser, choice, parse_expression(parser));
    } while (parser_accept(parser, "WHEN"));
    if (parser_accept(parser, "ELSE"))
        ast_add(parser, choice, parse_expression(parser));
    parser_expect(parser, "END");
    return ast_finish(parser, choice);
}

/* Whether Pig's grammar calls it a literal, which a negative number is not. */
static bool is_literal(const AstExpr *expr) {
    if (expr->kind == AST_CONSTANT)
        return span_text(expr->span).bytes[0] != '-';
    for (size_t i = 0; i < expr->arg_count; i++)
        if (!expr->args[i] || !is_literal(expr->args[i]))
            return false;
    return expr->kind == AST_TUPLE || expr->kind == AST_BAG || expr->kind == AST_MAP;
}

/* parentheses = "(" arguments */
static AstExpr *parse_parentheses(Parser *parser) {
    Token opener = parser_advance(parser);
    AstExpr *tuple = parse_arguments(parser, ast_new(parser, AST_TUPLE, opener.span), opener);
    if (parser->has_failed || tuple->arg_count != 1)
        return tuple;
    AstExpr *only = tuple->args[0];
    return only->kind == AST_STAR || only->kind == AST_RANGE || is_literal(only) ? tuple : only;
}

/* map = "[" (string "#" expression ("," string "#" expression)* "]" | arguments) */
static AstExpr *parse_map(Parser *parser) {
    Token opener = parser_advance(parser);
    AstExpr *map = ast_new(parser, AST_MAP, opener.span);
    if (parser->token.kind != TOKEN_STRING || !token_is(token_after(parser->token), "#"))
        return parse_arguments(parser, map, opener);
    do {
        if (parser->token.kind != TOKEN_STRING)
            parser_expected(parser, "a key in single quotes");
        ast_add(parser, map, parse_constant(parser));
        parser_expect(parser, "#");
        ast_add(parser, map, parse_expression(parser));
    } while (parser_accept(parser, ","));
    parser_close(parser, opener);
    return ast_finish(parser, map);
}

/* primary = parentheses | "{" arguments | map | case | call | column */
static AstExpr *parse_primary(Parser *parser) {
    Token first = parser->token;
    if (token_is(first, "("))
        return parse_parentheses(parser);
    if (parser_accept(parser, "{"))
        return parse_arguments(parser, ast_new(parser, AST_BAG, first.span), first);
    if (token_is(first, "["))
        return parse_map(parser);
    if (token_is(first, "CASE") && token_starts_operand(token_after(first)))
        return parse_case(parser);
    if (token_is(first, "INVOKE") && (starts_call(first) || token_is(token_after(first), "&")) &&
        parser_fail(parser, first.span, "INVOKE calls a Java method, and mpig runs no Java"))
        error_hint(parser->err, "InvokeForString and its kin have the common methods built in");
    else if (starts_call(first))
        return parse_call(parser);
    else if (!token_is_column(first))
        parser_expected(parser, "an expression");
    return parse_column(parser);
}

static TypeReader type_reader_at(const Parser *parser, Token token, Error *err) {
    return (TypeReader){token_text(token).bytes, parser->arena, err, token.span.source};
}

/* Whether "(" and `first` start a cast. "(word) name" can be nothing else, so that counts as one,
 * and the error is about the type. */
static bool starts_cast(const Parser *parser, Token first) {
    static const char *const keywords_after_operand[] = {
        "ASC",   "DENSE",    "DESC",      "ELSE",  "END",  "EQ",   "FULL",    "GT",  "GTE",
        "IN",    "INNER",    "IS",        "LEFT",  "LT",   "LTE",  "MATCHES", "NEQ", "NOT",
        "OUTER", "PARALLEL", "PARTITION", "RIGHT", "THEN", "WHEN", NULL};
    if (token_is(first, "[")) {
        Error unused;
        TypeReader types = type_reader_at(parser, first, &unused);
        if (!schema_parse_type(&types, &(Field){0}))
            return false;
        Token closer = token_at(first.span.source, types.at);
        return token_is(closer, ")") && token_starts_operand(token_after(closer));
    }
    if (first.kind != TOKEN_WORD)
        return false;
    Type type = type_named(token_text(first));
    Token next = token_after(first);
    if (type_is_nested(type) && token_is(next, type == TYPE_TUPLE ? "("
                                               : type == TYPE_BAG ? "{"
                                                                  : "["))
        return true;
    if (!token_is(next, ")"))
        return false;
    Token operand = token_after(next);
    return type != TYPE_NULL ||
           (token_is_column(operand) && !token_is_any(operand, keywords_after_operand) &&
            tokens_are_on_one_line(next, operand));
}

static AstExpr *parse_inner_operand(Parser *parser) {
    parser_enter(parser);
    AstExpr *operand = parse_operand(parser);
    parser_leave(parser);
    return operand;
}

/* cast = "(" type ")" operand */
static AstExpr *parse_cast(Parser *parser) {
    Token opener = parser_advance(parser);
    AstExpr *cast = ast_new(parser, AST_CAST, opener.span);
    TypeReader types = type_reader_at(parser, parser->token, parser->err);
    if (!schema_parse_type(&types, &cast->type))
        parser_stop(parser);
    parser_skip(parser, span_between(types.source, types.at, types.at));
    parser_close(parser, opener);
    AstExpr *operand = parse_inner_operand(parser);
    ast_add(parser, cast, cast->type.type == TYPE_TUPLE ? operand : ast_as_scalar(operand));
    return ast_finish(parser, cast);
}

/* operand = constant | "-" operand | cast | primary projection* */
AstExpr *parse_operand(Parser *parser) {
    Token first = parser->token;
    AstExpr *constant = parse_constant(parser);
    if (constant)
        return constant;
    if (parser_accept(parser, "-")) {
        AstExpr *negation = ast_new(parser, AST_NEGATE, first.span);
        ast_add(parser, negation, ast_as_scalar(parse_inner_operand(parser)));
        return ast_finish(parser, negation);
    }
    if (token_is(first, "(") && starts_cast(parser, token_after(first)))
        return parse_cast(parser);
    return parse_projections(parser, parse_primary(parser));
}
