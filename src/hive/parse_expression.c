/* parse_expression.c: one table and one loop parse the binary operators. */
#include "hive/functions.h"
#include "hive/grammar.h"

/* From the loosest to the tightest. */
typedef enum Level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARE,
    LEVEL_BIT_OR,
    LEVEL_BIT_AND,
    LEVEL_CONCAT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_BIT_XOR,
    LEVEL_PREFIX,
} Level;

typedef struct Operator {
    const char *spelling, *name;
    Level level;
} Operator;

static const Operator operators[] = {
    {"OR", "or", LEVEL_OR},      {"AND", "and", LEVEL_AND},     {"=", "=", LEVEL_COMPARE},
    {"==", "=", LEVEL_COMPARE},  {"!=", "!=", LEVEL_COMPARE},   {"<>", "!=", LEVEL_COMPARE},
    {"<", "<", LEVEL_COMPARE},   {"<=", "<=", LEVEL_COMPARE},   {">", ">", LEVEL_COMPARE},
    {">=", ">=", LEVEL_COMPARE}, {"<=>", "<=>", LEVEL_COMPARE}, {"|", "|", LEVEL_BIT_OR},
    {"&", "&", LEVEL_BIT_AND},   {"||", "||", LEVEL_CONCAT},    {"+", "+", LEVEL_SUM},
    {"-", "-", LEVEL_SUM},       {"*", "*", LEVEL_PRODUCT},     {"/", "/", LEVEL_PRODUCT},
    {"%", "%", LEVEL_PRODUCT},   {"DIV", "div", LEVEL_PRODUCT}, {"^", "^", LEVEL_BIT_XOR},
};

static const HiveAst *parse_level(Parser *parser, Level least);

static HiveAst *node_new(Parser *parser, HiveAstKind kind, Span first) {
    HiveAst *ast = ARENA_NEW(parser->arena, HiveAst);
    *ast = (HiveAst){kind, first};
    return ast;
}

static void add_argument(Parser *parser, HiveAst *ast, const HiveAst *arg) {
    ARENA_APPEND(parser->arena, ast->args.at, ast->args.count, arg);
    ast->depth = size_max(ast->depth, arg->depth + 1);
    parser_check_depth(parser, ast->depth);
}

static const HiveAst *finish(Parser *parser, HiveAst *ast) {
    ast->span = parser_span_from(parser, ast->span);
    return ast;
}

/* The operator whose token was just read, starting with `first` if that is given. */
static HiveAst *operator_new(Parser *parser, const char *name, const HiveAst *first) {
    HiveAst *ast = node_new(parser, HIVE_AST_CALL, first ? first->span : parser->previous.span);
    ast->name = (HiveWord){name, parser->previous.span};
    if (first)
        add_argument(parser, ast, first);
    return ast;
}

static const HiveAst *with_operand(Parser *parser, HiveAst *ast, Level least) {
    add_argument(parser, ast, parse_level(parser, least));
    return finish(parser, ast);
}

static const HiveAst *negated_if(Parser *parser, bool is_negated, const HiveAst *test) {
    return is_negated ? finish(parser, operator_new(parser, "not", test)) : test;
}

/* case = "CASE" expression? ("WHEN" expression "THEN" expression)+ ("ELSE" expression)? "END" */
static const HiveAst *parse_case(Parser *parser) {
    bool has_subject = !token_is(parser->token, "WHEN");
    HiveAst *ast = operator_new(parser, has_subject ? "case" : "when", NULL);
    if (has_subject)
        with_operand(parser, ast, LEVEL_OR);
    parser_expect(parser, "WHEN");
    do {
        with_operand(parser, ast, LEVEL_OR);
        parser_expect(parser, "THEN");
        with_operand(parser, ast, LEVEL_OR);
    } while (parser_accept(parser, "WHEN"));
    if (parser_accept(parser, "ELSE"))
        with_operand(parser, ast, LEVEL_OR);
    parser_expect(parser, "END");
    return finish(parser, ast);
}

/* cast = "CAST" "(" expression "AS" type ")" */
static void parse_cast_arguments(Parser *parser, HiveAst *ast) {
    ast->kind = HIVE_AST_CAST;
    with_operand(parser, ast, LEVEL_OR);
    parser_expect(parser, "AS");
    ast->type = hive_parse_type(parser);
    if (token_is(parser->token, "FORMAT"))
        hive_refuse(parser, parser->token.span, "CAST with FORMAT", NULL);
}

