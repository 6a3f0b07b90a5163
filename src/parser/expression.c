/* expression.c: the operators of expressions. Unlike Pig's grammar, this one has no separate rules
 * for conditions, so a comparison is a value wherever it stands. */
#include "parser/grammar.h"

typedef enum Precedence {
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
} Precedence;

typedef struct Operator {
    const char *spelling;
    Precedence precedence;
    AstExprKind kind;
    int op;
} Operator;

static const Operator operators[] = {
    {"OR", PRECEDENCE_OR, AST_OR},
    {"AND", PRECEDENCE_AND, AST_AND},
    {"==", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_EQUAL},
    {"!=", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_UNEQUAL},
    {"<", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_LESS},
    {"<=", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_AT_MOST},
    {">", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_GREATER},
    {">=", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_AT_LEAST},
    {"EQ", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_EQUAL},
    {"NEQ", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_UNEQUAL},
    {"LT", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_LESS},
    {"LTE", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_AT_MOST},
    {"GT", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_GREATER},
    {"GTE", PRECEDENCE_COMPARISON, AST_COMPARE, COMPARE_AT_LEAST},
    {"MATCHES", PRECEDENCE_COMPARISON, AST_MATCHES},
    {"IS", PRECEDENCE_COMPARISON, AST_IS_NULL},
    {"IN", PRECEDENCE_COMPARISON, AST_IN},
    {"NOT", PRECEDENCE_COMPARISON, AST_NOT}, /* NOT IN and NOT MATCHES */
    {"+", PRECEDENCE_SUM, AST_ARITHMETIC, '+'},
    {"-", PRECEDENCE_SUM, AST_ARITHMETIC, '-'},
    {"*", PRECEDENCE_PRODUCT, AST_ARITHMETIC, '*'},
    {"/", PRECEDENCE_PRODUCT, AST_ARITHMETIC, '/'},
    {"%", PRECEDENCE_PRODUCT, AST_ARITHMETIC, '%'},
};

/* A loop builds "a + b + c ...", so the depth of the parser's own calls does not bound the tree's.
 */
typedef struct MeasuredExpr {
    AstExpr expr;
    size_t height;
} MeasuredExpr;

AstExpr *ast_new(Parser *parser, AstExprKind kind, Span first) {
    MeasuredExpr *node = ARENA_NEW(parser->arena, MeasuredExpr);
    node->expr = (AstExpr){.kind = kind, .span = first};
    return &node->expr;
}

void ast_add(Parser *parser, AstExpr *parent, AstExpr *arg) {
    ARENA_APPEND(parser->arena, parent->args, parent->arg_count, arg);
    size_t *height = &((MeasuredExpr *)parent)->height;
    if (arg)
        *height = size_max(*height, ((MeasuredExpr *)arg)->height + 1);
    parser_check_depth(parser, *height);
}

AstExpr *ast_finish(Parser *parser, AstExpr *expr) {
    expr->span = parser_span_from(parser, expr->span);
    return expr;
}

AstExpr *ast_as_scalar(AstExpr *expr) {
    AstExpr *inner = expr;
    while (inner->kind == AST_TUPLE && inner->arg_count == 1)
        inner = inner->args[0];
    return inner->kind == AST_CONSTANT ? inner : expr;
}

static AstExpr *negation(Parser *parser, AstExpr *arg, Span first) {
    AstExpr *expr = ast_new(parser, AST_NOT, first);
    ast_add(parser, expr, ast_as_scalar(arg));
    return ast_finish(parser, expr);
}

static const Operator *accept_operator(Parser *parser, Precedence least) {
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (operators[i].precedence >= least && parser_accept(parser, operators[i].spelling))
            return &operators[i];
    return NULL;
}

static AstExpr *parse_binary(Parser *parser, Precedence least);

/* null_test = "IS" "NOT"? "NULL" */
static AstExpr *parse_null_test(Parser *parser, AstExpr *test) {
    bool is_negated = parser_accept(parser, "NOT");
    parser_expect(parser, "NULL");
    ast_finish(parser, test);
    return is_negated ? negation(parser, test, test->span) : test;
}

