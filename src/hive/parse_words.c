/* parse_words.c: keywords, names, strings and types.
 * Hive reserves more words with each version. Only those that would be ambiguous are reserved here,
 * so that a script for any version can call a column "date" or "user". */
#include "base/suggest.h"
#include "hive/grammar.h"

const char *const hive_keywords[] = {"ADD",         "ALL",        "ALTER",
                                     "AND",         "AS",         "ASC",
                                     "BETWEEN",     "BY",         "CASE",
                                     "CAST",        "COLLECTION", "COMMENT",
                                     "CREATE",      "CROSS",      "DEFERRED",
                                     "DELIMITED",   "DESC",       "DESCRIBE",
                                     "DIRECTORY",   "DISTINCT",   "DROP",
                                     "ELSE",        "END",        "EXISTS",
                                     "EXPLAIN",     "EXTERNAL",   "FALSE",
                                     "FIELDS",      "FORMAT",     "FROM",
                                     "FULL",        "GROUP",      "HAVING",
                                     "IF",          "IN",         "INDEX",
                                     "INNER",       "INSERT",     "INTO",
                                     "IS",          "JOIN",       "LATERAL",
                                     "LEFT",        "LIKE",       "LIMIT",
                                     "LOCATION",    "NOT",        "NULL",
                                     "ON",          "OR",         "ORDER",
                                     "OUTER",       "OVERWRITE",  "PARTITION",
                                     "PARTITIONED", "PARTITIONS", "REBUILD",
                                     "RIGHT",       "RLIKE",      "ROW",
                                     "SELECT",      "SERDE",      "SERDEPROPERTIES",
                                     "SET",         "SHOW",       "STORED",
                                     "TABLE",       "TABLES",     "TBLPROPERTIES",
                                     "TERMINATED",  "THEN",       "TRUE",
                                     "UNION",       "USING",      "VALUES",
                                     "VIEW",        "WHEN",       "WHERE",
                                     "WITH",        NULL};

static const char *const reserved[] = {
    "AND",   "AS",   "BETWEEN", "BY",     "CASE", "DISTINCT", "ELSE",  "END",
    "FALSE", "FROM", "GROUP",   "HAVING", "IN",   "INSERT",   "INTO",  "IS",
    "JOIN",  "LIKE", "NOT",     "NULL",   "ON",   "OR",       "ORDER", "SELECT",
    "TABLE", "THEN", "TRUE",    "UNION",  "WHEN", "WHERE",    "WITH",  NULL};

/* These may be names, but not aliases without AS, since they may go on with the statement. */
static const char *const continuations[] = {
    "ANTI",  "CLUSTER",     "CREATE",    "CROSS",   "DISTRIBUTE", "DROP",  "EXCEPT",
    "FULL",  "INNER",       "INTERSECT", "LATERAL", "LEFT",       "LIMIT", "MAP",
    "MINUS", "NATURAL",     "OUTER",     "QUALIFY", "REDUCE",     "RIGHT", "SEMI",
    "SORT",  "TABLESAMPLE", "USING",     "WINDOW",  NULL};

bool hive_is_at(const Parser *parser, const char *phrase) {
    return hive_match_phrase(parser->token, text_of(phrase)).source;
}

bool hive_accept(Parser *parser, const char *phrase) {
    const char *space = strchr(phrase, ' ');
    if (!space)
        return parser_accept(parser, phrase);
    if (!parser_accept(parser, arena_string(parser->arena, text_between(phrase, space))))
        return false;
    hive_expect(parser, space + 1);
    return true;
}

void hive_expect(Parser *parser, const char *phrase) {
    if (!hive_accept(parser, phrase))
        parser_expected(parser, phrase);
}

bool hive_token_is_name(Token token) {
    return token.kind == TOKEN_BACKTICKS ||
           (token.kind == TOKEN_WORD && !token_is_any(token, reserved));
}

HiveWord hive_parse_any_word(Parser *parser, const char *what) {
    if (parser->token.kind != TOKEN_WORD && parser->token.kind != TOKEN_BACKTICKS)
        parser_expected(parser, what);
    Token token = parser_advance(parser);
    HiveWord word = {hive_name_text(token_text(token), parser->arena), token.span};
    if (!*word.text)
        parser_fail(parser, token.span, "a name cannot be empty");
    return word;
}