/* extract = "EXTRACT" "(" unit "FROM" expression ")" */
static void parse_extract_arguments(Parser *parser, HiveAst *ast) {
    static const char *const units[] = {"YEAR", "QUARTER", "MONTH",  "WEEK",      "DAY",
                                        "HOUR", "MINUTE",  "SECOND", "DAYOFWEEK", NULL};
    if (!token_is_any(parser->token, units))
        parser_expected(parser, "a unit such as YEAR or HOUR");
    ast->name = hive_parse_any_word(parser, "a unit");
    if (token_is(parser->previous, "WEEK"))
        ast->name.text = "weekofyear";
    parser_expect(parser, "FROM");
    with_operand(parser, ast, LEVEL_OR);
}

/* arguments = (("DISTINCT" | "ALL")? item ("," item)*)? */
static void parse_arguments(Parser *parser, HiveAst *ast) {
    if (token_is(parser->token, ")"))
        return;
    ast->is_distinct = parser_accept(parser, "DISTINCT");
    if (!ast->is_distinct)
        parser_accept(parser, "ALL");
    do
        add_argument(parser, ast, hive_parse_item(parser));
    while (parser_accept(parser, ","));
    if (token_is(parser->token, "FROM") && strncmp(ast->name.text, "substr", strlen("substr")) == 0)
        hive_refuse(parser, parser->token.span, "SUBSTRING with FROM",
                    "write substr(text, start, length)");
}

/* call = name "(" arguments ")" | cast | extract */
static const HiveAst *parse_call(Parser *parser) {
    HiveAst *ast = node_new(parser, HIVE_AST_CALL, parser->token.span);
    ast->name = hive_parse_any_word(parser, "a function's name");
    Token opener = parser_advance(parser);
    if (strcmp(ast->name.text, "cast") == 0)
        parse_cast_arguments(parser, ast);
    else if (strcmp(ast->name.text, "extract") == 0)
        parse_extract_arguments(parser, ast);
    else
        parse_arguments(parser, ast);
    parser_close(parser, opener);
    finish(parser, ast);
    hive_refuse_at(parser, HIVE_AT_OPERATOR); /* OVER says more than an unknown "rank" would. */
    if (!parser->has_failed && ast->kind == HIVE_AST_CALL && !hive_ast_is_explode(ast) &&
        !hive_function_exists(ast->name.text, ast->name.span, parser->err))
        parser_stop(parser);
    return ast;
}

static const HiveAst *parse_constant(Parser *parser) {
    Token token = parser->token;
    HiveAst *ast = node_new(parser, HIVE_AST_CONSTANT, token.span);
    if (token.kind == TOKEN_STRING)
        ast->constant = value_chararray(hive_parse_text(parser));
    else if (!token_is(parser_advance(parser), "NULL"))
        ast->constant = value_boolean(token_is(token, "TRUE"));
    return finish(parser, ast);
}

/* The sign is part of the number, or the least INT would be a BIGINT. */
static const HiveAst *parse_number(Parser *parser) {
    HiveAst *ast = node_new(parser, HIVE_AST_NUMBER, parser->token.span);
    const char *sign = parser_accept(parser, "-") ? "-" : "";
    const char *digits = hive_name_text(token_text(parser_advance(parser)), parser->arena);
    ast->name.text = arena_printf(parser->arena, "%s%s", sign, digits);
    return finish(parser, ast);
}

/* typed_string = ("DATE" | "TIMESTAMP") string */
static const HiveAst *parse_typed_string(Parser *parser) {
    HiveAst *ast = node_new(parser, HIVE_AST_CAST, parser->token.span);
    ast->type = hive_type_of(token_is(parser_advance(parser), "DATE") ? HIVE_DATE : HIVE_TIMESTAMP);
    add_argument(parser, ast, parse_constant(parser));
    return finish(parser, ast);
}

/* Several values are a struct, as in (a, b) IN ((1, 2), (3, 4)). */
static const HiveAst *parse_parenthesised(Parser *parser) {
    Token opener = parser_advance(parser);
    HiveAst *ast = operator_new(parser, "struct", NULL);
    do
        with_operand(parser, ast, LEVEL_OR);
    while (parser_accept(parser, ","));
    parser_close(parser, opener);
    if (ast->args.count == 1) {
        *ast = *ast->args.at[0];
        ast->span = opener.span;
    }
    return finish(parser, ast);
}

