/* grammar.h: what the files of the parser share. Each production is one function, under its rule.
 * Errors:   the first one is kept, and from then on the only token is TOKEN_END. Every loop then
 *           stops and every production returns a node that nobody reads, so none has to check.
 * Keywords: a word is a keyword only where the grammar asks for it, and elsewhere it is a name. */
#pragma once

#include "lexer/lexer.h"
#include "parser/parser.h"

enum {
    /* Of brackets, operators and inline relations, so that walks of the tree may recurse. */
    SYNTAX_DEPTH_MAX = 1000,
    TRIED_KEYWORDS_MAX = 64,
};

typedef struct Expansion Expansion;

/* What one call of parser_parse builds, from the script, its imports and its macros. */
typedef struct Parse {
    ParserState *state;
    Script script;
    size_t expanded_size;
    size_t source_depth;
} Parse;

/* For another language that moves over its tokens with cursor.c: its token_at and token_unexpected.
 */
typedef struct Dialect {
    Token (*token_at)(const Source *source, const char *at);
    bool (*unexpected)(Token found, const char *expected, Error *err);
} Dialect;

/* A position in one Source. */
typedef struct Parser {
    Parse *parse;
    Expansion *expansion; /* NULL outside a macro. */
    Arena *arena;
    Error *err;
    bool has_failed;
    Token token, previous;
    size_t depth;
    Map *nested_aliases; /* Of the block that is being read, or NULL. */

    /* The keywords that were looked for at this token, one of which it may be a misspelling of. */
    const char *tried[TRIED_KEYWORDS_MAX];
    size_t tried_count;

    const Dialect *dialect; /* NULL for Pig. */
} Parser;

/* cursor.c */

/* Moves on, and returns the token that was current. */
Token parser_advance(Parser *parser);

/* Moves past `span`, which was read by other means. */
void parser_skip(Parser *parser, Span span);

bool parser_accept(Parser *parser, const char *spelling);
void parser_expect(Parser *parser, const char *spelling);

/* Expects the bracket that matches `opener`. */
void parser_close(Parser *parser, Token opener);

/* Each returns whether this was the first error, and so whether hints may be added. */
bool parser_fail(Parser *parser, Span span, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool parser_expected(Parser *parser, const char *expected);

/* After some other module has set the error. */
void parser_stop(Parser *parser);

/* Around a production that may contain itself. */
void parser_enter(Parser *parser);
void parser_leave(Parser *parser);
void parser_check_depth(Parser *parser, size_t depth);

/* From `first` to the last token that was read. */
Span parser_span_from(const Parser *parser, Span first);

/* `what` names the thing in an error, as in "an alias". */
AstName parse_word(Parser *parser, const char *what);
const char *parse_string(Parser *parser, const char *what, Span *span);
const char *parse_quoted(Parser *parser); /* The current token, whatever its quotes. */

/* expression.c and operand.c */

AstExpr *parse_expression(Parser *parser);
AstExpr *parse_condition(Parser *parser);
AstExpr *parse_argument(Parser *parser); /* Also a star or a range. */
AstExpr *parse_operand(Parser *parser);
AstExpr *parse_column(Parser *parser);
AstExpr *parse_projections(Parser *parser, AstExpr *expr);
const char *parse_function_name(Parser *parser);

bool token_is_column(Token token);
bool token_starts_operand(Token token);

AstExpr *ast_new(Parser *parser, AstExprKind kind, Span first);
void ast_add(Parser *parser, AstExpr *parent, AstExpr *arg);

/* Extends the span of `expr` to the last token that was read. */
AstExpr *ast_finish(Parser *parser, AstExpr *expr);

/* What is in the parentheses of "(1)", where a tuple would make no sense. */
AstExpr *ast_as_scalar(AstExpr *expr);

/* relation.c */

const AstRelation *parse_relation(Parser *parser);
const AstRelation *parse_operation(Parser *parser); /* NULL if no operator comes next. */
const AstRelation *parse_inline_or_alias(Parser *parser);
AstRelation *ast_previous_relation(Parser *parser, Span span);
AstFunction parse_function(Parser *parser);
void parse_store(Parser *parser, Statement *store);
void parse_paths(Parser *parser, Statement *owner, bool are_cached);
bool token_is_operator(Token token);

/* statement.c and command.c */

/* Appends the statements of `source` to the script. */
bool parse_statements(Parse *parse, const Source *source, Expansion *expansion, Error *err);

/* Returns false, having read nothing, if no command comes next. */
bool parse_command(Parser *parser, Statement *statement);

/* macro.c */

bool macro_exists(const Parser *parser, Token name);
void parse_macro_definition(Parser *parser, AstName name);
void parse_macro_call(Parser *parser, const AstName *outputs, size_t output_count);
void parse_import(Parser *parser);

/* These set `masked`, for an alias that is assigned, one that is read, and a name in an expression.
 */
void macro_mask_target(Parser *parser, AstName *name);
void macro_mask_relation(Parser *parser, AstName *name);
void macro_mask_field(Parser *parser, AstName *name);