/* in_list = "IN" "(" expression ("," expression)* ")" */
static AstExpr *parse_in_list(Parser *parser, AstExpr *test) {
    Token opener = parser->token;
    parser_expect(parser, "(");
    do
        ast_add(parser, test, parse_expression(parser));
    while (parser_accept(parser, ","));
    parser_close(parser, opener);
    return ast_finish(parser, test);
}

/* What follows `left` and an operator. */
static AstExpr *parse_right_side(Parser *parser, const Operator *found, AstExpr *left, Span first) {
    if (found->kind == AST_NOT) {
        if (!token_is(parser->token, "IN") && !token_is(parser->token, "MATCHES")) {
            parser_expected(parser, "IN or MATCHES");
            return left;
        }
        found = accept_operator(parser, PRECEDENCE_COMPARISON);
        return negation(parser, parse_right_side(parser, found, left, first), first);
    }
    bool takes_tuples = found->kind == AST_IN || found->kind == AST_IS_NULL ||
                        found->op == COMPARE_EQUAL || found->op == COMPARE_UNEQUAL;
    AstExpr *expr = left;
    if (left->kind != found->kind || found->precedence > PRECEDENCE_AND) {
        expr = ast_new(parser, found->kind, first);
        expr->op = found->op;
        ast_add(parser, expr, takes_tuples ? left : ast_as_scalar(left));
    }
    if (found->kind == AST_IS_NULL)
        return parse_null_test(parser, expr);
    if (found->kind == AST_IN)
        return parse_in_list(parser, expr);
    AstExpr *right = parse_binary(parser, found->precedence + 1);
    ast_add(parser, expr, takes_tuples ? right : ast_as_scalar(right));
    expr->span = first;
    return ast_finish(parser, expr);
}

/* binary = ("NOT" binary | operand) (operator binary | null_test | "NOT"? in_list)* */
static AstExpr *parse_binary(Parser *parser, Precedence least) {
    Span first = parser->token.span;
    AstExpr *left;
    if (token_is(parser->token, "NOT") && token_starts_operand(token_after(parser->token))) {
        parser_advance(parser);
        parser_enter(parser);
        left = negation(parser, parse_binary(parser, PRECEDENCE_NOT), first);
        parser_leave(parser);
    } else {
        left = parse_operand(parser);
    }
    for (const Operator *found; (found = accept_operator(parser, least));)
        left = parse_right_side(parser, found, left, first);
    return left;
}

/* expression = binary ("?" expression ":" expression)? */
AstExpr *parse_expression(Parser *parser) {
    Span first = parser->token.span;
    parser_enter(parser);
    AstExpr *expr = parse_binary(parser, PRECEDENCE_OR);
    if (parser_accept(parser, "?")) {
        AstExpr *choice = ast_new(parser, AST_IF, first);
        ast_add(parser, choice, ast_as_scalar(expr));
        ast_add(parser, choice, parse_expression(parser));
        parser_expect(parser, ":");
        ast_add(parser, choice, parse_expression(parser));
        expr = ast_finish(parser, choice);
    }
    parser_leave(parser);
    return expr;
}

AstExpr *parse_condition(Parser *parser) {
    return ast_as_scalar(parse_expression(parser));
}

/* argument = "*" | column ".." column? | ".." column | expression */
AstExpr *parse_argument(Parser *parser) {
    static const char *const after_open_range[] = {"ASC",       "DESC",  "DENSE", "PARALLEL",
                                                   "PARTITION", "INNER", "OUTER", "LEFT",
                                                   "RIGHT",     "FULL",  NULL};
    Token first = parser->token;
    if (parser_accept(parser, "*"))
        return ast_new(parser, AST_STAR, first.span);
    bool has_start = token_is_column(first) && token_is(token_after(first), "..");
    if (!has_start && !token_is(first, ".."))
        return parse_expression(parser);
    AstExpr *range = ast_new(parser, AST_RANGE, first.span);
    ast_add(parser, range, has_start ? parse_column(parser) : NULL);
    parser_advance(parser);
    bool has_end = !has_start || (token_is_column(parser->token) &&
                                  !token_is_any(parser->token, after_open_range));
    ast_add(parser, range, has_end ? parse_column(parser) : NULL);
    return ast_finish(parser, range);
}