static const HiveAst *parse_column_or_clock(Parser *parser) {
    static const char *const clocks[] = {"CURRENT_DATE", "CURRENT_TIMESTAMP", NULL};
    Token token = parser->token;
    HiveAst *ast =
        node_new(parser, token_is_any(token, clocks) ? HIVE_AST_CALL : HIVE_AST_NAME, token.span);
    /* A keyword that ends an item was meant as a name. Any other comes after a missing value. */
    Token next = hive_token_after(token);
    if (!hive_token_is_name(token) && !token_is(next, ",") && !token_is(next, "FROM"))
        parser_expected(parser, "an expression");
    ast->name = hive_parse_name(parser, "an expression");
    return ast;
}

/* A column may be called "interval". */
static bool starts_interval(Token token) {
    static const char *const units[] = {"YEAR",   "MONTH",  "WEEK",    "DAY",     "HOUR",
                                        "MINUTE", "SECOND", "YEARS",   "MONTHS",  "WEEKS",
                                        "DAYS",   "HOURS",  "MINUTES", "SECONDS", NULL};
    if (!token_is(token, "INTERVAL"))
        return false;
    Token amount = hive_token_after(token);
    if (amount.kind == TOKEN_STRING || token_is(amount, "("))
        return true;
    amount = token_is(amount, "-") ? hive_token_after(amount) : amount;
    return (amount.kind == TOKEN_NUMBER || hive_token_is_name(amount)) &&
           token_is_any(hive_token_after(amount), units);
}

/* primary = constant | number | typed_string | case | call | name | "(" expressions ")" */
static const HiveAst *parse_primary(Parser *parser) {
    static const char *const constants[] = {"NULL", "TRUE", "FALSE", NULL};
    hive_refuse_at(parser, HIVE_AT_OPERAND);
    Token token = parser->token, next = hive_token_after(token);
    if (starts_interval(token)) {
        hive_refuse(parser, token.span, "INTERVAL", "date_add and add_months move a date");
        return parse_column_or_clock(parser);
    }
    if (token.kind == TOKEN_STRING || token_is_any(token, constants))
        return parse_constant(parser);
    if (token.kind == TOKEN_NUMBER || (token_is(token, "-") && next.kind == TOKEN_NUMBER))
        return parse_number(parser);
    if (next.kind == TOKEN_STRING && (token_is(token, "DATE") || token_is(token, "TIMESTAMP")))
        return parse_typed_string(parser);
    if (token_is(token, "("))
        return parse_parenthesised(parser);
    if (parser_accept(parser, "CASE"))
        return parse_case(parser);
    return hive_token_is_name(token) && token_is(next, "(") ? parse_call(parser)
                                                            : parse_column_or_clock(parser);
}

/* postfix = primary ("." name | "[" expression "]")* */
static const HiveAst *parse_postfix(Parser *parser) {
    const HiveAst *ast = parse_primary(parser);
    for (;;) {
        Token opener = parser->token;
        HiveAst *outer;
        if (parser_accept(parser, "[")) {
            with_operand(parser, outer = operator_new(parser, "[]", ast), LEVEL_OR);
            parser_close(parser, opener);
        } else if (parser_accept(parser, ".")) {
            add_argument(parser, outer = node_new(parser, HIVE_AST_DOT, ast->span), ast);
            outer->name = hive_parse_any_word(parser, "a name");
        } else {
            return ast;
        }
        ast = finish(parser, outer);
    }
}

/* prefix = ("NOT" | "!" | "-" | "+" | "~")* postfix */
static const HiveAst *parse_prefix(Parser *parser) {
    static const Operator prefixes[] = {{"NOT", "not", LEVEL_NOT},
                                        {"!", "not", LEVEL_NOT},
                                        {"-", "negative", LEVEL_PREFIX},
                                        {"+", "positive", LEVEL_PREFIX},
                                        {"~", "~", LEVEL_PREFIX}};
    if (token_is(parser->token, "-") && hive_token_after(parser->token).kind == TOKEN_NUMBER)
        return parse_postfix(parser);
    for (const Operator *op = prefixes; op < prefixes + COUNT_OF(prefixes); op++)
        if (parser_accept(parser, op->spelling))
            return with_operand(parser, operator_new(parser, op->name, NULL), op->level);
    return parse_postfix(parser);
}

