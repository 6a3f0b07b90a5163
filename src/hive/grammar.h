/* grammar.h: what the files of the HiveQL parser share. It moves over its tokens with Pig's cursor,
 * so errors work as parser/grammar.h says: the first is kept, and no production has to check. */
#pragma once

#include "hive/parser.h"
#include "parser/grammar.h"

/* tokens.c. A backquoted name is TOKEN_BACKTICKS, and a TOKEN_STRING may hold line breaks. */

Token hive_token_at(const Source *source, const char *at);
bool hive_token_unexpected(Token found, const char *expected, Error *err);

static inline Token hive_token_after(Token token) {
    return hive_token_at(token.span.source, text_end(token_text(token)));
}

/* Appends the contents of a string, with its escapes replaced. */
void hive_add_string_value(Buffer *out, Token string);

/* Where the tokens from `first` on spell `phrase`, such as "GROUP BY"; or else NO_SPAN. */
Span hive_match_phrase(Token first, Text phrase);

/* parse_words.c */

bool hive_is_at(const Parser *parser, const char *phrase);

/* A phrase is accepted by its first word, and the rest are then expected. */
bool hive_accept(Parser *parser, const char *phrase);
void hive_expect(Parser *parser, const char *phrase);

bool hive_token_is_name(Token token);

/* `what` names the thing in an error, as in "a column's name". */
HiveWord hive_parse_name(Parser *parser, const char *what);
HiveWord hive_parse_any_word(Parser *parser, const char *what); /* Even a reserved one. */
HiveWord hive_parse_string(Parser *parser, const char *what);
Text hive_parse_text(Parser *parser); /* Strings side by side are one. It may hold NULs. */

HiveWord hive_parse_alias(Parser *parser); /* It has no text if none comes next. */
HiveWords hive_parse_names(Parser *parser);
HiveWords hive_parse_name_list(Parser *parser); /* In parentheses. */
HiveTableName hive_parse_table_name(Parser *parser);
const HiveType *hive_parse_type(Parser *parser);

/* refusals.c */

typedef enum HivePlace {
    HIVE_AT_STATEMENT,
    HIVE_AT_COLUMN, /* Of CREATE TABLE. */
    HIVE_AT_TABLE_CLAUSE,
    HIVE_AT_EXPLAIN,
    HIVE_AT_OPERAND,
    HIVE_AT_OPERATOR,
    HIVE_AT_GROUP_KEY,
    HIVE_AT_TABLE,
    HIVE_AT_QUERY_CLAUSE,
} HivePlace;

/* Fails if what comes next is HiveQL that mpig does not support. */
void hive_refuse_at(Parser *parser, HivePlace place);
bool hive_is_refused_at(Token first, HivePlace place);

/* Fails with "`name` is not supported". `hint` may be NULL. */
void hive_refuse(Parser *parser, Span span, const char *name, const char *hint);

/* parse_expression.c */

const HiveAst *hive_parse_expression(Parser *parser);
HiveAsts hive_parse_expressions(Parser *parser);
const HiveAst *hive_parse_item(Parser *parser); /* Also "*" and "t.*". */

/* parse_query.c */

bool hive_token_starts_query(Token token);
const HiveQuery *hive_parse_query(Parser *parser);

/* The parts of a query, for INSERT to go between. `from` is a FROM that came first, or NULL. */
HiveQuery hive_parse_with(Parser *parser);
const HiveFrom *hive_parse_from(Parser *parser);
const HiveQuery *hive_parse_query_after(Parser *parser, HiveQuery with, const HiveFrom *from);

/* parse_table.c */

void hive_parse_create_table(Parser *parser, HiveStatement *statement);
HiveFormatClause hive_parse_format(Parser *parser);

/* Only where `may_be_dynamic` can a column go without a value. */
HivePartitionClause hive_parse_partition(Parser *parser, bool may_be_dynamic);