HiveWord hive_parse_name(Parser *parser, const char *what) {
    Token token = parser->token;
    if (token_is_any(token, reserved) && parser_expected(parser, what))
        error_hint(parser->err, "to use a keyword as a name, write `%.*s`",
                   TEXT_ARGS(token_text(token)));
    return hive_parse_any_word(parser, what);
}

Text hive_parse_text(Parser *parser) {
    Buffer value = {0};
    while (parser->token.kind == TOKEN_STRING)
        hive_add_string_value(&value, parser_advance(parser));
    size_t length = value.length;
    return (Text){buffer_finish(&value, parser->arena), length};
}

HiveWord hive_parse_string(Parser *parser, const char *what) {
    if (parser->token.kind != TOKEN_STRING)
        parser_expected(parser, arena_printf(parser->arena, "%s in quotes", what));
    Span first = parser->token.span;
    Text value = hive_parse_text(parser);
    HiveWord word = {value.bytes, parser_span_from(parser, first)};
    if (strlen(value.bytes) < value.length)
        parser_fail(parser, word.span, "only a string in an expression may hold \\0");
    return word;
}

static bool is_bare_alias(Token token) {
    return hive_token_is_name(token) && !token_is_any(token, continuations);
}

/* In "SELECT a FORM t" the fault is at FORM, though that could be an alias. */
static void check_for_misspelt_keyword(Parser *parser) {
    static const char *const keywords[] = {"FROM",  "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT",
                                           "UNION", "JOIN",  "LEFT",  "RIGHT",  "INNER", "LATERAL"};
    Token word = parser->token, next = hive_token_after(word);
    if (word.kind != TOKEN_WORD ||
        !(is_bare_alias(next) || next.kind == TOKEN_NUMBER || token_is(next, "BY")))
        return;
    Suggestion suggestion = {.wanted = token_text(word)};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        suggestion_offer(&suggestion, keywords[i]);
    if (suggestion.best[0] &&
        parser_fail(parser, word.span, "expected a keyword, but found \"%.*s\"",
                    TEXT_ARGS(span_text_to_show(word.span))))
        suggestion_hint(&suggestion, parser->err);
}

/* alias = ("AS"? name)? */
HiveWord hive_parse_alias(Parser *parser) {
    if (parser_accept(parser, "AS"))
        return hive_parse_name(parser, "an alias");
    if (!is_bare_alias(parser->token))
        return (HiveWord){0};
    check_for_misspelt_keyword(parser);
    return hive_parse_name(parser, "an alias");
}

/* names = name ("," name)* */
HiveWords hive_parse_names(Parser *parser) {
    HiveWords names = {0};
    do
        ARENA_APPEND(parser->arena, names.at, names.count,
                     hive_parse_name(parser, "a column's name"));
    while (parser_accept(parser, ","));
    return names;
}

/* name_list = "(" names ")" */
HiveWords hive_parse_name_list(Parser *parser) {
    Token opener = parser->token;
    parser_expect(parser, "(");
    HiveWords names = hive_parse_names(parser);
    parser_close(parser, opener);
    return names;
}

/* table_name = (name ".")? name */
HiveTableName hive_parse_table_name(Parser *parser) {
    HiveTableName table = {.name = hive_parse_name(parser, "a table's name")};
    Span first = table.name.span;
    const char *dot = strchr(table.name.text, '.'); /* SHOW CREATE TABLE writes `default.t`. */
    if (dot) {
        table.database =
            (HiveWord){arena_string(parser->arena, text_between(table.name.text, dot)), first};
        table.name.text = dot + 1;
    } else if (parser_accept(parser, ".")) {
        table.database = table.name;
        table.name = hive_parse_any_word(parser, "a table's name");
    }
    table.span = parser_span_from(parser, first);
    return table;
}

const HiveType *hive_parse_type(Parser *parser) {
    const Source *source = parser->token.span.source;
    const char *start = token_text(parser->token).bytes, *end = start;
    const HiveType *type =
        parser->has_failed ? NULL : hive_type_read(source, &end, parser->arena, parser->err);
    if (!type) {
        parser_stop(parser);
        return hive_type_of(HIVE_VOID);
    }
    parser_skip(parser, span_between(source, start, end));
    if (hive_is_at(parser, "WITH LOCAL TIME ZONE"))
        hive_refuse(parser, parser->previous.span, "TIMESTAMP WITH LOCAL TIME ZONE", NULL);
    return type;
}