/* is = "IS" "NOT"? ("NULL" | "TRUE" | "FALSE" | "DISTINCT" "FROM" operand) */
static const HiveAst *parse_is(Parser *parser, const HiveAst *subject) {
    bool is_negated = parser_accept(parser, "NOT");
    if (hive_accept(parser, "DISTINCT FROM"))
        return negated_if(parser, !is_negated,
                          with_operand(parser, operator_new(parser, "<=>", subject), LEVEL_BIT_OR));
    const char *name = parser_accept(parser, "TRUE")    ? "istrue"
                       : parser_accept(parser, "FALSE") ? "isfalse"
                                                        : "isnull";
    if (strcmp(name, "isnull") == 0)
        parser_expect(parser, "NULL");
    return negated_if(parser, is_negated, finish(parser, operator_new(parser, name, subject)));
}

/* test = "NOT"? (("LIKE" | "RLIKE" | "REGEXP") operand | "IN" "(" expressions ")" |
 *                "BETWEEN" operand "AND" operand) | is
 * NULL if none comes next. */
static const HiveAst *parse_test(Parser *parser, const HiveAst *subject) {
    if (parser_accept(parser, "IS"))
        return parse_is(parser, subject);
    bool is_negated = parser_accept(parser, "NOT");
    HiveAst *test;
    if (parser_accept(parser, "IN")) {
        test = operator_new(parser, "in", subject);
        Token opener = parser->token;
        parser_expect(parser, "(");
        do
            with_operand(parser, test, LEVEL_OR);
        while (parser_accept(parser, ","));
        parser_close(parser, opener);
    } else if (parser_accept(parser, "BETWEEN")) {
        with_operand(parser, test = operator_new(parser, "between", subject), LEVEL_BIT_OR);
        parser_expect(parser, "AND");
        with_operand(parser, test, LEVEL_BIT_OR);
    } else if (parser_accept(parser, "LIKE")) {
        with_operand(parser, test = operator_new(parser, "like", subject), LEVEL_BIT_OR);
        if (token_is(parser->token, "ESCAPE") &&
            hive_token_after(parser->token).kind == TOKEN_STRING)
            hive_refuse(parser, parser->token.span, "ESCAPE", "a backslash escapes % and _");
    } else if (parser_accept(parser, "RLIKE") || parser_accept(parser, "REGEXP")) {
        with_operand(parser, test = operator_new(parser, "rlike", subject), LEVEL_BIT_OR);
    } else {
        if (is_negated)
            parser_expected(parser, "IN, BETWEEN, LIKE or RLIKE");
        return NULL;
    }
    return negated_if(parser, is_negated, finish(parser, test));
}

/* NULL if no operator of `least` or tighter comes next. A chain of AND or OR is one node. */
static const HiveAst *parse_infix(Parser *parser, const HiveAst *left, Level least) {
    hive_refuse_at(parser, HIVE_AT_OPERATOR);
    for (const Operator *op = operators; op < operators + COUNT_OF(operators); op++) {
        if (op->level < least || !parser_accept(parser, op->spelling))
            continue;
        HiveAst *ast = operator_new(parser, op->name, left);
        do
            with_operand(parser, ast, op->level + 1);
        while (op->level <= LEVEL_AND && parser_accept(parser, op->spelling));
        return ast;
    }
    return least <= LEVEL_COMPARE ? parse_test(parser, left) : NULL;
}

static const HiveAst *parse_level(Parser *parser, Level least) {
    parser_enter(parser);
    const HiveAst *ast = parse_prefix(parser);
    for (const HiveAst *longer; (longer = parse_infix(parser, ast, least));)
        ast = longer;
    parser_leave(parser);
    return ast;
}

const HiveAst *hive_parse_expression(Parser *parser) {
    return parse_level(parser, LEVEL_OR);
}

/* expressions = expression ("," expression)* */
HiveAsts hive_parse_expressions(Parser *parser) {
    HiveAsts list = {0};
    do
        ARENA_APPEND(parser->arena, list.at, list.count, hive_parse_expression(parser));
    while (parser_accept(parser, ","));
    return list;
}

/* item = (name ".")? "*" | expression */
const HiveAst *hive_parse_item(Parser *parser) {
    Token first = parser->token;
    bool has_table = hive_token_is_name(first) &&
                     hive_match_phrase(hive_token_after(first), text_of(". *")).source;
    if (!has_table && !token_is(first, "*"))
        return hive_parse_expression(parser);
    HiveAst *star = node_new(parser, HIVE_AST_STAR, first.span);
    if (has_table) {
        star->name = hive_parse_name(parser, "a table's name");
        parser_advance(parser);
    }
    parser_advance(parser);
    return finish(parser, star);
}
